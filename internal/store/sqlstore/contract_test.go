package sqlstore_test

import (
	"sync"
	"testing"

	"pith/internal/store/sqlstore"
	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

// contract is what every engine must do. Each part gets a database with nothing stored in it.
var contract = []struct {
	name string
	test func(*testing.T, *database)
}{
	{"a link reads back as it was stored", testRoundTrip},
	{"keys and tags compare byte for byte", testByteComparison},
	{"a taken key fails only its own draft", testConflicts},
	{"an exclusive claim has one holder", testClaims},
	{"reuse finds the oldest link that took no claim", testReuseWithoutClaim},
	{"links with and without a counter sort by clicks", testSortByClicks},
	{"a first click that races a purge leaves no counter", testFirstClickRacesPurge},
	{"one change moves the keys, tags and claims of many links", testModifyMany},
	{"batches that compete for keys get all of a link's keys or none", testCompetingBatches},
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
	{"a change records its links, and what became of them", testChanges},
	{"the audit log agrees with a plain list, under every filter", testAuditLog},
	{"audit entries are counted up, tallied, named and trimmed", testAuditUpkeep},
	{"a click limit is exact", testSpendClick},
	{"a ticket is paid for once", testTickets},
	{"a visitor spends once", testSpenders},
	{"a new limit waits to be settled", testNewLimit},
	{"erased imports count once against a limit", testErasedImports},
	{"allowances are exact", testAllowances},
	{"a form has one holder, and a sender a bounded number of forms", testSubmissions},
	{"lists filter, sort and page", testList},
	{"lists agree with a naive filter and sort, whichever plan wins", testListAgainstModel},
	{"abuse reports queue by their number, and go with their link", testAbuseReports},
	{"tags are counted, page by page, for every reader", testCountTags},
	{"a search follows edits and purges", testSearch},
	{"a search agrees with a naive match under concurrent edits, indexing and kills", testSearchAgainstModel},
	{"a purge leaves the index as if the links had never been", testPurgeLeavesNoTraceInIndex},
	{"a search finds every destination of a link from format 1", testSearchAfterUpgrade},
	{"lists keep to owners, teams and states", testListInParts},
	{"the largest batch fits", testLargestBatch},
	{"recycling goes oldest first", testRecyclable},
	{"the feed has every commit without gaps", testFeed},
	{"old commits of the feed and lapsed claims are deleted", testDeleteExpired},
	{"leases never overlap", testLeases},
	{"a race to swap a setting has one winner", testSwapSetting},
	{"a QR style is replaced whole, and goes with its domain", testQRStyles},
	{"a batch of clicks counts once", testClicks},
	{"analytics answer for every scope", testAnalytics},
	{"lists page by offset, and add up", testBrowse},
	{"erasing visits spares the rest", testEraseVisits},
	{"erasing by filter leaves no link on a visit, and few blocks", testEraseByFilter},
	{"an erasure that is cut off leaves no running sums", testErasureCutOffLeavesNoRunningSums},
	{"reports agree with a naive count", testReportsAgreeWithANaiveCount},
	{"blocks that lack a link are not read for it", testBlocksWithoutTheLinkAreNotRead},
	{"running sums notice lost commits", testRunningSumsNoticeLostCommits},
	{"only a signing token can be read back", testSigningKeys},
	{"a race for a one-time code has one winner", testSecondFactor},
	{"a backlog folds into exact lists and counts", testBacklog},
	{"imported totals and visits count once", testImport},
	{"the outbox has what was committed", testOutbox},
	{"a webhook misses no link and has one sender", testWebhookRaces},
	{"a title is fetched by one process", testTitleQueue},
	{"checks are queued, leased and stored", testChecks},
	{"processes that start together migrate once", testStartTogether},
}

// runContract has configure, if it is set, adjust each part's database.
func runContract(t *testing.T, newAddress func(testing.TB) string, configure func(*testing.T, *database)) {
	for _, part := range contract {
		t.Run(part.name, func(t *testing.T) {
			db := &database{Address: newAddress(t)}
			if configure != nil {
				configure(t, db)
			}
			db.Clock.Store(epoch.UnixMicro())
			part.test(t, db)
		})
	}
}

func TestMain(m *testing.M) {
	pithtest.RunPerCore(2)
	m.Run()
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	runContract(t, storetest.SQLiteAddress, nil)
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	runContract(t, reusing(t, server, server.NewDatabase), nil)
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	server := testserver.MySQL(t)
	runContract(t, reusing(t, server, server.NewDatabase), nil)
}

// Short names for the fixtures that nearly every line of the contract uses.
type database = storetest.Database

var (
	epoch       = storetest.Epoch
	check       = storetest.Check
	same        = storetest.Same
	insert      = storetest.Insert
	modify      = storetest.Modify
	markDeleted = storetest.MarkDeleted
	listKeys    = storetest.ListKeys
	person      = storetest.Person
)

func must[T any](v T, err error) func(*testing.T) T { return storetest.Must(v, err) }

// together runs work in n goroutines, spread over three processes.
func together(t *testing.T, db *database, n int, work func(s *sqlstore.Store, i int)) *sqlstore.Store {
	stores := []*sqlstore.Store{db.Open(t), db.Open(t), db.Open(t)}
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { work(stores[i%len(stores)], i) })
	}
	if wg.Wait(); t.Failed() {
		t.FailNow() // a goroutine that failed has left no result
	}
	return stores[0]
}
