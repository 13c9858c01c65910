package transfer_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/server/certs"
	"pith/internal/store/restore"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
	"pith/internal/webhook/webhooktest"
)

// reconcile does what follows a restore. It also skips link IDs, so that later links lie in a second segment of the
// search index, and the first stays as its filters have it.
func (k *keeper) reconcile(t *testing.T) {
	skip := func(string, time.Duration) (keygen.Skip, error) { return keygen.Skip{IDs: 300}, nil }
	Must(restore.Reconcile(t.Context(), sqlstore.Options{Address: k.db, Now: k.clock.Now}, "", skip))
	Must(OpenStore(t, k.db, k.clock).Lease(t.Context(), sqlstore.LinkIDCounter, 1, 66_000))
}

// work is a day's use of a server, with a webhook whose receiver fails after its first event.
func (k *keeper) work(t *testing.T) {
	receiver := webhooktest.New()
	receiverURL := NewNamedSite(t, "hooks.example.org", receiver.ServeHTTP)
	var mended atomic.Bool
	site := NewNamedSite(t, "site.example.org", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" || r.URL.Path == "/mended" && !mended.Load() {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	in := k.serve(t, "--allow-anonymous")
	boss := k.usePeople(t, in)
	k.useLinks(t, in, boss)
	k.share(t, in, boss)

	events := strings.Fields("link.created link.edited link.deleted link.clicked link.broken link.recovered conversion.created")
	hook := "/webhooks/" + request(t, boss, "POST /webhooks", Object{"url": receiverURL, "secret": webhooktest.Secret, "events": events})
	checked := func(key, page string) {
		boss.Create(t, Object{"url": site + page, "key": key, "tags": []string{"checked"}})
	}
	checked("sound", "/sound")
	receiver.Await(t, 1)
	receiver.Answer(http.StatusServiceUnavailable)
	request(t, boss, "POST "+hook+"/test", nil)
	checked("broken", "/gone")
	checked("mended", "/mended")
	for range 3 {
		in.Check(t, Object{"filter": Object{"tag": "checked"}})
		k.clock.Advance(31 * time.Minute)
	}
	mended.Store(true)
	checked("failing", "/gone")
	in.Check(t, Object{"filter": Object{"tag": "checked"}})
	boss.Patch(t, "sound", Object{"title": "Sound"})
	boss.Delete(t, "dismissed")
	boss.Create(t, Object{"url": SomeURL + "hooked", "domain": SecondDomain})
	k.visit(t, in)
	request(t, boss, "POST "+hook+"/retry", nil)
	awaitBacklog(t, in, hook, "link.clicked")
	awaitBacklog(t, in, hook, `"status":503`)
	request(t, boss, "PATCH "+hook, Object{"disabled": true}) // so that the backlog stands still while it is asked about
	request(t, boss, "POST /webhooks", Object{"url": "https://idle.example.org/", "events": []string{"link.recovered"}})
	in.RunJob(t, "indexing links for search")
	in.RunJob(t, "erasing purged text")
}

// awaitBacklog waits until the list of a webhook's pending deliveries has a text.
func awaitBacklog(t *testing.T, in *Instance, hook, text string) {
	pithtest.Eventually(t, "the backlog has "+text, func() bool {
		in.RunJob(t, "sending webhooks")
		return strings.Contains(string(in.Do(t, http.MethodGet, api.Prefix+hook+"/deliveries?state=pending", nil).Body), text)
	})
}

func (k *keeper) orderCertificate(t *testing.T) {
	authority, store := testserver.Pebble(t), OpenStore(t, k.db, k.clock)
	hosts := func() []string { return []string{"short.test"} }
	listener := Must(net.Listen("tcp", authority.TLSAddr))
	m := certs.NewManager(certs.Options{
		Directory: authority.Directory, Roots: authority.Own.Roots, Email: "ops@example.com", Store: store, Hosts: hosts, Optional: hosts,
		TLSAddr: listener.Addr().(*net.TCPAddr), Now: time.Now, Log: slog.New(slog.DiscardHandler),
	})
	challenges := &http.Server{ErrorLog: log.New(io.Discard, "", 0)}
	go challenges.Serve(tls.NewListener(listener, m.TLSConfig())) //nolint:errcheck // it ends with the test
	defer challenges.Close()
	Same(t, "ordering", m.Maintain(t.Context()), nil)
	m.Close() // waits for the order
	Same(t, "that there is a certificate", m.Leaf(hosts()[0]) != nil, true)
	k.secrets.Authority = authority.Directory
}

// lastMinute makes the records that last only minutes.
func (k *keeper) lastMinute(t *testing.T) {
	var status atomic.Int32
	status.Store(http.StatusInternalServerError)
	busy := NewNamedSite(t, "busy.example.org", func(w http.ResponseWriter, _ *http.Request) {
		if status.Load() == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "50")
		}
		w.WriteHeader(int(status.Load()))
	})
	in := k.serve(t, "--fetch-titles")
	k.leaveBrowsersOpen(t, in)
	in.CreateMany(t, 2, func(i int) Object { return Object{"url": fmt.Sprint(busy, "/", i), "tags": []string{"busy"}} })
	in.Post(t, http.StatusCreated, Object{"url": SomeURL + "idempotent", "title": "Sent twice"}, "Idempotency-Key", "kept")
	in.RunJob(t, "fetching titles")
	in.Check(t, Object{"filter": Object{"tag": "busy"}})
	status.Store(http.StatusTooManyRequests)
	in.StartCheck(t, Object{"filter": Object{"tag": "busy"}})
	in.RunJob(t, "checking destinations")

	in.Patch(t, "capped", Object{"max_clicks": 3})
	Same(t, "pressing Continue", in.Submit(t, "ticket", "pith_nonce", keptNonce).Status, http.StatusSeeOther)
	for range 10 {
		in.Submit(t, "besieged", "password", "guess")
	}
	for _, name := range []string{"leaving", "marrying"} {
		in.Member(t, name).Create(t, Object{"url": SomeURL + name, "key": name, "title": "Being handed on"})
	}
	in.AwaitClicks(t)
	in.RunJob(t, "indexing links for search")
}

// cutOff is a store in which a hand-over ends as soon as it has been recorded.
type cutOff struct{ *sqlstore.Store }

func (cutOff) CarryOut(context.Context, *account.HandOver) error { return errors.New("killed") }

// leaveWorkUnfinished has no server, whose jobs would do the work.
func (k *keeper) leaveWorkUnfinished(t *testing.T) {
	OnDatabase(t, k.db, k.clock, func(local http.Handler) {
		front := httptest.NewServer(local)
		defer front.Close()
		command := pithtest.NewClient(front.URL, "")
		command.Create(t, Object{"url": SomeURL + "haystack", "key": "queued"})
		request(t, command, "PATCH /hosts/allow", Object{"add": []string{"example.com", "example.org"}})
	})
	store, boss := OpenStore(t, k.db, k.clock), account.Admin()
	// This is the first transaction of a purge.
	Must(store.Modify(t.Context(), []link.ID{Must(store.Target(t.Context(), "unswept")).LinkID}, link.EditOf(boss, link.PurgeAction), func(l *link.Link) link.Verdict {
		l.Delete(k.clock.Now())
		return link.Erase
	}))
	boss.TokenName = "Deploy"
	accounts := account.NewService(account.Options{Store: cutOff{store}, Now: k.clock.Now})
	_, removing := accounts.RemoveUser(t.Context(), boss, "leaving", "seller")
	_, renaming := accounts.EditUser(t.Context(), boss, "marrying", account.UserFields{Name: new("married")})
	Same(t, "that both were cut off", removing != nil && renaming != nil, true)
	// The indexer sets this in one transaction and clears it in the next, and nothing can stop it between them.
	Same(t, "marking the filters", store.DB.On(store.DB.WritePool).ExecAll(t.Context(), "UPDATE search_segments SET purged = TRUE WHERE segment > 0"), nil)
	k.leaveClicksWaiting(t, store)
}
