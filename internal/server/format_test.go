package server_test

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/analytics/reports"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/release"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// database-1.sqlite and export-1.jsonl are one furnished instance in format 1. They stand for what people have kept, and so
// are never to be made anew. The constants are what they hold only as hashes, or would do next.
const (
	keptToken      = "pith_kze25dqnjysr7dqnq6ddaqjxew"
	keptInvitation = "/-/join/q74i7inkcxnxj25qhrhwhwayyb"
	keptNextKey    = "4ziakhY"
	keptSession    = "lgl5fu6yltfhm5vsadadmuxmxs"
	keptSigningKey = "1002a612b4"
	keptDay        = "from=2030-01-15&to=2030-01-16"
)

// keptImport is a file that the instance has imported.
const keptImport = `{"pith_export":1,"scope":"links"}
{"link":{"id":1,"version":1,"key":"merged","owner":"admin","url":"https://example.com/merged","redirect_status":302,"origin":"custom","created_at":"2030-01-15T15:00:00Z"}}
{"end":{"records":1}}
`

func TestEveryFormatStillOpens(t *testing.T) {
	t.Parallel()
	release.OnEachEngine(t, func(t *testing.T, e release.Engine) {
		if e.Server == nil { // package schema upgrades the servers' databases of format 1
			t.Run("database 1", func(t *testing.T) {
				t.Run("schema", func(t *testing.T) { expectTheSchemaOfANewDatabase(t, e, KeptDatabase(t)) })
				expectFormat1(t, KeptDatabase(t), "")
			})
		}
		t.Run("export 1", func(t *testing.T) { expectFormat1(t, e.Empty(t), KeptExport()) })
		t.Run("database 2", func(t *testing.T) { expectDatabase(t, e.InFormat(2)) })
		t.Run("export 2", func(t *testing.T) { expectExport(t, e.Empty(t), release.SQLite().InFormat(2)) })
	})
}

// expectFormat1 imports the file, if there is one.
func expectFormat1(t *testing.T, db, file string) {
	clock := NewClock()
	clock.Advance(3*time.Hour + time.Minute)
	expectKeptRecords(t, Move(t, db, clock, file), KeptExport(), file == "")
	if file == "" {
		expectKeptChores(t, db, clock)
	}
	in := StartOn(t, db, clock)
	in.AwaitClicks(t)
	expectKeptReports(t, in)
	expectKeptAnswers(t, in)
	expectKeptSecrets(t, in, release.Secrets{Token: keptToken, Invitation: keptInvitation, SigningKey: keptSigningKey})
	if file == "" {
		expectWhatNoExportHolds(t, in)
	}
}

// expectKeptRecords lets a later version add fields and records, but not lose or change any. The upgrade of the
// database of format 1 folds its journal, which has clicks of link 94. expectKeptReports checks those figures.
func expectKeptRecords(t *testing.T, exported, keptExport string, folded bool) {
	foldChanges := regexp.MustCompile(`^\{"(pending_\w+":|(day|quarter|domain_total)":\{("link":94,|"domain":""))`)
	foldRaises := regexp.MustCompile(`"last_visit_id":\d+,|^(\{"link":\{"id":94,.*?),"clicks":.*"last_click_at":"[^"]*"`)
	rest := slices.Collect(strings.Lines(exported))
	for _, kept := range slices.Collect(strings.Lines(pithtest.WithoutMoves(keptExport)))[1:] {
		if folded && foldChanges.MatchString(kept) || strings.HasPrefix(kept, `{"end":`) {
			continue
		} else if folded {
			kept = foldRaises.ReplaceAllString(kept, "$1")
		}
		at := slices.Index(rest, kept) // much quicker, for a record that has gained nothing
		if at < 0 {
			at = slices.IndexFunc(rest, func(line string) bool { return holds([]byte(line), []byte(kept)) })
		}
		if at < 0 {
			t.Fatalf("this record is lost or has changed: %s", kept)
		}
		rest = slices.Delete(rest, at, at+1)
	}
}

func holds(got, want json.RawMessage) bool {
	var gotCounts, wantCounts []rollup.ValueCount // a roll-up's list, whose order means nothing
	if bytes.HasPrefix(want, []byte(`[{"value"`)) && json.Unmarshal(got, &gotCounts) == nil && json.Unmarshal(want, &wantCounts) == nil {
		return len(gotCounts) == len(wantCounts) && !slices.ContainsFunc(wantCounts, func(c rollup.ValueCount) bool { return !slices.Contains(gotCounts, c) })
	}
	var gotFields, wantFields map[string]json.RawMessage
	if json.Unmarshal(got, &gotFields) != nil || json.Unmarshal(want, &wantFields) != nil {
		return bytes.Equal(got, want)
	}
	for name, value := range wantFields {
		if !holds(gotFields[name], value) {
			return false
		}
	}
	return true
}

// expectKeptChores finishes the work that the instance was stopped in the middle of.
func expectKeptChores(t *testing.T, db string, clock *Clock) {
	const purged = 50
	store := OpenStore(t, db, clock)
	Same(t, "the titles to fetch", Must(store.TakeTitleJobs(t.Context(), 10, clock.Now().Add(time.Hour))),
		[]link.TitleJob{{Link: Must(store.Target(t.Context(), "untitled")).LinkID, Tries: 2}})
	visits := reports.VisitQuery{Scope: reports.Scope{Link: &link.Link{ID: purged}}}
	Same(t, "the visits of a purged link", Must(store.CountVisits(t.Context(), visits)), 1)
	Same(t, "tidying", store.DeleteExpired(t.Context()), nil)
	Same(t, "those that are left", Must(store.CountVisits(t.Context(), visits)), 0)
}

func expectWhatNoExportHolds(t *testing.T, in *Instance) {
	var log []string
	for _, w := range in.Webhooks(t) {
		for _, d := range Call[api.Deliveries](t, in.Client, http.MethodGet, "/webhooks/"+w.ID+"/deliveries", nil).Deliveries {
			log = append(log, fmt.Sprint(d.Type, " ", d.State, " ", d.Attempts))
		}
		log = append(log, fmt.Sprint("dropped ", w.Dropped))
	}
	slices.Sort(log)
	Same(t, "the deliveries and their attempts", log, []string{
		"dropped 0", "dropped 1", "link.clicked pending 1", "link.created pending 2", "link.deleted delivered 1", "link.deleted pending 0",
		"link.edited pending 0", "webhook.test failed 1",
	})
	returning := NewPerson(in.Client)
	returning.Cookies["pith_session"] = keptSession
	Same(t, "a session", returning.SignedIn(t), true)
	imported := in.Load(t, keptImport, "")
	Same(t, "a repeated import", OutcomeOf(imported), "1 unchanged")
	Same(t, "that it is known as one", strings.Contains(strings.Join(imported.Notes, " "), "imported before"), true)
	Same(t, "the right password after ten wrong ones", in.Submit(t, "besieged", "password", LinkPassword).Status, http.StatusTooManyRequests)
	Same(t, "the visitors, of whom three came again in the journal", in.Stats(t, "crowded", keptDay).DailyVisitors, 103)
	again := in.Post(t, http.StatusCreated, Object{"url": SomeURL + "once", "key": "once"}, "Idempotency-Key", "kept")
	Same(t, "the link of a repeated request", again.ID, in.Get(t, "once").ID)
}

func expectKeptReports(t *testing.T, in *Instance) {
	menu := in.Get(t, "menu")
	Same(t, "the clicks", []int64{menu.Clicks, menu.BotClicks}, []int64{3, 1})
	stats := in.Stats(t, "menu", keptDay)
	Same(t, "the report", []int64{stats.Clicks, stats.BotClicks}, []int64{3, 1})
	Same(t, "the clicks, of which four were still in the journal", in.Get(t, "crowded").Clicks, 106)
	for word, keys := range map[string][]string{"edited": {"renamed"}, "crowded": {"crowded"}, "later": {"untitled"}, "earlier": nil} {
		Same(t, "a search for "+word, KeysOf(in.List(t, "q="+word)), keys)
	}
	Same(t, "the links with a tag", len(in.List(t, "tag=z")), 1)
}

func expectKeptAnswers(t *testing.T, in *Instance) {
	for path, location := range map[string]string{
		"": "home", "Men%C3%BC": "menu?a=$b#c", "docs/a/b": "docs/a/b", "again": "second", "renamed": "renamed", "old": "old", "limited": "limi",
		"2ezWnel": "recycled",
	} {
		Same(t, path, in.Visit(t, path).Header.Get("Location"), SomeURL+location)
	}
	for path, status := range map[string]int{
		"soon": http.StatusNotFound, "off": http.StatusGone, "ended": http.StatusGone, "formers": http.StatusGone,
		"barred": http.StatusGone, "deleted": http.StatusGone, "deleted/a": http.StatusGone, "purged": http.StatusGone, "unswept": http.StatusGone,
	} {
		in.ExpectStatus(t, path, status)
	}
	Same(t, "a permanent redirect", in.Visit(t, "menu").Status, http.StatusMovedPermanently)
	in.ExpectRedirect(t, "limited", SomeURL+"over")
	in.As("User-Agent", pithtest.IPhoneSafari).ExpectRedirect(t, "split", SomeURL+"ios")
	ruled := in.As("User-Agent", pithtest.LinuxFirefox, "Accept-Language", "pt-BR")
	ruled.ExpectRedirect(t, "ruled?ref=mail", SomeURL+"all")
	ruled.ExpectRedirect(t, "ruled", SomeURL+"blue")
	Same(t, "a restored version", in.Visit(t, "restored").Status, http.StatusTemporaryRedirect)
	in.As("Host", SecondDomain).ExpectRedirect(t, "menu", SomeURL+"menu")
	Same(t, "the link that is reused", in.Post(t, http.StatusOK, Object{"url": SomeURL + "second", "reuse": true}).Key, "again")
	Same(t, "the counter's next key", in.Create(t, Object{"url": SomeURL, "strategy": "counter"}).Key, keptNextKey)
}

func expectKeptSecrets(t *testing.T, in *Instance, kept release.Secrets) {
	Same(t, "the link's password", in.Submit(t, "locked", "password", LinkPassword).Status, http.StatusSeeOther)
	Same(t, "signing in", NewPerson(in.Client).SignIn(t, "seller", UserPassword).Status, http.StatusSeeOther)
	Same(t, "the invitation", NewPerson(in.Client).Get(t, kept.Invitation).Status, http.StatusOK)
	now := in.Clock.Now().Unix()
	signed := fmt.Sprintf("/yourls-api.php?action=version&timestamp=%d&signature=%x", now, md5.Sum(fmt.Appendf(nil, "%d%s", now, kept.SigningKey)))
	Same(t, "a signature", NewPerson(in.Client).Get(t, signed).Status, http.StatusOK)
	Same(t, "the token's user", Call[api.Link](t, in.WithToken(kept.Token), http.MethodGet, "/links/menu", nil).Owner, "seller")
}

// schemaQueries describe each table, column and index in a line.
var schemaQueries = map[string][]string{
	"sqlite": {"SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"},
	"postgres": {
		"SELECT concat_ws(' ', table_name, column_name, data_type, character_maximum_length, collation_name, is_nullable, column_default) FROM information_schema.columns WHERE table_schema = 'public'",
		"SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
	},
	"mysql": {
		"SELECT concat_ws(' ', table_name, column_name, data_type, character_maximum_length, is_nullable, column_default) FROM information_schema.columns WHERE table_schema = database()",
		"SELECT concat_ws(' ', table_name, index_name, seq_in_index, column_name, non_unique) FROM information_schema.statistics WHERE table_schema = database()",
	},
}

// expectTheSchemaOfANewDatabase fails when a released migration is edited, since a database that has had it never sees the edit.
func expectTheSchemaOfANewDatabase(t *testing.T, e release.Engine, kept string) {
	schema := func(db string) string {
		OnDatabase(t, db, NewClock(), func(http.Handler) {})
		var lines []string
		for _, query := range schemaQueries[e.Name] {
			lines = append(lines, Each(t, QueryTexts(t, e.Open(t, db), query))...)
		}
		slices.Sort(lines)
		return strings.Join(lines, "\n")
	}
	SameFile(t, "the fixture's schema, beside a new database's", schema(kept), schema(e.Empty(t)))
}
