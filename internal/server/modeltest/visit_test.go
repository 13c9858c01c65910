package modeltest

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/servertest"
)

const (
	// visitors each have a network and a browser. The first follows the steps, and the others make up crowds.
	visitors       = 4
	visitorNetwork = "2001:db8:5ec2:"
)

// hasAddress looks for the visitors' network as text and as bytes.
func hasAddress(data []byte) bool {
	return bytes.Contains(data, []byte(visitorNetwork)) || bytes.Contains(data, []byte("\x20\x01\x0d\xb8\x5e\xc2"))
}

type visit struct {
	answer
	key     string
	exact   bool // the path was the key
	visitor int
}

// click is a redirect that a node has answered.
type click struct {
	link *ledger
	by   *process
	at   time.Time
}

// browse may run beside the steps, in one goroutine for each visitor.
func (w *world) browse(p *process, key, path string, visitor int) visit {
	r := servertest.Must(http.NewRequest(http.MethodGet, "http://"+publicHost+"/"+url.PathEscape(path), nil))
	r.Header.Set("User-Agent", pithtest.WindowsChrome)
	if w.cookies[visitor] != "" {
		r.Header.Set("Cookie", w.cookies[visitor])
	}
	a := p.send(r, net.ParseIP(fmt.Sprint(visitorNetwork, visitor+1, "::1")))
	if cookie := a.Header.Get("Set-Cookie"); cookie != "" {
		w.cookies[visitor], _, _ = strings.Cut(cookie, ";")
	}
	w.logf("  %s: visitor %d to %q: %d %s", p.name, visitor, path, a.Status, a.Location())
	return visit{a, key, path == key, visitor}
}

// visit leaves its answer to be judged at the end of the step.
func (w *world) visit(p *process, key, path string) {
	if p.alive.Err() == nil {
		w.seen = append(w.seen, w.browse(p, key, path, 0))
	}
}

func (w *world) visitOne(s step) {
	key := w.key(s)
	paths := []string{key, key, key, key + "/", key + ")."}
	if held, sure := w.certain(key); sure && held.custom && held.present() && typedInCapitals(key) {
		paths = append(paths, strings.ToUpper(key))
	}
	w.visit(w.node(s.node), key, paths[s.amount%len(paths)])
}

// visitAll asks for the unused keys of a tiny space too, so that misses get cached.
func (w *world) visitAll(s step) {
	for i := 0; w.plan.tinySpace && i < servertest.TinyCapacity; i++ {
		w.history(fmt.Sprintf("%03b", i))
	}
	p := w.node(s.node)
	for _, key := range w.keys {
		w.visit(p, key, key)
	}
}

// wait lets the background jobs run, mostly for as long as an edit may take to spread.
func (w *world) wait(s step) {
	time.Sleep([]time.Duration{250 * time.Millisecond, time.Second, time.Second}[s.amount%3])
	for _, p := range w.running() {
		w.visit(p, w.lastKey, w.lastKey)
	}
}

// sendCrowd starts visits to a key on every node. Its result waits for them.
func (w *world) sendCrowd(key string, s step) func() []visit {
	nodes, gap := w.running(), 300*time.Microsecond
	if s.ambush == slowCommit || s.ambush == lateReply {
		gap = trap{step: s}.delay() / 4
	}
	var seen [visitors][]visit
	var crowd sync.WaitGroup
	for visitor := 1; visitor < visitors; visitor++ {
		crowd.Go(func() {
			for i := range 2 {
				seen[visitor] = append(seen[visitor], w.browse(nodes[(visitor+i)%len(nodes)], key, key, visitor))
				time.Sleep(gap * time.Duration(visitor))
			}
		})
	}
	return func() []visit {
		crowd.Wait()
		return slices.Concat(seen[:]...)
	}
}
