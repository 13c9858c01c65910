package resolve_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
)

// The answers that are not a destination.
const (
	unknown     = "404"
	gone        = "410"
	unavailable = "503"
)

var errDown = errors.New("the database is down")

// rig is a real database, which the test writes to as another process would.
type rig struct {
	t     *testing.T
	path  string
	store *sqlstore.Store
	keys  *keygen.Generator
	ids   atomic.Int64
	skew  atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, path: filepath.Join(t.TempDir(), "pith.db")}
	var err error
	r.store, err = sqlstore.Open(t.Context(), sqlstore.Options{Address: r.path, Now: r.now})
	r.check(err)
	t.Cleanup(func() { _ = r.store.Close() })
	r.keys, err = keygen.New(keygen.Options{
		Strategy: keygen.Counter, Alphabet: "base62", Length: 7, MaxLength: 16, MaxDensity: 1e-4, CounterStart: 1, CounterOrder: "plain",
	}, r.store)
	r.check(err)
	t.Cleanup(r.keys.Close)
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) now() time.Time       { return time.Now().Add(time.Duration(r.skew.Load())) }
func (r *rig) wait(d time.Duration) { r.skew.Add(int64(d)) }

func (r *rig) draft(key, url string) *link.Draft {
	return &link.Draft{Scheme: "custom", Link: &link.Link{
		ID: link.ID(r.ids.Add(1)), Key: key, Origin: link.Custom, Version: 1, CreatedAt: r.now(),
		Settings: link.Settings{URL: url, RedirectStatus: 302},
	}}
}

func (r *rig) insert(drafts ...*link.Draft) {
	r.t.Helper()
	outcomes, err := r.store.Insert(r.t.Context(), drafts)
	r.check(err)
	for _, o := range outcomes {
		if o.Result != link.Stored {
			r.t.Fatalf("%+v", o)
		}
	}
}

func (r *rig) create(key, url string) *link.Target {
	d := r.draft(key, url)
	r.insert(d)
	return d.Link.Target()
}

func (r *rig) createMany(prefix string, n int) {
	drafts := make([]*link.Draft, n)
	for i := range drafts {
		drafts[i] = r.draft(fmt.Sprint(prefix, i), "many")
	}
	r.insert(drafts...)
}

func (r *rig) change(key string, change func(*link.Link)) *link.Target {
	r.t.Helper()
	t, err := r.store.Target(r.t.Context(), key)
	r.check(err)
	revisions, err := r.store.Modify(r.t.Context(), []link.ID{t.LinkID}, link.Edit{}, func(l *link.Link) link.Verdict {
		change(l)
		return link.Save
	})
	r.check(err)
	return revisions[0].Targets[0]
}

func (r *rig) edit(key, url string) *link.Target {
	return r.change(key, func(l *link.Link) { l.URL = url })
}

// trim removes all of the feed.
func (r *rig) trim() {
	r.wait(time.Hour)
	r.check(r.store.DeleteExpired(r.t.Context()))
	r.wait(-time.Hour)
}

// gate holds up the next call that passes it, until the test lets it go.
type gate struct {
	armed atomic.Pointer[hold]
}

type hold struct {
	reached, released chan struct{}
	release           func()
}

func (g *gate) arm(t *testing.T) *hold {
	h := &hold{reached: make(chan struct{}), released: make(chan struct{})}
	h.release = sync.OnceFunc(func() { close(h.released) })
	t.Cleanup(h.release)
	g.armed.Store(h)
	return h
}

func (g *gate) pass(ctx context.Context) {
	if h := g.armed.Swap(nil); h != nil {
		close(h.reached)
		select {
		case <-h.released:
		case <-ctx.Done():
		}
	}
}

// source is one node's view of the database, with faults to order. Its gates come after the read.
type source struct {
	*sqlstore.Store
	down, feedDown                   atomic.Bool
	panics                           atomic.Bool // in every read of a key or of commits
	afterRead, afterHeads, afterScan gate
	// answered counts the reads of a key that reached the database.
	answered atomic.Int64
	// lagging are answers to give in place of the next reads of a key.
	lagging chan *link.Target
	// padding replaces the changes of each commit that is read, and stands for an import.
	padding atomic.Pointer[[]resolve.Change]
	// heads, if set, replaces the feed's heads.
	heads atomic.Pointer[resolve.Heads]
	// stall holds up every poll, past its time-out, until it is closed.
	stall atomic.Pointer[chan struct{}]
}

func (s *source) mayPanic() {
	if s.panics.Load() {
		panic("a bad row")
	}
}

func (s *source) Target(ctx context.Context, key string) (*link.Target, error) {
	s.mayPanic()
	if s.down.Load() {
		return nil, errDown
	}
	select {
	case t := <-s.lagging:
		return t, nil
	default:
	}
	defer s.afterRead.pass(ctx)
	defer s.answered.Add(1)
	return s.Store.Target(ctx, key)
}

func (s *source) FeedHeads(ctx context.Context) (resolve.Heads, error) {
	if s.down.Load() || s.feedDown.Load() {
		return resolve.Heads{}, errDown
	}
	if stall := s.stall.Load(); stall != nil {
		<-*stall
	}
	defer s.afterHeads.pass(ctx)
	if heads := s.heads.Load(); heads != nil {
		return *heads, nil
	}
	return s.Store.FeedHeads(ctx)
}

func (s *source) FeedCommits(ctx context.Context, lane int, after int64, limit int) ([]resolve.Commit, error) {
	s.mayPanic()
	commits, err := s.Store.FeedCommits(ctx, lane, after, limit)
	if padding := s.padding.Load(); padding != nil {
		if len(commits) == 0 { // the made-up ones all have the last real one's mark
			heads, _ := s.Store.FeedHeads(ctx)
			commits = []resolve.Commit{{Seq: after + 1, Mark: heads.Marks[lane], Follows: heads.Marks[lane]}}
		}
		commits[0].Changes, commits = *padding, commits[:1]
	}
	return commits, err
}

func (s *source) ScanKeys(ctx context.Context, visit func(string)) error {
	defer s.afterScan.pass(ctx)
	return s.Store.ScanKeys(ctx, visit)
}

// node is a Resolver on the rig's database.
type node struct {
	*resolve.Resolver
	*source
	rig *rig
}

func (r *rig) newSource() *source {
	return &source{Store: r.store, lagging: make(chan *link.Target, 100)}
}

func (r *rig) startOn(s *source, options ...func(*resolve.Options)) *node {
	o := resolve.Options{
		Source: s, Keys: r.keys, CacheEntries: 1000, CacheBytes: 1 << 20, CacheAge: time.Hour, FilterBytes: 1 << 20, MissRate: 1e6,
		Now: r.now, Log: slog.New(slog.DiscardHandler),
	}
	for _, option := range options {
		option(&o)
	}
	resolver, err := resolve.Start(r.t.Context(), o)
	r.check(err)
	r.t.Cleanup(resolver.Close)
	return &node{resolver, s, r}
}

// start returns a node whose filter has loaded, if it has one.
func (r *rig) start(options ...func(*resolve.Options)) *node {
	n := r.startOn(r.newSource(), options...)
	n.awaitFilter()
	return n
}

func noFilter(o *resolve.Options) { o.FilterBytes = 0 }

func (n *node) awaitFilter() {
	pithtest.Eventually(n.rig.t, "the filter has loaded", func() bool { return n.Stats().Filter != resolve.FilterLoading })
}

// Close stops the node, and leaves the database open.
func (n *node) Close() { n.Resolver.Close() }

// sync returns once the node has read all of the feed.
func (n *node) sync() {
	pithtest.Eventually(n.rig.t, "a poll succeeds", func() bool { return n.Sync(n.rig.t.Context()) == nil })
}

func (n *node) visit(path string) string {
	now := n.rig.now()
	found, err := n.Resolve(n.rig.t.Context(), "", path, now, new(link.Target))
	switch t := found.Target; {
	case err != nil:
		return unavailable
	case t == nil:
		return unknown
	case t.State(now) != link.Active:
		return gone
	default:
		return t.URL
	}
}

// visitLater visits in the background.
func (n *node) visitLater(path string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- n.visit(path) }()
	return answer
}

func (n *node) expect(path, want string) {
	n.rig.t.Helper()
	if got := n.visit(path); got != want {
		n.rig.t.Errorf("/%s leads to %s, want %s", path, got, want)
	}
}

// lookups returns the number of queries that work causes.
func (n *node) lookups(work func()) int64 {
	before := n.Stats().Lookups
	work()
	return n.Stats().Lookups - before
}
