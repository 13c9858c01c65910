package transfer

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pith/internal/account"
	"pith/internal/click"
	"pith/internal/keygen"
	"pith/internal/link"
	"pith/internal/sqlstore"
	"pith/internal/weburl"
)

// interrupting is the real store. It ends an import while a commit is under way: the commit takes
// place, and a caller who has given up does not hear of it.
type interrupting struct {
	*sqlstore.Store
	// onLinks and onVisits are called at each commit of those.
	onLinks, onVisits func()
}

func (s *interrupting) Insert(ctx context.Context, drafts []*link.Draft) ([]link.Outcome, error) {
	outcomes, err := s.Store.Insert(ctx, drafts)
	s.onLinks()
	return outcomes, errors.Join(err, ctx.Err())
}

func (s *interrupting) ImportVisits(ctx context.Context, past *click.Past) (int, error) {
	added, err := s.Store.ImportVisits(ctx, past)
	s.onVisits()
	return added, errors.Join(err, ctx.Err())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTurn(t *testing.T) (*Turn, *interrupting) {
	db, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	check(t, err)
	t.Cleanup(func() { db.Close() })
	keys, err := keygen.New(keygen.Options{Strategy: keygen.Random, Alphabet: "base62", Length: 7, MaxLength: 7, MaxDensity: 1, CounterOrder: "plain"}, db)
	check(t, err)
	t.Cleanup(keys.Close)
	ids := keygen.NewSequence(db, sqlstore.LinkIDCounter, 1)
	t.Cleanup(ids.Close)
	urls, err := weburl.NewPolicy(nil)
	check(t, err)
	base, err := weburl.ParseBase("https://sho.example")
	check(t, err)

	store := &interrupting{Store: db, onLinks: func() {}, onVisits: func() {}}
	links := link.NewService(link.Options{Store: store, Index: link.NoIndex{Store: db}, Keys: keys, IDs: ids, URLs: urls, Base: base, Now: time.Now})
	turn, err := NewImporter(Parts{Links: links, Visits: store, Base: base, Now: time.Now, Stopping: t.Context()}).Begin(account.Admin())
	check(t, err)
	t.Cleanup(turn.End)
	return turn, store
}

// numberedLines puts a number into each of n lines.
func numberedLines(n int, format string) string {
	var file strings.Builder
	for i := range n {
		fmt.Fprintf(&file, format+"\n", i)
	}
	return file.String()
}

// interruptAndResume returns the summaries of an import that ctx ends, and of the same import run again.
func interruptAndResume(ctx context.Context, t *testing.T, turn *Turn, file string) (first, second *Summary) {
	t.Helper()
	first, err := turn.Import(ctx, strings.NewReader(file), Options{}, Watcher{})
	if first == nil || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, %v, want a summary and an interruption", first, err)
	}
	second, err = turn.Import(t.Context(), strings.NewReader(file), Options{}, Watcher{})
	check(t, err)
	return first, second
}

func TestAnInterruptedImportCountsTheLinksThatItStored(t *testing.T) {
	turn, store := newTurn(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	store.onLinks = interrupt
	first, second := interruptAndResume(ctx, t, turn, numberedLines(600, `{"key":"k%d","url":"e.com"}`))
	if first.Added != 500 || second.Unchanged != 500 || second.Added != 100 {
		t.Errorf("it counted %d links; the next run found %d and added %d", first.Added, second.Unchanged, second.Added)
	}
}

func TestAnInterruptedImportCountsTheVisitsThatItStored(t *testing.T) {
	turn, store := newTurn(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	store.onVisits = interrupt
	file := `{"key":"a","url":"e.com"}` + "\n" + numberedLines(250, `{"visit":{"key":"a","at":"1700000%03d"}}`)
	first, second := interruptAndResume(ctx, t, turn, file)
	if first.VisitsAdded != 200 || second.VisitsKnown != 200 || second.VisitsAdded != 50 {
		t.Errorf("it counted %d visits; the next run found %d and added %d", first.VisitsAdded, second.VisitsKnown, second.VisitsAdded)
	}
}

func TestAnInterruptedImportClaimsNoDomainThatItDidNotAdd(t *testing.T) {
	turn, _ := newTurn(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s, err := turn.Import(ctx, strings.NewReader("short_url,url\nold.example/a,e.com\n"), Options{KeepDomains: true},
		Watcher{Progress: func(int64, int64) { interrupt() }})
	if s == nil || len(s.Hosts) > 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v, want no hosts and an interruption", s, err)
	}
}

func TestAWriteThatHangsHoldsUpAnInterruptOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithTimeout(t.Context(), time.Hour)
		defer interrupt()
		began := time.Now()
		err := seeThrough(ctx, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		if took := time.Since(began); err == nil || took != time.Hour+writeGrace {
			t.Errorf("got %v after %v", err, took)
		}
	})
}
