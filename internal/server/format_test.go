package server_test

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// The two files are one furnished instance in format 1. They stand for what people have kept, and so
// are never to be made anew. The rest is what they hold only as hashes, or would do next.
const (
	keptExportFile   = "../../testdata/export-1.jsonl"
	keptDatabaseFile = "../../testdata/database-1.sqlite"
	keptToken        = "pith_kze25dqnjysr7dqnq6ddaqjxew"
	keptInvitation   = "/-/join/q74i7inkcxnxj25qhrhwhwayyb"
	keptNextKey      = "4ziakhY"
	keptSession      = "lgl5fu6yltfhm5vsadadmuxmxs"
	keptSigningKey   = "1002a612b4"
	keptDay          = "from=2030-01-15&to=2030-01-16"
)

// keptImport is a file that the instance has imported.
const keptImport = `{"pith_export":1,"scope":"links"}
{"link":{"id":1,"version":1,"key":"merged","owner":"admin","url":"https://example.com/merged","redirect_status":302,"origin":"custom","created_at":"2030-01-15T15:00:00Z"}}
{"end":{"records":1}}
`

func keptExport() string { return string(must(os.ReadFile(keptExportFile))) }

// keptDatabase returns a copy.
func keptDatabase(t *testing.T) string {
	db := newDatabase(t)
	same(t, "copying", os.WriteFile(db, must(os.ReadFile(keptDatabaseFile)), 0o600), nil)
	return db
}

func TestFormat1StillOpens(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, db, file string }{{"database", keptDatabase(t), ""}, {"export", newDatabase(t), keptExport()}} {
		t.Run(c.name, func(t *testing.T) {
			clock := newClock()
			clock.advance(3*time.Hour + time.Minute)
			expectKeptRecords(t, move(t, c.db, clock, c.file))
			if c.file == "" {
				expectKeptChores(t, c.db, clock)
			}
			in := startOn(t, c.db, clock)
			in.AwaitClicks(t)
			expectKeptReports(t, in)
			expectKeptAnswers(t, in)
			expectKeptSecrets(t, in)
			if c.file == "" {
				expectWhatNoExportHolds(t, in)
			}
		})
	}
}

// expectKeptRecords lets a later version add fields and records, but not lose or change any.
func expectKeptRecords(t *testing.T, exported string) {
	rest := slices.Collect(strings.Lines(exported))
	for _, kept := range slices.Collect(strings.Lines(keptExport()))[1:] {
		at := slices.IndexFunc(rest, func(line string) bool { return holds([]byte(line), []byte(kept)) })
		if at < 0 {
			t.Fatalf("this record is lost or has changed: %s", kept)
		}
		rest = slices.Delete(rest, at, at+1)
	}
}

func holds(got, want json.RawMessage) bool {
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
func expectKeptChores(t *testing.T, db string, clock *clock) {
	const purged = "50"
	store := openStore(t, db, clock)
	same(t, "the titles to fetch", must(store.TakeTitleJobs(t.Context(), 10, clock.now().Add(time.Hour))),
		[]link.TitleJob{{Link: must(store.Target(t.Context(), "untitled")).LinkID, Tries: 2}})
	stopped := &instance{db: db}
	same(t, "the visits of a purged link", stopped.count(t, "visit_packs WHERE link_id = "+purged), 1)
	same(t, "tidying", store.DeleteExpired(t.Context()), nil)
	same(t, "those that are left", stopped.count(t, "visit_packs WHERE link_id = "+purged), 0)
}

func expectWhatNoExportHolds(t *testing.T, in *instance) {
	var log []string
	for _, w := range in.webhooks(t) {
		for _, d := range call[api.Deliveries](t, in.Client, http.MethodGet, "/webhooks/"+w.ID+"/deliveries", nil).Deliveries {
			log = append(log, fmt.Sprint(d.Type, " ", d.State, " ", d.Attempts))
		}
		log = append(log, fmt.Sprint("dropped ", w.Dropped))
	}
	slices.Sort(log)
	same(t, "the deliveries and their attempts", log, []string{
		"dropped 0", "dropped 1", "link.clicked pending 1", "link.created pending 2", "link.deleted delivered 1", "link.deleted pending 0",
		"link.edited pending 0", "webhook.test failed 1",
	})
	returning := newPerson(in.Client)
	returning.cookies["pith_session"] = keptSession
	same(t, "a session", returning.signedIn(t), true)
	imported := in.load(t, keptImport, "")
	same(t, "a repeated import", outcomeOf(imported), "1 unchanged")
	same(t, "that it is known as one", strings.Contains(strings.Join(imported.Notes, " "), "imported before"), true)
	same(t, "the right password after ten wrong ones", in.Submit(t, "besieged", "password", linkPassword).Status, http.StatusTooManyRequests)
	same(t, "the visitors, of whom three came again in the journal", in.Stats(t, "crowded", keptDay).DailyVisitors, 103)
	again := in.post(t, http.StatusCreated, object{"url": someURL + "once", "key": "once"}, "Idempotency-Key", "kept")
	same(t, "the link of a repeated request", again.ID, in.Get(t, "once").ID)
}

func expectKeptReports(t *testing.T, in *instance) {
	menu := in.Get(t, "menu")
	same(t, "the clicks", []int64{menu.Clicks, menu.BotClicks}, []int64{3, 1})
	stats := in.Stats(t, "menu", keptDay)
	same(t, "the report", []int64{stats.Clicks, stats.BotClicks}, []int64{3, 1})
	same(t, "the clicks, of which four were still in the journal", in.Get(t, "crowded").Clicks, 106)
	for word, keys := range map[string][]string{"edited": {"renamed"}, "crowded": {"crowded"}, "later": {"untitled"}, "earlier": nil} {
		same(t, "a search for "+word, keysOf(in.List(t, "q="+word)), keys)
	}
	same(t, "the links with a tag", len(in.List(t, "tag=z")), 1)
}

func expectKeptAnswers(t *testing.T, in *instance) {
	for path, location := range map[string]string{
		"": "home", "Men%C3%BC": "menu?a=$b#c", "docs/a/b": "docs/a/b", "again": "second", "renamed": "renamed", "old": "old", "limited": "limi",
		"2ezWnel": "recycled",
	} {
		same(t, path, in.Visit(t, path).Header.Get("Location"), someURL+location)
	}
	for path, status := range map[string]int{
		"soon": http.StatusNotFound, "off": http.StatusGone, "ended": http.StatusGone, "formers": http.StatusGone,
		"barred": http.StatusGone, "deleted": http.StatusGone, "deleted/a": http.StatusGone, "purged": http.StatusGone, "unswept": http.StatusGone,
	} {
		in.ExpectStatus(t, path, status)
	}
	same(t, "a permanent redirect", in.Visit(t, "menu").Status, http.StatusMovedPermanently)
	in.ExpectRedirect(t, "limited", someURL+"over")
	in.As("User-Agent", pithtest.IPhoneSafari).ExpectRedirect(t, "split", someURL+"ios")
	ruled := in.As("User-Agent", pithtest.LinuxFirefox, "Accept-Language", "pt-BR")
	ruled.ExpectRedirect(t, "ruled?ref=mail", someURL+"all")
	ruled.ExpectRedirect(t, "ruled", someURL+"blue")
	same(t, "a restored version", in.Visit(t, "restored").Status, http.StatusTemporaryRedirect)
	in.As("Host", secondDomain).ExpectRedirect(t, "menu", someURL+"menu")
	same(t, "the link that is reused", in.post(t, http.StatusOK, object{"url": someURL + "second", "reuse": true}).Key, "again")
	same(t, "the counter's next key", in.Create(t, object{"url": someURL, "strategy": "counter"}).Key, keptNextKey)
}

func expectKeptSecrets(t *testing.T, in *instance) {
	same(t, "the link's password", in.Submit(t, "locked", "password", linkPassword).Status, http.StatusSeeOther)
	same(t, "signing in", newPerson(in.Client).signIn(t, "seller", userPassword).Status, http.StatusSeeOther)
	same(t, "the invitation", newPerson(in.Client).get(t, keptInvitation).Status, http.StatusOK)
	now := in.clock.now().Unix()
	signed := fmt.Sprintf("/yourls-api.php?action=version&timestamp=%d&signature=%x", now, md5.Sum(fmt.Appendf(nil, "%d%s", now, keptSigningKey)))
	same(t, "a signature", newPerson(in.Client).get(t, signed).Status, http.StatusOK)
	same(t, "the token's user", call[api.Link](t, in.WithToken(keptToken), http.MethodGet, "/links/menu", nil).Owner, "seller")
}

// This fails when a released migration is edited, since a database that has had it never sees the edit.
func TestAMigratedDatabaseHasTheSchemaOfANewOne(t *testing.T) {
	t.Parallel()
	schema := func(path string) string {
		move(t, path, newClock(), "")
		db := must(sqlitedriver.Open("file:" + path + "?mode=ro"))
		defer db.Close()
		return strings.Join(texts(t, db, "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name"), "\n")
	}
	made := newDatabase(t)
	openStore(t, made, newClock())
	sameFile(t, "the schema", schema(keptDatabase(t)), schema(made))
}
