package server_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"pith/internal/base/fault"
	"pith/internal/server"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

type object = pithtest.JSON

const (
	linksPath = api.Prefix + "/links"
	batchPath = linksPath + "/batch"
	bulkPath  = linksPath + "/bulk"
	someURL   = "https://example.com/"
	day       = 24 * time.Hour
)

// newDatabase returns the --db of an empty database. Every test here gets its database from it.
func newDatabase(t testing.TB) string { return filepath.Join(t.TempDir(), "pith.db") }

// clock stands still until it is moved.
type clock struct{ micros atomic.Int64 }

func newClock() *clock {
	c := &clock{}
	c.set(time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC))
	return c
}

func (c *clock) now() time.Time          { return time.UnixMicro(c.micros.Load()).UTC() }
func (c *clock) set(t time.Time)         { c.micros.Store(t.UnixMicro()) }
func (c *clock) advance(d time.Duration) { c.micros.Add(d.Microseconds()) }

// in returns the time d from now, as the API takes it.
func (c *clock) in(d time.Duration) string { return c.now().Add(d).Format(time.RFC3339Nano) }

// instance is a server in this process, with a client that holds its token.
type instance struct {
	*pithtest.Client
	db    string
	clock *clock
	// stop returns once the server has stopped cleanly. The end of the test calls it too.
	stop func()
	// tolerateErrors lets the server log errors, which otherwise fail the test.
	tolerateErrors func()

	server *server.Server
}

// runJob runs one round of a background job, without waiting for its ticker.
func (in *instance) runJob(t pithtest.TB, name string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), pithtest.Patience)
	defer cancel()
	if err := in.server.RunJob(ctx, name); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

// AwaitClicks returns once reports show every click that the server has accepted.
func (in *instance) AwaitClicks(t pithtest.TB) {
	t.Helper()
	in.runJob(t, "storing clicks")
	in.runJob(t, "folding clicks")
	in.Client.AwaitClicks(t)
}

// start runs a server on a new database, with flags as pith serve takes them.
func start(t testing.TB, flags ...string) *instance {
	t.Helper()
	return startOn(t, migratedDatabase(t), newClock(), flags...)
}

// template is the file of an empty database that has the schema.
var template struct {
	sync.Mutex
	file []byte
}

// migratedDatabase copies the template, which saves a third of what a server's start costs.
func migratedDatabase(t testing.TB) string {
	t.Helper()
	db := newDatabase(t)
	template.Lock()
	defer template.Unlock()
	if template.file != nil {
		same(t, "copying the template", os.WriteFile(db, template.file, 0o600), nil)
		return db
	}
	store := must(sqlstore.Open(t.Context(), sqlstore.Options{Address: db, Now: newClock().now}))
	same(t, "closing the template", store.Close(), nil)
	template.file = must(os.ReadFile(db))
	return db
}

// another runs a second server on the same database and clock.
func (in *instance) another(t testing.TB, flags ...string) *instance {
	t.Helper()
	return startOn(t, in.db, in.clock, flags...)
}

func startOn(t testing.TB, db string, clock *clock, flags ...string) *instance {
	t.Helper()
	if strings.Contains(t.Name(), onRedirectListener) {
		flags = slices.Concat(flags, []string{"--redirect-listen", "127.0.0.1:0"})
	}
	options, serve := parseFlags(t, slices.Concat([]string{"--db", db}, flags)...)
	logged := &errorLog{}
	options.Now, options.Log = clock.now, slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelError}))
	s, err := server.Open(t.Context(), options, serve)
	if err != nil {
		t.Fatal(err)
	}
	public, err := url.Parse(s.URL())
	if err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	in := &instance{Client: pithtest.NewClient("http://"+s.Addr().String()+public.EscapedPath(), pithtest.Token), db: db, clock: clock, server: s}
	if addr := s.RedirectAddr(); addr != nil {
		in.Client = in.VisitingAt(addr.String())
	}
	tolerant := false
	in.tolerateErrors = func() { tolerant = true }
	in.stop = sync.OnceFunc(func() {
		in.Close()
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("stopping the server: %v", err)
		}
		if first := logged.first.Load(); first != nil && !tolerant {
			t.Errorf("the server logged an error: %s", *first)
		}
	})
	t.Cleanup(in.stop)
	in.AwaitFilter(t)
	return in
}

// parseFlags gives the options their real defaults, whatever the environment holds.
func parseFlags(t testing.TB, flags ...string) (server.Options, server.ServeOptions) {
	t.Helper()
	var all struct {
		server.Options
		server.ServeOptions
	}
	parser := kong.Must(&all)
	for _, flag := range parser.Model.Flags {
		flag.Envs, flag.Tag.Envs = nil, nil
	}
	if _, err := parser.Parse(slices.Concat([]string{"--listen", "127.0.0.1:0", "--admin-token", pithtest.Token}, flags)); err != nil {
		t.Fatal(err)
	}
	all.Version, all.Network = "test", network
	return all.Options, all.ServeOptions
}

// errorLog keeps the first line that it is given.
type errorLog struct{ first atomic.Pointer[string] }

func (l *errorLog) Write(line []byte) (int, error) {
	l.first.CompareAndSwap(nil, new(string(line)))
	return len(line), nil
}

// post creates a link, and expects the status.
func (in *instance) post(t testing.TB, status int, fields object, headers ...string) api.Link {
	t.Helper()
	r := in.Do(t, http.MethodPost, linksPath, fields, headers...)
	if r.Status != status {
		t.Fatalf("creating %v: got %v, want %d", fields, r, status)
	}
	return decode[api.Link](t, r.Body)
}

// refuse expects the creation of a link to fail as expectProblem says.
func (in *instance) refuse(t testing.TB, status int, field string, fields object, headers ...string) {
	t.Helper()
	expectProblem(t, in.Do(t, http.MethodPost, linksPath, fields, headers...), status, field)
}

// expectSpent expects a creation to find no key.
func (in *instance) expectSpent(t testing.TB, fields object) {
	t.Helper()
	r := in.Do(t, http.MethodPost, linksPath, fields)
	if p := r.Problem(); r.Status != http.StatusConflict || p.Code != fault.Spent || !strings.Contains(p.Detail, "spent") {
		t.Fatalf("creating %v: got %v, want a spent key space", fields, r)
	}
}

// everything lists all links, deleted ones too, oldest first.
func (in *instance) everything(t testing.TB) []api.Link {
	t.Helper()
	return in.List(t, "state=any&sort=created_at&limit=1000")
}

func (in *instance) keySpace(t testing.TB, links, length int) api.KeyLength {
	t.Helper()
	space := pithtest.Call[api.KeySpace](t, in.Client, http.MethodGet, fmt.Sprint(api.Prefix, "/keyspace?links=", links), nil)
	i := slices.IndexFunc(space.Lengths, func(row api.KeyLength) bool { return row.Length == length })
	if i < 0 {
		t.Fatalf("no row for length %d in %+v", length, space)
	}
	return space.Lengths[i]
}

func numberedURL(i int) string { return fmt.Sprint(someURL, i) }
func numbered(i int) object    { return object{"url": numberedURL(i)} }
