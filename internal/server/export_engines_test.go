package server_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"pith/internal/testkit/testserver"
)

// localCall expects success.
func localCall(t testing.TB, local http.Handler, method, path, body string) string {
	t.Helper()
	w := httptest.NewRecorder()
	local.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	if w.Code != http.StatusOK {
		t.Fatalf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
	return w.Body.String()
}

// move imports a file, if there is one, and exports.
func move(t testing.TB, db string, clock *clock, file string) (exported string) {
	t.Helper()
	onDatabase(t, db, clock, func(local http.Handler) {
		if file != "" {
			localCall(t, local, http.MethodPost, importPath, file)
		}
		exported = localCall(t, local, http.MethodGet, exportPath, "")
	})
	return exported
}

func TestAnInstanceMovesBetweenEnginesUnchanged(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	file, copied := move(t, f.db, f.clock, ""), newDatabase(t)
	sameFile(t, "SQLite's export", move(t, copied, f.clock, file), file)
	t.Run("the archive has every column", func(t *testing.T) { compareTables(t, f.db, copied) })

	want := f.behaviour(t, f.db)
	sameFile(t, "SQLite's behaviour", f.behaviour(t, copied), want)
	last := file
	for _, engine := range []struct {
		name  string
		start func(testing.TB) *testserver.SQL
	}{{"PostgreSQL", testserver.Postgres}, {"MySQL", testserver.MySQL}} {
		t.Run(engine.name, func(t *testing.T) {
			server := engine.start(t)
			db := server.NewDatabase(t)
			last = move(t, db, f.clock, last)
			sameFile(t, "the export", last, file)
			sameFile(t, "the export after a second import", move(t, db, f.clock, file), file)
			sameFile(t, "the behaviour", f.behaviour(t, db), want)

			in := startOn(t, server.NewDatabase(t), f.clock)
			expectMerge(t, in, file)
			same(t, "the links of a filter", strings.Count(in.export(t, "tag=z&q=menu&state=active"), `{"link":{`), 1)
		})
	}
}

// notArchived names each table and column that an archive leaves out, and why.
var notArchived = map[string]string{
	"schema_versions":      "belongs to the database",
	"feed":                 "tells running nodes of recent changes",
	"feed_lanes":           "likewise",
	"key_counts.lane":      "likewise",
	"click_writers":        "is about processes that write to the old database",
	"allowances":           "counts recent wrong passwords",
	"submissions":          "recognises repeats of the forms of sessions, which are left out",
	"visitor_secrets":      "would let an address be tested against the visitors' hashes",
	"sightings":            "means nothing without those secrets",
	"rosters":              "likewise",
	"purged_links":         "names rows that are left out already",
	"claims.expires_at":    "is only in those of Idempotency-Key, which last a day",
	"webhook_deliveries":   "are for the old database's nodes to send",
	"webhooks.last_visit":  "is about those",
	"webhooks.free_at":     "likewise",
	"webhooks.failures":    "likewise",
	"webhooks.dropped":     "likewise",
	"title_queue":          "is work for the old database's nodes",
	"link_search":          "is rebuilt",
	"scrubs":               "is work on the old database's files",
	"click_journal":        "is carried as records, which the export is compared on",
	"key_counts.total":     "is added up over the lanes, which the export is compared on",
	"link_tickets":         "lets a double click through for two minutes",
	"links.limit_added_at": "waits for clicks that the old database's nodes hold",
}

// archivedRows narrows the tables of which only some rows are archived.
var archivedRows = map[string]string{
	"settings":    "name NOT IN ('instance', 'link_options') AND name NOT LIKE 'restore:%'",
	"counters":    "name <> 'account_changes'",
	"credentials": "kind <> 'session' AND user_name <> ''",
	"claims":      "expires_at IS NULL",
}

// compareTables goes by the schema itself, so it fails for a new table or column until the archive
// carries it and furnish gives it a value, or notArchived names it.
func compareTables(t *testing.T, original, restored string) {
	db := must(sqlitedriver.Open("file:" + original + "?mode=ro"))
	defer db.Close()
	other := must(sqlitedriver.Open("file:" + restored + "?mode=ro"))
	defer other.Close()
	for _, table := range texts(t, db, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'link_search_%' AND name NOT LIKE 'sqlite_%'") {
		if notArchived[table] != "" {
			continue
		}
		from := " FROM " + table + " WHERE " + map[bool]string{true: "TRUE", false: archivedRows[table]}[archivedRows[table] == ""]
		columns := slices.DeleteFunc(texts(t, db, "SELECT name FROM pragma_table_info('"+table+"')"), func(name string) bool { return notArchived[table+"."+name] != "" })
		for i, column := range columns {
			if len(texts(t, db, fmt.Sprintf("SELECT 1%s AND %s NOT IN ('', 0)", from, column))) == 0 {
				t.Errorf("%s.%s: carry it in the archive and have furnish give it a value, or name it in notArchived", table, column)
			}
			columns[i] = "quote(" + column + ")"
		}
		rows := "SELECT DISTINCT " + strings.Join(columns, " || ' ' || ") + from + " ORDER BY 1"
		if got, want := texts(t, other, rows), texts(t, db, rows); !slices.Equal(got, want) {
			t.Errorf("%s was not restored as it was:\n got %q\nwant %q", table, got, want)
		}
	}
}

func texts(t *testing.T, db *sql.DB, query string) (all []string) {
	rows := must(db.QueryContext(t.Context(), query))
	defer rows.Close()
	for rows.Next() {
		all = append(all, "")
		same(t, query, rows.Scan(&all[len(all)-1]), nil)
	}
	same(t, query, rows.Err(), nil)
	return all
}
