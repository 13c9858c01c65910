package account_test

import (
	"bytes"
	"database/sql"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pith/internal/account"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

const (
	leaver        = "quentin_z"
	leaverAddress = "qzmail@example.com"
)

// traces are the texts that must not outlast the leaver. Their tokens are named after them.
var traces = []string{"quentin", "qzmail"}

func removeUser(t testing.TB, in *Instance, name, query string) api.Removal {
	t.Helper()
	return Call[api.Removal](t, in.Client, http.MethodDelete, "/users/"+name+"?"+query, nil)
}

// career is what the leaver has left all over an instance.
type career struct {
	token            *pithtest.Client
	browser          *Person
	own, aboutThem   string // the paths of two shared reports
	change, inviteAt string
}

const careerLinks = 4

func liveCareer(t *testing.T, in *Instance) (c career) {
	in.AddTeam(t, "Sales")
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	Call[api.Webhook](t, in.Client, http.MethodPost, "/webhooks", Object{"url": receiver.URL})
	in.AddUser(t, "heir", "member")
	mate := in.Member(t, "mate", "Sales")
	c.browser = in.Person(t, leaver, "member", "Sales")
	Call[api.User](t, in.Client, http.MethodPatch, "/users/"+leaver, Object{"email": leaverAddress})
	c.token = in.AddToken(t, Object{"user": leaver, "name": "quentin's laptop"})
	for _, key := range []string{"printed", "shared", "deleted", "purged", "given", "stopped"} {
		c.token.Create(t, Object{"url": SomeURL + key, "key": key, "aliases": []string{key + "-too"}})
	}
	c.token.Patch(t, "shared", Object{"team": "Sales", "aliases": []string{}})
	mate.Patch(t, "shared", Object{"notes": `"owner":"x"`})
	mate.Create(t, Object{"url": SomeURL, "key": "mates", "team": "Sales"})
	c.token.Patch(t, "mates", Object{"title": "Edited"})
	c.token.Delete(t, "deleted")
	c.token.Bulk(t, Object{"action": "purge", "filter": Object{"url": SomeURL + "purged"}})
	in.Patch(t, "given", Object{"owner": "mate"})
	in.Patch(t, "stopped", Object{"disabled": true})
	c.change = c.token.Bulk(t, Object{"action": "edit", "filter": Object{"url": SomeURL + "printed"}, "changes": Object{"url": SomeURL + "wrong"}}).ChangeID
	old := Call[api.Token](t, in.Client, http.MethodPost, "/tokens", Object{"user": leaver, "name": "quentin's old one", "scopes": []string{"read"}})
	Call[struct{}](t, in.Client, http.MethodDelete, "/tokens/"+old.ID, nil)
	pathOf := func(url string) string {
		_, page, _ := strings.Cut(url, "/-/")
		return "/-/" + page
	}
	c.own = pathOf(Call[api.SharedReport](t, c.token, http.MethodPost, "/shares", Object{"all": true}).URL)
	c.aboutThem = pathOf(Call[api.SharedReport](t, in.Client, http.MethodPost, "/shares", Object{"filter": Object{"owner": leaver}}).URL)
	c.inviteAt = pathOf(Call[api.Invitation](t, in.Client, http.MethodPost, "/users/"+leaver+"/invitation", nil).URL)
	Same(t, "a form", c.browser.Post(t, "/-/settings/tokens", "name", "quentin's phone", "scopes", "read", "nonce", "AAAAAAAAAAAAAAAAAAAAAAAAAA").Status, http.StatusOK)
	return c
}

// tablesWith returns the tables in which any value has one of the texts.
func tablesWith(t *testing.T, db *sql.DB, listTables string, texts []string) (found []string) {
	for _, table := range Each(t, QueryTexts(t, db, listTables)) {
		rows := Must(db.QueryContext(t.Context(), "SELECT * FROM "+table))
		values := make([]any, len(Must(rows.Columns())))
		for i := range values {
			values[i] = new([]byte)
		}
		for rows.Next() {
			Same(t, table, rows.Scan(values...), nil)
			for _, value := range values {
				if hasAny(*value.(*[]byte), texts) {
					found = append(found, strings.TrimSuffix(table, "_v2"))
				}
			}
		}
		Same(t, table, rows.Err(), nil)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func hasAny(data []byte, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
}

// onEveryEngine gives a test a server, and a way to find the tables that have some texts.
func onEveryEngine(t *testing.T, test func(t *testing.T, in *Instance, find func(...string) []string)) {
	const serverTables = "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema = "
	for _, engine := range []struct {
		name, tables string
		start        func(testing.TB) *testserver.SQL
	}{
		{"SQLite", "SELECT name FROM sqlite_schema WHERE type = 'table'", nil},
		{"PostgreSQL", serverTables + "current_schema()", testserver.Postgres}, {"MySQL", serverTables + "DATABASE()", testserver.MySQL},
		{"Citus", serverTables + "current_schema()", nil},
	} {
		t.Run(engine.name, func(t *testing.T) {
			t.Parallel()
			var in *Instance
			var db *sql.DB
			switch flags := []string{"--outbound-allow", "127.0.0.1"}; engine.name {
			case "SQLite":
				in = Start(t, flags...)
				db = Must(sql.Open("sqlite3", "file:"+in.DB+"?_pragma=busy_timeout(10000)"))
				defer db.Close()
			case "Citus":
				in = StartOn(t, DistributedDatabase(t), NewClock(), flags...)
				db = testserver.CitusDatabases{}.Open(t, in.DB)
			default:
				server := engine.start(t)
				in = StartOn(t, server.NewDatabase(t), NewClock(), flags...)
				db = server.Open(t, in.DB)
			}
			test(t, in, func(texts ...string) []string { return tablesWith(t, db, engine.tables, texts) })
		})
	}
}

func historyOf(t *testing.T, in *Instance, key string) (events []string) {
	for _, e := range in.History(t, key, 50) {
		events = append(events, e.Action+" by "+e.Actor)
	}
	return events
}

func TestARenamedAndThenRemovedUserIsInNoTable(t *testing.T) {
	t.Parallel()
	onEveryEngine(t, func(t *testing.T, in *Instance, find func(...string) []string) {
		c := liveCareer(t, in)
		everywhere := []string{"bulk_changes", "credentials", "link_history", "link_keys", "links", "submissions", "users", "webhook_deliveries"}
		Same(t, "the tables with the name", find(leaver), everywhere)

		const renamed = "quentin_y"
		Call[api.User](t, in.Client, http.MethodPatch, "/users/"+leaver, Object{"name": renamed})
		Same(t, "the tables with the old name", find(leaver), nil)
		Same(t, "the tables with the new name", find(renamed), everywhere)
		Same(t, "the owner", c.token.Get(t, "printed").Owner, renamed)
		Same(t, "the history", historyOf(t, in, "printed"), []string{"rename_owner by admin", "edit by " + renamed, "create by " + renamed})
		Same(t, "still signed in", c.browser.SignedIn(t), true)
		for _, path := range []string{c.own, c.aboutThem, c.inviteAt} {
			Same(t, path, NewPerson(in.Client).Get(t, path).Status, http.StatusOK)
		}

		Same(t, "a dry run", removeUser(t, in, renamed, "heir=heir&dry_run=true"), api.Removal{Heir: "heir", Links: careerLinks, DryRun: true})
		Same(t, "the removal", removeUser(t, in, renamed, "heir=HEIR"), api.Removal{Heir: "heir", Links: careerLinks})
		Same(t, "the tables with any trace", find(traces...), nil)
		Same(t, "a trace in the export", hasAny([]byte(in.Export(t, "")), traces), false)
		Same(t, "audit entries", []int{len(in.Audit(t, "action=user.rename")), len(in.Audit(t, "action=user.delete"))}, []int{1, 1})
		Same(t, "entries for another's share that ended", len(in.Audit(t, "action=share.end&user=admin")), 1)
		expectAccessEnded(t, in, c)
		expectLinksInherited(t, in, c)
	})
}

func expectAccessEnded(t *testing.T, in *Instance, c career) {
	in.AddUser(t, "quentin_y", "member", "Sales")
	newcomer := in.AddToken(t, Object{"user": "quentin_y"})
	Same(t, "what a new user of that name sees", slices.Sorted(slices.Values(KeysOf(newcomer.List(t, "")))), []string{"mates", "shared"})
	Same(t, "their changes", len(RecentChanges(t, newcomer)), 0)
	ExpectProblem(t, newcomer.Do(t, http.MethodPost, LinksPath, Object{"url": SomeURL, "key": "purged"}), http.StatusConflict, "key")

	ExpectProblem(t, c.token.Do(t, http.MethodGet, LinksPath, nil), http.StatusUnauthorized, "")
	Same(t, "signed in", c.browser.SignedIn(t), false)
	for _, path := range []string{c.own, c.aboutThem, c.inviteAt} {
		Same(t, path, NewPerson(in.Client).Get(t, path).Status, http.StatusNotFound)
	}
}

func expectLinksInherited(t *testing.T, in *Instance, c career) {
	heir := in.AddToken(t, Object{"user": "heir"})
	Same(t, "the heir's links", len(heir.List(t, "state=any")), careerLinks)
	Same(t, "a teammate's notes", heir.Get(t, "shared").Notes, `"owner":"x"`)
	Same(t, "another's link", historyOf(t, in, "mates"), []string{"edit by " + account.Removed, "create by mate"})
	Same(t, "the history", historyOf(t, in, "printed"),
		[]string{"inherit by admin", "rename_owner by admin", "edit by " + account.Removed, "create by " + account.Removed})
	in.ExpectStatus(t, "stopped", http.StatusGone)

	Same(t, "links of the leaver's change that were put back", Undo(t, in.Client, c.change).Changed, 1)
	in.ExpectRedirect(t, "printed-too", SomeURL+"printed")
	Same(t, "the owner after the undo", in.Get(t, "printed").Owner, "heir")
	Same(t, "reuse", heir.Create(t, Object{"url": SomeURL + "printed", "reuse": true}).Key, "printed")
	Same(t, "restoring", in.Through(heir).Restore(t, "deleted", 1).Status, http.StatusOK)
	in.ExpectRedirect(t, "deleted", SomeURL+"deleted")
	heir.Create(t, Object{"url": SomeURL, "key": "purged", "aliases": []string{"shared-too"}})
	in.ExpectRedirect(t, "purged", SomeURL)
}

func TestARemovedUserLeavesTheFilesOfSQLite(t *testing.T) {
	t.Parallel()
	in := Start(t, "--outbound-allow", "127.0.0.1")
	c := liveCareer(t, in)
	c.token.CreateMany(t, 1200, Numbered)
	// More edits of others' links than one query of a hand-over looks through.
	Must(OpenStore(t, in.DB, in.Clock).DB.WritePool.ExecContext(t.Context(), `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 21000)
		INSERT INTO link_history SELECT 1000000 + i / 7, 2 + i % 7, 1, ?, '', 'edit', '{}' FROM n`, leaver))
	inFiles := func() bool {
		return slices.ContainsFunc(Each(t, Must(filepath.Glob(in.DB+"*"))), func(file string) bool { return hasAny(Must(os.ReadFile(file)), traces) })
	}
	Same(t, "a trace in the files at first", inFiles(), true)
	Same(t, "the links", removeUser(t, in, leaver, "heir=heir").Links, 1200+careerLinks)
	in.RunJob(t, "erasing purged text")
	Same(t, "a trace in the files", inFiles(), false)
}

func TestRemovalsThatWouldLoseSomethingAreRefused(t *testing.T) {
	t.Parallel()
	in := Start(t)
	for _, u := range [][]string{{"boss", "admin"}, {"idle", "member"}, {"barred", "member"}} {
		in.AddUser(t, u[0], u[1])
	}
	Call[api.User](t, in.Client, http.MethodPatch, "/users/barred", Object{"disabled": true})
	ann := in.Member(t, "ann")
	ann.Delete(t, ann.Create(t, Numbered(0)).Key)
	boss := in.AddToken(t, Object{"user": "boss", "scopes": []string{"admin"}})
	refuse := func(by *pithtest.Client, path string, status int, field, says string) {
		t.Helper()
		if p := ExpectProblem(t, by.Do(t, http.MethodDelete, api.Prefix+"/users/"+path, nil), status, field); !strings.Contains(p.Detail, says) {
			t.Errorf("%s: got %q, want %q", path, p.Detail, says)
		}
	}
	refuse(boss, "nobody?heir=ann", 404, "", "no user")
	refuse(boss, "%FF%00?heir=ann", 404, "", "no user")
	refuse(boss, "ann", 422, "heir", "is required")
	refuse(boss, "ann?heir=nobody", 422, "heir", "no user")
	refuse(boss, "ann?heir=anonymous", 422, "heir", "no user")
	refuse(boss, "ann?heir=Ann", 422, "heir", "other than")
	refuse(boss, "ann?heir=barred", 422, "heir", "disabled")
	refuse(boss, "boss?heir=ann", 409, "", "yourself")
	refuse(in.Client, "boss?heir=ann", 409, "", "last admin")
	in.AddUser(t, "admin", "admin")
	refuse(boss, "admin?heir=ann", 409, "", "admin token")
	Same(t, "links after the refusals", len(ann.List(t, "state=deleted")), 1)
	Same(t, "a user with no links", removeUser(t, in, "idle", ""), api.Removal{Heir: "admin"})
	refuse(boss, "idle", 404, "", "no user")

	for name, status := range map[string]int{"boss": 409, "BOSS": 409, "admin": 422, "anonymous": 422, "": 422, "a b": 422} {
		ExpectProblem(t, in.Do(t, http.MethodPatch, api.Prefix+"/users/ann", Object{"name": name}), status, "name")
	}
	Call[api.User](t, in.Client, http.MethodPatch, "/users/ann?dry_run=true", Object{"name": "anna"})
	Same(t, "the name after a dry run", Call[api.Me](t, ann, http.MethodGet, "/me", nil).User, "ann")
	Call[api.User](t, boss, http.MethodPatch, "/users/boss", Object{"name": "chief"})
	Same(t, "an admin who renamed themselves", Call[api.Me](t, boss, http.MethodGet, "/me", nil).User, "chief")
}

func TestARenameKeepsReuseAndConversionsFromCountingTwice(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := in.Member(t, "ann")
	wanted := Object{"url": SomeURL, "reuse": true, "length": 9, "track_conversions": true}
	key := ann.Create(t, wanted).Key
	order := Object{"click_id": strings.TrimPrefix(in.Visit(t, key).Location(), SomeURL+"?pith_id="), "event": "sale", "external_id": "1001"}
	in.AwaitClicks(t)
	Same(t, "an order", ann.Do(t, http.MethodPost, api.Prefix+"/conversions", order).Status, http.StatusCreated)
	Call[api.User](t, in.Client, http.MethodPatch, "/users/ann", Object{"name": "anna"})
	Same(t, "reuse", ann.Create(t, wanted).Key, key)
	Same(t, "the same order again", ann.Do(t, http.MethodPost, api.Prefix+"/conversions", order).Status, http.StatusOK)
}

func TestANewUserOfAFreedNameInheritsNoOrderAndNoLinkToReuse(t *testing.T) {
	t.Parallel()
	onEveryEngine(t, func(t *testing.T, in *Instance, _ func(...string) []string) {
		sell := func(c *pithtest.Client, url string) int {
			l := c.Create(t, Object{"url": url, "reuse": true, "track_conversions": true})
			Same(t, "the link's owner", l.Owner, "ann")
			order := Object{"click_id": strings.TrimPrefix(in.Visit(t, l.Key).Location(), url+"?pith_id="), "event": "sale", "external_id": "1001"}
			in.AwaitClicks(t)
			return c.Do(t, http.MethodPost, api.Prefix+"/conversions", order).Status
		}
		Same(t, "the first Ann's order", sell(in.Member(t, "ann"), SomeURL), http.StatusCreated)
		removeUser(t, in, "ann", "heir=admin")
		ann := in.Member(t, "ann")
		Same(t, "the second Ann's order", sell(ann, SomeURL), http.StatusCreated)
		Same(t, "that order again, on another link", sell(ann, SomeURL+"other"), http.StatusOK)
	})
}

func TestARemovedAdminsTokenIsNotNamedOnTheLinksThatItMadeForOthers(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.AddUser(t, "boss", "admin")
	in.AddUser(t, leaver, "admin")
	in.AddToken(t, Object{"user": leaver, "name": "quentin's laptop", "scopes": []string{"admin"}}).Create(t, Object{"url": SomeURL, "key": "menu", "owner": "boss"})
	removeUser(t, in, leaver, "")
	Same(t, "a trace in the export", hasAny([]byte(in.Export(t, "")), traces), false)
	Same(t, "the token in the history", *in.History(t, "menu", 1)[0].Token, *in.Audit(t, "action=token.add")[0].Subject)
}

func TestANewUserOfAFreedNameIsNotAnsweredWithTheFormerOnesLinks(t *testing.T) {
	t.Parallel()
	onEveryEngine(t, func(t *testing.T, in *Instance, _ func(...string) []string) {
		in.AddUser(t, "bob", "member")
		ask := func(ann *pithtest.Client) (key, imported string) {
			return ann.Create(t, Numbered(0), "Idempotency-Key", "1").Key, OutcomeOf(in.Through(ann).Load(t, "url\n"+NumberedURL(1), ""))
		}
		keys := map[string]bool{}
		for _, freeName := range []func(){
			func() { Call[api.User](t, in.Client, http.MethodPatch, "/users/ann", Object{"name": "ann.lee"}) },
			func() { removeUser(t, in, "ann", "heir=bob") },
			func() {},
		} {
			ann := in.Member(t, "ann")
			key, imported := ask(ann)
			Same(t, "the key is an earlier Ann's", keys[key], false)
			Same(t, "the import", imported, "1 added")
			keys[key] = true

			in.Patch(t, key, Object{"owner": "bob"})
			again, imported := ask(ann)
			Same(t, "her own repeat, though the link has been handed over", []string{again, imported}, []string{key, "1 unchanged"})
			freeName()
		}
	})
}
