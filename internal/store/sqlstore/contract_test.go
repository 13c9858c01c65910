package sqlstore_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/link"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/testserver"
)

// contract is what every engine must do. Each part gets an empty database.
var contract = []struct {
	name string
	test func(*testing.T, *database)
}{
	{"a link reads back as it was stored", testRoundTrip},
	{"keys and tags compare byte for byte", testByteComparison},
	{"a taken key fails only its own draft", testConflicts},
	{"an exclusive claim has one holder", testClaims},
	{"a tombstone is replaced only at its version", testReplace},
	{"a race for one key has one winner", testKeyRace},
	{"concurrent edits are all kept", testConcurrentEdits},
	{"a purge leaves only the tombstone", testPurge},
	{"controls read back as they were stored", testControlsRoundTrip},
	{"aliases are taken all or none", testAliases},
	{"a race for aliases has one winner", testAliasRace},
	{"domains keep their keys apart", testDomains},
	{"every spelling of a custom key is listed", testSpellings},
	{"history keeps what each edit replaced", testHistory},
	{"a click limit is exact", testSpendClick},
	{"a ticket is paid for once", testTickets},
	{"a new limit waits to be settled", testNewLimit},
	{"erased imports count once against a limit", testErasedImports},
	{"allowances are exact", testAllowances},
	{"a form has one holder, and a sender a bounded number of forms", testSubmissions},
	{"lists filter, sort and page", testList},
	{"a search follows edits and purges", testSearch},
	{"a search finds every destination of a link from format 1", testSearchAfterUpgrade},
	{"lists keep to owners, teams and states", testListInParts},
	{"the largest batch fits", testLargestBatch},
	{"recycling goes oldest first", testRecyclable},
	{"the feed has every commit without gaps", testFeed},
	{"tidying trims the feed and lapsed claims", testTidy},
	{"leases never overlap", testLeases},
	{"a race to swap a setting has one winner", testSwapSetting},
	{"a batch of clicks counts once", testClicks},
	{"analytics answer for every scope", testAnalytics},
	{"lists page by offset, and add up", testBrowse},
	{"erasing visits spares the rest", testEraseVisits},
	{"old referrers are hidden, and then scrubbed", testScrubVisits},
	{"only a signing token can be read back", testSigningKeys},
	{"a backlog folds into exact lists and counts", testBacklog},
	{"imported totals and visits count once", testImport},
	{"the outbox has what was committed", testOutbox},
	{"a webhook misses no link and has one sender", testWebhookRaces},
	{"a title is fetched by one process", testTitleQueue},
	{"processes that start together migrate once", testStartTogether},
}

func runContract(t *testing.T, newAddress func(testing.TB) string, prepare func(*testing.T, *sqlstore.Store)) {
	for _, part := range contract {
		t.Run(part.name, func(t *testing.T) {
			db := &database{address: newAddress(t), prepare: prepare}
			db.clock.Store(epoch.UnixMicro())
			part.test(t, db)
		})
	}
}

func sqliteAddress(t testing.TB) string { return filepath.Join(t.TempDir(), "a b?#%.db") }

func TestSQLite(t *testing.T)   { runContract(t, sqliteAddress, nil) }
func TestPostgres(t *testing.T) { runContract(t, testserver.Postgres(t).NewDatabase, nil) }
func TestMySQL(t *testing.T)    { runContract(t, testserver.MySQL(t).NewDatabase, nil) }

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 678901000, time.UTC)

// database stands for one database, which several processes may open.
type database struct {
	address string
	// addressFor, if set, gives each process its own way in.
	addressFor func(process int) string
	prepare    func(*testing.T, *sqlstore.Store)
	clock      atomic.Int64
	ids        atomic.Int64
	opened     atomic.Int32
}

func (db *database) now() time.Time { return time.UnixMicro(db.clock.Load()).UTC() }

func (db *database) tryOpen(t *testing.T) (*sqlstore.Store, error) {
	address := db.address
	if process := int(db.opened.Add(1)); db.addressFor != nil {
		address = db.addressFor(process)
	}
	s, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: address, Now: db.now})
	if err == nil {
		t.Cleanup(func() { check(t, s.Close()) })
	}
	return s, err
}

func (db *database) open(t *testing.T) *sqlstore.Store {
	t.Helper()
	s := must(db.tryOpen(t))(t)
	if db.prepare != nil {
		db.prepare(t, s)
	}
	return s
}

func (db *database) draft(key string, change ...func(*link.Link)) *link.Draft {
	id := db.ids.Add(1)
	l := &link.Link{
		ID: link.ID(id), Key: key, Origin: link.Custom, Owner: "ann", Version: 1, CreatedAt: epoch.Add(time.Duration(id) * time.Second),
		Settings: link.Settings{URL: fmt.Sprint("https://example.com/", id), RedirectStatus: 302},
	}
	for _, c := range change {
		c(l)
	}
	return &link.Draft{Link: l, Scheme: string(l.Origin), Claims: l.Claims()}
}

// insert expects every draft to be stored.
func insert(t *testing.T, s *sqlstore.Store, drafts ...*link.Draft) {
	t.Helper()
	for i, o := range must(s.Insert(t.Context(), drafts))(t) {
		if o.Result != link.Stored {
			t.Fatalf("inserting %q: %+v", drafts[i].Link.Key, o)
		}
	}
}

func modify(t *testing.T, s *sqlstore.Store, d *link.Draft, verdict link.Verdict, change func(*link.Link)) []link.Revision {
	t.Helper()
	return must(s.Modify(t.Context(), []link.ID{d.Link.ID}, link.Edit{}, func(l *link.Link) link.Verdict {
		change(l)
		return verdict
	}))(t)
}

func markDeleted(l *link.Link) { l.DeletedAt = epoch }

// together runs work in n goroutines, spread over three processes.
func together(t *testing.T, db *database, n int, work func(s *sqlstore.Store, i int)) *sqlstore.Store {
	stores := []*sqlstore.Store{db.open(t), db.open(t), db.open(t)}
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { work(stores[i%len(stores)], i) })
	}
	wg.Wait()
	return stores[0]
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func check(t *testing.T, err error) bool {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
	return err == nil
}

// same compares by printed form, which treats nil and empty lists alike.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Errorf("%s:\n got %.600s\nwant %.600s", what, g, w)
	}
}
