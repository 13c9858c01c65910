package server_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pith/internal/base/fault"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

const recycleAfter = 2 * time.Hour

// modelLink is what the model knows of a key's present holder.
type modelLink struct {
	id, url         string
	custom, deleted bool
	expires         time.Time
	ends            time.Time // when it stopped or will stop redirecting
	clicks          int64
}

// model drives two servers on one database, and predicts their answers from a map.
type model struct {
	nodes []*Instance
	clock *Clock
	links map[string]*modelLink
	keys  []string // of links, in order of first use, so that a seed picks the same ones again
	// stale holds, by node, the keys that the other node has changed since this one last synced.
	stale    [2]map[string]bool
	urls     int
	recycled int
}

// Pass -rapid.seed=0 for a new seed, and -rapid.checks for more runs.
func TestServersAgreeWithAMapModel(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20300115", "rapid.checks": "12", "rapid.steps": "120"} {
		if f := flag.Lookup(name); !given(name) {
			Same(t, name, f.Value.Set(value), nil)
			t.Cleanup(func() { Same(t, name, f.Value.Set(f.DefValue), nil) })
		}
	}
	recycled := 0
	rapid.Check(t, func(rt *rapid.T) {
		flags := TinySpace("--recycle-after", recycleAfter.String(), "--counter-secret", "fixed for the seed", "--cache-age", "3h",
			"--cache-entries", rapid.SampledFrom([]string{"2", "100"}).Draw(rt, "cache"))
		first := Start(t, flags...)
		defer first.Stop()
		second := first.Another(t, append(flags, "--filter-mib", rapid.SampledFrom([]string{"1", "0"}).Draw(rt, "filter"))...)
		defer second.Stop()

		m := &model{nodes: []*Instance{first, second}, clock: first.Clock, links: map[string]*modelLink{}, stale: [2]map[string]bool{{}, {}}}
		rt.Repeat(map[string]func(*rapid.T){
			"generate": m.generate, "choose": m.choose, "edit": m.edit, "expire": m.expire, "delete": m.delete, "wait": m.wait,
			"visit": m.visit, "visit all": m.visitAll,
		})
		m.checkStore(rt)
		recycled += m.recycled
	})
	// Without recycling, the model's hardest rule would go untested. Other sizes and seeds may have none.
	if recycled == 0 && !t.Failed() && !given("rapid.seed") && !given("rapid.steps") && !given("rapid.checks") {
		t.Error("no key was recycled")
	}
}

func given(name string) (found bool) {
	flag.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}

func (m *model) node(t *rapid.T) int { return rapid.IntRange(0, 1).Draw(t, "node") }

// key picks a key that is in use, or a custom one that may not be.
func (m *model) key(t *rapid.T) string {
	keys := slices.Concat(m.keys, customKeys())
	return keys[rapid.IntRange(0, 59).Draw(t, "key")%len(keys)]
}

// customKeys includes one that the generators could make too.
func customKeys() []string { return []string{"menu", "docs/api", "café", "010"} }

func (m *model) newURL() string {
	m.urls++
	return NumberedURL(m.urls)
}

func (m *model) add(l api.Link, custom bool) {
	if m.links[l.Key] == nil {
		m.keys = append(m.keys, l.Key)
	}
	m.links[l.Key] = &modelLink{id: l.ID, url: l.URL, custom: custom}
}

// oldestRecyclable is when the key that is next in line ended, or zero if there is none.
func (m *model) oldestRecyclable() (oldest time.Time) {
	for _, l := range m.links {
		if !l.custom && !l.ends.IsZero() && m.clock.Now().Sub(l.ends) >= recycleAfter && (oldest.IsZero() || l.ends.Before(oldest)) {
			oldest = l.ends
		}
	}
	return oldest
}

func (m *model) generate(t *rapid.T) {
	node := m.node(t)
	fields := Object{"url": m.newURL(), "strategy": rapid.SampledFrom(Strategies()).Draw(t, "strategy"), "length": 3}
	result, oldest := m.nodes[node].Batch(t, []Object{fields})[0], m.oldestRecyclable()
	if result.Error != nil {
		if result.Error.Code != fault.Spent || !oldest.IsZero() {
			t.Fatalf("got %v, with a key dead since %v", result.Error, oldest)
		}
		return
	}
	if old := m.links[result.Link.Key]; old != nil {
		if old.custom || oldest.IsZero() || !old.ends.Equal(oldest) || old.id == result.Link.ID {
			t.Fatalf("%q was taken from %+v; the next in line ended at %v", result.Link.Key, old, oldest)
		}
		m.recycled++
	}
	Same(t, "URL", any(result.Link.URL), fields["url"])
	m.add(*result.Link, false)
	m.expectVisit(t, 1-node, result.Link.Key, result.Link.Key)
}

func (m *model) choose(t *rapid.T) {
	node, key := m.node(t), m.key(t)
	old := m.links[key]
	result := m.nodes[node].Batch(t, []Object{{"url": m.newURL(), "key": key}})[0]
	if old != nil && (!old.deleted || !old.custom) {
		if result.Error == nil || result.Error.Code != fault.Conflict {
			t.Fatalf("asking for %q, which is %+v: got %+v", key, old, result)
		}
		return
	}
	Same(t, "error", result.Error, nil)
	m.add(*result.Link, true)
	m.expectVisit(t, 1-node, key, url.PathEscape(key))
}

// change sends a request about some link, and calls apply if it ought to have worked.
func (m *model) change(t *rapid.T, method string, body Object, apply func(*modelLink)) {
	node, key := m.node(t), m.key(t)
	r, l := m.nodes[node].Do(t, method, pithtest.LinkPath(key), body), m.links[key]
	if l == nil || l.deleted {
		Same(t, r.String(), r.Status, http.StatusNotFound)
		return
	}
	Same(t, r.String(), r.Status/100, 2)
	apply(l)
	m.stale[1-node][key] = true
	m.expectVisit(t, node, key, url.PathEscape(key))
}

func (m *model) edit(t *rapid.T) {
	next := m.newURL()
	m.change(t, http.MethodPatch, Object{"url": next}, func(l *modelLink) { l.url = next })
}

func (m *model) expire(t *rapid.T) {
	hours, now := rapid.IntRange(-3, 3).Draw(t, "hours"), m.clock.Now()
	if hours == 3 {
		m.change(t, http.MethodPatch, Object{"expires_at": nil}, func(l *modelLink) { l.expires, l.ends = time.Time{}, time.Time{} })
		return
	}
	at := now.Add(time.Duration(hours) * time.Hour)
	m.change(t, http.MethodPatch, Object{"expires_at": at}, func(l *modelLink) {
		if !at.Equal(l.expires) {
			l.expires, l.ends = at, now.Add(time.Duration(max(hours, 0))*time.Hour)
		}
	})
}

func (m *model) delete(t *rapid.T) {
	m.change(t, http.MethodDelete, nil, func(l *modelLink) {
		if l.deleted = true; l.ends.IsZero() || l.ends.After(m.clock.Now()) {
			l.ends = m.clock.Now()
		}
	})
}

func (m *model) wait(t *rapid.T) {
	m.clock.Advance(time.Duration(rapid.IntRange(1, 3).Draw(t, "hours")) * time.Hour)
}

func (m *model) visit(t *rapid.T) {
	node, key := m.node(t), m.key(t)
	path := rapid.SampledFrom([]string{key, key + "/", key + ").", strings.ToUpper(key)}).Draw(t, "path")
	m.expectVisit(t, node, key, url.PathEscape(path))
}

// visitAll asks for the unused keys of the space too, so that misses get cached.
func (m *model) visitAll(t *rapid.T) {
	node := m.node(t)
	for i := range TinyCapacity {
		key := fmt.Sprintf("%03b", i)
		m.expectVisit(t, node, key, key)
	}
}

// expectVisit gives the node time only for edits and deletions. A new link must resolve without.
func (m *model) expectVisit(t *rapid.T, node int, key, path string) {
	in := m.nodes[node]
	if m.stale[node][key] {
		in.Sync(t)
		clear(m.stale[node])
	}
	switch l := m.links[key]; {
	case l == nil:
		in.ExpectStatus(t, path, http.StatusNotFound)
	case l.deleted || !l.expires.IsZero() && !l.expires.After(m.clock.Now()):
		in.ExpectStatus(t, path, http.StatusGone)
	default:
		in.ExpectRedirect(t, path, l.url)
		l.clicks++
	}
}

func (m *model) checkStore(t *rapid.T) {
	m.nodes[1].Stop()
	m.nodes[0].AwaitClicks(t)
	got, want := map[string]string{}, map[string]string{}
	for _, l := range m.nodes[0].List(t, "") {
		got[l.Key] += fmt.Sprintln(l.ID, l.URL, l.Clicks)
	}
	for key, l := range m.links {
		if !l.deleted {
			want[key] = fmt.Sprintln(l.id, l.url, l.clicks)
		}
	}
	Same(t, "links", got, want)
}
