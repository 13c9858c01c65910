package transfer_test

import (
	"slices"
	"strings"
	"testing"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	. "pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
)

func TestAnInstanceMovesBetweenEnginesUnchanged(t *testing.T) {
	t.Parallel()
	f := furnish(t, NewDatabase(t))
	file, copied := Move(t, f.db, f.clock, ""), NewDatabase(t)
	SameExport(t, "SQLite's export", Move(t, copied, f.clock, file), file)
	t.Run("the archive has every column", func(t *testing.T) { compareTables(t, f.db, copied) })
	t.Run("the guide's filter turns it into format 1", func(t *testing.T) { expectWayBack(t, file) })

	want := f.behaviour(t, f.db)
	SameFile(t, "SQLite's behaviour", f.behaviour(t, copied), want)
	last := file
	for _, engine := range []struct {
		name  string
		start func(testing.TB) *testserver.SQL
	}{{"PostgreSQL", testserver.Postgres}, {"MySQL", testserver.MySQL}, {"Citus", nil}} {
		t.Run(engine.name, func(t *testing.T) {
			newDatabase := DistributedDatabase
			if engine.start != nil {
				newDatabase = engine.start(t).NewDatabase
			}
			db := newDatabase(t)
			imported := last
			last = Move(t, db, f.clock, imported)
			SameExport(t, "the export", last, file)
			SameExport(t, "the export after a second import", Move(t, db, f.clock, imported), file)
			SameFile(t, "the behaviour", f.behaviour(t, db), want)

			in := StartOn(t, newDatabase(t), f.clock)
			expectMerge(t, in, file)
			Same(t, "the links of a filter", strings.Count(in.Export(t, "tag=z&q=menu&state=active"), `{"link":{`), 1)
		})
	}
}

// notArchived names each table and column that an archive leaves out, and why.
var notArchived = map[string]string{
	"schema_versions":      "belongs to the database",
	"schema_progress":      "belongs to the database",
	"feed":                 "tells running nodes of recent changes",
	"feed_lanes":           "likewise",
	"key_counts.lane":      "likewise",
	"click_writers":        "is about processes that write to the old database",
	"allowances":           "counts recent wrong passwords",
	"submissions":          "recognises repeats of the forms of sessions, which are left out",
	"hand_overs":           "is empty, or the export is refused",
	"credentials.device":   "is only in sessions",
	"visitor_secrets":      "would let an address be tested against the visitors' hashes",
	"visit_blocks":         "are carried as visits, which the export is compared on",
	"visit_days":           "follow from the visits",
	"link_pages":           "are summed again",
	"visit_rollups.day_id": "only tells days apart",
	"purged_links":         "names rows that are left out already",
	"claims.expires_at":    "is only in those of Idempotency-Key, which last a day",
	"webhook_deliveries":   "are for the old database's nodes to send",
	"webhooks.last_visit":  "is about those",
	"webhooks.free_at":     "likewise",
	"webhooks.failures":    "likewise",
	"webhooks.dropped":     "likewise",
	"title_queue":          "is work for the old database's nodes",
	"check_queue":          "likewise",
	"check_hosts":          "is about that work",
	"check_answers":        "likewise",
	"search_queue":         "is rebuilt",
	"search_blocks":        "likewise",
	"search_segments":      "likewise",
	"search_filters":       "likewise",
	"users.id":             "only tells users apart within one database",
	"audit_log.actor_id":   "is carried as a name, which the export is compared on",
	"audit_log.user_id":    "likewise",
	"scrubs":               "is work on the old database's files",
	"click_journal":        "is carried as records, which the export is compared on",
	"key_counts.total":     "is added up over the lanes, which the export is compared on",
	"link_tickets":         "lets a double click through for two minutes",
	"links.limit_added_at": "waits for clicks that the old database's nodes hold",
}

// archivedRows narrows the tables of which only some rows are archived.
var archivedRows = map[string]string{
	"settings":      "name NOT IN ('instance', 'link_options') AND name NOT LIKE 'restore:%'",
	"counters":      "name <> 'account_changes'",
	"credentials":   "kind <> 'session' AND user_name <> ''",
	"visit_rollups": "kind >= 2",                                                 // the others are summed again
	"audit_log":     "action NOT LIKE 'export.%' AND action <> 'import.archive'", // moving adds these
	"claims":        "expires_at IS NULL",
}

// compareTables goes by the schema itself, so it fails for a new table or column until the archive
// carries it and furnish gives it a value, or notArchived names it.
func compareTables(t *testing.T, original, restored string) {
	db := Must(sqlitedriver.Open("file:" + original + "?mode=ro"))
	defer db.Close()
	other := Must(sqlitedriver.Open("file:" + restored + "?mode=ro"))
	defer other.Close()
	for _, table := range TablesOf(t, db) {
		if notArchived[table] != "" {
			continue
		}
		from := " FROM " + table + " WHERE " + map[bool]string{true: "TRUE", false: archivedRows[table]}[archivedRows[table] == ""]
		columns := slices.DeleteFunc(ColumnsOf(t, db, table), func(name string) bool { return notArchived[table+"."+name] != "" })
		for i, column := range columns {
			if !HasValue(t, db, from, column) {
				t.Errorf("%s.%s: carry it in the archive and have furnish give it a value, or name it in notArchived", table, column)
			}
			columns[i] = "quote(" + column + ")"
		}
		rows := "SELECT DISTINCT " + strings.Join(columns, " || ' ' || ") + from + " ORDER BY 1"
		if got, want := QueryTexts(t, other, rows), QueryTexts(t, db, rows); !slices.Equal(got, want) {
			t.Errorf("%s was not restored as it was:\n got %q\nwant %q", table, got, want)
		}
	}
}
