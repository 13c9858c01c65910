package redirect_test

import (
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/visitor/proxy"
	"pith/internal/web/redirect"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type noCounter struct{}

func (noCounter) CounterScheme() string               { return "none" }
func (noCounter) Locate(string) (string, int64, bool) { return "", 0, false }

func TestACachedPlainRedirectAllocatesNothing(t *testing.T) {
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	check(t, err)
	defer store.Close()
	resolver, err := resolve.Start(t.Context(), resolve.Options{
		Source: store, Counter: noCounter{}, CacheEntries: 10, CacheBytes: 1 << 20, CacheAge: time.Hour, FilterBytes: 1 << 20, MissRate: 10, Now: time.Now, Log: slog.Default(),
	})
	check(t, err)
	defer resolver.Close()
	proxies, err := proxy.Parse([]string{"private"})
	check(t, err)
	queue := click.NewQueue(store, 1<<20)
	fast := &redirect.Fast{
		Route: func(sent string) (string, bool) { return strings.CutPrefix(sent, "/") },
		Handler: &redirect.Handler{Proxies: proxies, CountryHeader: "Cf-Ipcountry", Log: slog.Default(), Redirector: &redirect.Redirector{
			Resolver: resolver, Recorder: click.Recorder{Queue: queue, Visitors: click.NewVisitors(store)}, MaxAge: time.Hour, Now: time.Now,
		}},
	}

	const runs, destination = 5000, "https://example.com/"
	for key, status := range map[string]int{"Found": http.StatusFound, "Moved": http.StatusMovedPermanently} {
		resolver.Publish([]*link.Target{{Key: key, Version: 1, LinkID: 1, URL: destination, Status: status}})
		var request fasthttp.Request
		request.Header.SetRequestURI("/" + key + "?utm_source=mail")
		for name, value := range map[string]string{
			"Host": "sho.rt", "User-Agent": pithtest.IPhoneSafari, "Referer": "https://news.example/a?b=c", "Accept-Language": "de-DE,de;q=0.9",
			"X-Forwarded-For": "203.0.113.9", "X-Forwarded-Host": "www.sho.rt", "Cf-Ipcountry": "DE",
		} {
			request.Header.Set(name, value)
		}
		var ctx fasthttp.RequestCtx
		ctx.Init(&request, &net.TCPAddr{IP: net.IPv4(10, 0, 0, 1)}, nil)
		// The average is rounded down, which leaves out the feed's polls and the queue's growth.
		allocations := testing.AllocsPerRun(runs, func() { fast.Serve(&ctx) })
		if got := &ctx.Response; allocations != 0 || got.StatusCode() != status || string(got.Header.Peek("Location")) != destination {
			t.Errorf("%v allocations for %s", allocations, got)
		}
	}
	if accepted := queue.Counts().Accepted; accepted != 2*(runs+1) {
		t.Errorf("%d clicks were recorded", accepted)
	}
}
