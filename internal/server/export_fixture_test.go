package server_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/server"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const (
	exportPath   = api.Prefix + "/export"
	secondDomain = "other.example"
)

func (in *instance) export(t testing.TB, query string) string { return exportWith(t, in.Client, query) }

func exportWith(t testing.TB, c *pithtest.Client, query string) string {
	t.Helper()
	r := c.Do(t, http.MethodGet, exportPath+"?"+query, nil)
	if r.Status != http.StatusOK {
		t.Fatalf("exporting %q: %v", query, r)
	}
	return string(r.Body)
}

func sameFile(t testing.TB, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		same(t, fmt.Sprint(what, ", line ", i+1), gotLines[i], wantLines[i])
	}
	same(t, what+", lines", len(gotLines), len(wantLines))
}

// onDatabase opens a database as a command does, so that no background job changes it.
func onDatabase(t testing.TB, db string, clock *clock, work func(local http.Handler)) {
	t.Helper()
	options, _ := parseFlags(t, "--db", db)
	options.Now, options.Log = clock.now, slog.New(slog.DiscardHandler)
	must(server.Migrate(t.Context(), options, false))
	local := must(server.OpenLocal(t.Context(), &options, true, func() {}))
	defer local.Close()
	work(local)
}

func openStore(t testing.TB, db string, clock *clock) *sqlstore.Store {
	store := must(sqlstore.Open(t.Context(), sqlstore.Options{Address: db, Now: clock.now}))
	t.Cleanup(func() { same(t, "closing the store", store.Close(), nil) })
	return store
}

// furnished is a stopped instance that has used every feature.
type furnished struct {
	db    string
	clock *clock
	// token is seller's, and invitation is invited's.
	token, invitation string
}

// furnish gives every column that an archive carries some value.
func furnish(t testing.TB) furnished {
	in := start(t)
	must(account.NewService(account.Options{Store: openStore(t, in.db, in.clock), Now: in.clock.now}).FirstToken(t.Context()))
	f := furnished{db: in.db, clock: in.clock}
	in.addTeam(t, "Sales")
	in.person(t, "seller", "member", "Sales")
	call[api.User](t, in.Client, http.MethodPatch, "/users/seller", object{"email": "seller@example.com"})
	in.addUser(t, "former", "member")
	f.invitation = in.addUser(t, "invited", "viewer")
	call[api.Domain](t, in.Client, http.MethodPost, "/domains", object{"name": secondDomain, "root_url": someURL + "root", "not_found_url": someURL + "404"})
	call[api.Domain](t, in.Client, http.MethodPost, "/domains", object{"name": "sharing.example", "default_keys": true})
	call[api.Domain](t, in.Client, http.MethodPatch, "/domains/127.0.0.1", object{"root_url": someURL + "home"})
	in.token(t, object{"signing": true, "domain": secondDomain, "expires_at": in.clock.in(400 * day)})
	call[api.Webhook](t, in.Client, http.MethodPost, "/webhooks", object{"url": "nowhere.test", "events": []string{"link.edited"}, "disabled": true})
	seller := in.token(t, object{"user": "seller"})
	f.token = seller.Token

	seller.Create(t, object{"url": someURL + "menu?a=$b#c", "key": "menu", "aliases": []string{"Menü", "菜单/1"}, "title": `<"Menu"> & \u0000`, "notes": "one\r\n\ttwo",
		"tags": []string{"z", "a, b"}, "external_id": "x-1", "team": "Sales", "redirect_status": 301, "forward_query": true, "expires_at": in.clock.in(300 * day)})
	for _, fields := range []object{
		{"key": "menu", "domain": secondDomain, "aliases": []string{"Carte"}}, {"key": "long", "url": someURL + strings.Repeat("x", 400)},
		{"key": "locked", "password": linkPassword}, {"key": "limited", "max_clicks": 2, "fallback_url": someURL + "over"},
		{"key": "docs", "forward_path": true}, {"key": "off", "disabled": true}, {"key": "soon", "starts_at": in.clock.in(200 * day)},
		{"key": "ended", "expires_at": in.clock.in(time.Minute)}, {"key": "formers", "owner": "former"}, {"key": "barred", "url": "https://spam.example/"},
		{"key": "split", "rules": []object{{"url": someURL + "ios", "when": []object{{"type": "system", "values": []string{"ios"}}}}},
			"variants": []object{{"url": someURL + "a"}, {"url": someURL + "b"}, {"url": someURL + "c"}}},
		{"key": "deleted", "forward_path": true}, {"key": "purged"}, {"key": "again"},
		{"strategy": "counter"}, {"strategy": "counter"}, {"strategy": "hash"}, {"strategy": "random"},
	} {
		in.Create(t, with(object{"url": someURL + fmt.Sprint(fields["key"], fields["strategy"])[:4]}, fields))
		in.clock.advance(time.Microsecond)
	}
	renamed := in.Create(t, object{"url": someURL + "renamed"})
	in.Patch(t, renamed.Key, object{"key": "renamed"})
	in.Patch(t, "renamed", object{"remove_aliases": []string{renamed.Key}, "title": "Edited"})
	in.load(t, "url,clicks\nhttps://example.com/keyless,7\n", "")
	in.load(t, "key,url,clicks\nerased,https://example.com/erased,4\n", "")
	same(t, "erasing visits", in.Do(t, http.MethodDelete, "/rest/v3/short-urls/erased/visits", nil, "X-Api-Key", in.Token).Status, http.StatusOK)
	in.load(t, "CREATE TABLE `yourls_url` (`keyword` text, `url` text, `clicks` int);\nINSERT INTO `yourls_url` (`keyword`,`url`,`clicks`) VALUES ('old','https://example.com/old',3);\n"+
		"INSERT INTO `yourls_log` (`click_time`,`shorturl`,`country_code`) VALUES ('2029-05-06 07:08:09','old','DE');\n", "tz=UTC")

	for _, path := range []string{"menu?qr", "long", "limited", "split", "purged", "deleted", "unknown"} {
		in.As("Referer", "https://news.example/a", "Accept-Language", "de").Visit(t, path)
		in.As("User-Agent", pithtest.SlackPreview).Visit(t, path)
		in.clock.advance(20 * time.Minute)
	}
	in.As("Host", secondDomain).Visit(t, "menu")
	in.AwaitClicks(t)
	in.Delete(t, "deleted")
	in.Delete(t, "again")
	in.Create(t, object{"url": someURL + "second", "key": "again"})
	in.Bulk(t, object{"filter": object{"key": "purged"}, "action": "purge"})
	call[api.User](t, in.Client, http.MethodPatch, "/users/former", object{"disabled": true})
	in.Do(t, http.MethodPatch, api.Prefix+"/hosts/block", object{"add": []string{"spam.example"}})
	in.Do(t, http.MethodPatch, api.Prefix+"/hosts/allow", object{"add": []string{"example.com"}})
	in.runJob(t, "noting when tokens were used")
	pithtest.Eventually(t, "the token's use is noted", func() bool { return strings.Contains(in.export(t, ""), `"used_at"`) })
	in.stop()
	f.addWhatNeedsOtherServices(t)
	return f
}

// addWhatNeedsOtherServices adds a city, a user's identity at a provider, and clicks that are not folded yet.
func (f furnished) addWhatNeedsOtherServices(t testing.TB) {
	store := openStore(t, f.db, f.clock)
	visit := &click.Click{Link: must(store.Target(t.Context(), "menu")).LinkID, At: f.clock.now(), Flags: click.Scanned, Visitor: 1<<63 + 5,
		Key: "menu", Destination: someURL, UserAgent: pithtest.LinuxFirefox, Country: "DE", City: "Köln"}
	journal := func(seq int64) error {
		visit.Visitor++
		records := []*click.Click{visit, click.Missed("", "typo", f.clock.now(), 3)}
		return store.AppendClicks(t.Context(), []click.Batch{click.NewBatch(click.BatchID{Writer: 1, Seq: seq}, records)})
	}
	erased := must(store.Target(t.Context(), "off")).LinkID
	same(t, "importing a total", store.SetImportedClicks(t.Context(), map[link.ID]int64{erased: 4}), nil)
	must(store.EraseClicks(t.Context(), erased))
	same(t, "errors", []error{journal(1), click.Fold(t.Context(), store), journal(2), linkIdentity(t.Context(), store)}, make([]error, 4))
}

func linkIdentity(ctx context.Context, store *sqlstore.Store) error {
	return store.ChangeAccounts(ctx, func(ctx context.Context, tx account.Tx) error {
		u, err := tx.User(ctx, "seller")
		if err != nil {
			return err
		}
		u.Subject = "0123456789abcdef"
		return tx.SaveUser(ctx, u)
	})
}

// behaviour is what the API and visitors see of the furnished instance. Finding out changes it.
func (f furnished) behaviour(t testing.TB, db string) string {
	in := startOn(t, db, f.clock, "--public-url", "http://sho.rt")
	defer in.stop()
	in.AwaitClicks(t)
	var seen strings.Builder
	read := func(c *pithtest.Client, path string) {
		r := c.Do(t, http.MethodGet, api.Prefix+path, nil)
		same(t, path, r.Status, http.StatusOK)
		seen.Write(r.Body)
	}
	for _, path := range []string{"/links?state=any", "/links?q=menu", "/links?tag=z", "/stats?from=2029-01-01", "/stats?interval=hour&from=2030-01-15", "/visits",
		"/users", "/teams", "/domains", "/tokens", "/hosts/block", "/hosts/allow", "/keyspace", "/links/menu/stats", "/links/old/stats?from=2029-01-01"} {
		read(in.Client, path)
	}
	read(in.WithToken(f.token), "/links")
	paths := []string{"", "purged", "unknown", "docs/a/b", "deleted/a", "MENU?x=1", "limited", "limited"}
	for _, l := range in.everything(t) {
		read(in.Client, "/links/id:"+l.ID+"/history")
		paths = append(append(paths, l.Key), l.Aliases...)
	}
	for _, path := range paths {
		for _, visitor := range []*pithtest.Client{in.Client, in.As("User-Agent", pithtest.IPhoneSafari), in.As("Host", secondDomain)} {
			fmt.Fprintln(&seen, path, visitor.Visit(t, must(url.Parse("/" + path)).String()[1:]))
		}
	}
	same(t, "the link's password", in.Submit(t, "locked", "password", linkPassword).Status, http.StatusSeeOther)
	same(t, "signing in", newPerson(in.Client).signIn(t, "seller", userPassword).Status, http.StatusSeeOther)
	same(t, "the invitation", newPerson(in.Client).get(t, f.invitation).Status, http.StatusOK)
	same(t, "importing the keyless row again", outcomeOf(in.load(t, "url,clicks\nhttps://example.com/keyless,7\n", "")), "1 unchanged")
	next := in.Create(t, object{"url": someURL + "next", "strategy": "counter"})
	fmt.Fprintln(&seen, next.ID, next.Key, in.post(t, http.StatusOK, object{"url": someURL + "second", "reuse": true}).Key)
	return seen.String()
}
