package transfer_test

import (
	"context"
	"fmt"
	"image/color"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/click"
	"pith/internal/analytics/fold"
	"pith/internal/analytics/reports"
	"pith/internal/link"
	"pith/internal/link/health"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/visitor/campaign"
	"pith/internal/web/api"
	"pith/internal/web/qr/qrtest"
)

// furnished is a stopped instance that has used every feature.
type furnished struct {
	db    string
	clock *Clock
	// token is seller's, and invitation is invited's.
	token, invitation string
}

// furnish gives every column that an archive carries some value, in an empty database.
func furnish(t testing.TB, db string) furnished {
	in := StartOn(t, db, NewClock())
	Must(account.NewService(account.Options{Store: OpenStore(t, in.DB, in.Clock), Now: in.Clock.Now}).FirstToken(t.Context()))
	f := furnished{db: in.DB, clock: in.Clock}
	in.AddTeam(t, "Sales")
	in.Person(t, "seller", "member", "Sales").Post(t, "/-/settings/language", "language", "ru")
	Call[api.User](t, in.Client, http.MethodPatch, "/users/seller", Object{"email": "seller@example.com"})
	former := in.Person(t, "former", "member")
	former.AddSecondFactor(t, in.Clock)
	former.Post(t, FactorPage+"/close")
	f.invitation = in.AddUser(t, "invited", "viewer")
	Call[api.Domain](t, in.Client, http.MethodPost, "/domains", Object{"name": SecondDomain, "root_url": SomeURL + "root", "not_found_url": SomeURL + "404"})
	Call[api.Domain](t, in.Client, http.MethodPost, "/domains", Object{"name": "sharing.example", "default_keys": true, "directory": true, "directory_team": "Sales",
		"apps": Object{"ios": []string{"ABCDE12345.com.example.app"}, "android": []Object{{"package": "com.example.app", "fingerprints": []string{strings.Repeat("AB", 32)}}}}})
	Call[api.Domain](t, in.Client, http.MethodPatch, "/domains/127.0.0.1", Object{"root_url": SomeURL + "home"})
	Call[api.QRStyle](t, in.Client, http.MethodPatch, "/domains/"+SecondDomain+"/qr-style", Object{"background": "ffe", "logo": qrtest.Logo(500, 90, color.NRGBA{R: 200, G: 7, A: 99})})
	Call[api.QRStyle](t, in.Client, http.MethodPatch, "/domains/127.0.0.1/qr-style", Object{"color": "1a237e", "error_correction": "Q"})
	for _, host := range []string{"sharing.example", "127.0.0.1"} {
		Call[api.Domain](t, in.Client, http.MethodPost, "/domains/"+host+"/default", nil)
	}
	in.AddToken(t, Object{"signing": true, "domain": SecondDomain, "expires_at": in.Clock.In(400 * Day)})
	Call[api.Webhook](t, in.Client, http.MethodPost, "/webhooks", Object{"url": "nowhere.test", "events": []string{"link.edited"}, "disabled": true})
	seller := in.AddToken(t, Object{"user": "seller"})
	f.token = seller.Token
	Call[api.SharedReport](t, seller, http.MethodPost, "/shares", Object{"name": "Menü <&>", "filter": Object{"tag": "z", "q": "a&b"}})

	seller.Create(t, Object{"url": SomeURL + "menu?a=$b#c", "key": "menu", "aliases": []string{"Menü", "菜单/1"}, "title": `<"Menu"> & \u0000`, "notes": "one\r\n\ttwo",
		"tags": []string{"z", "a, b"}, "external_id": "x-1", "team": "Sales", "redirect_status": 301, "forward_query": true, "expires_at": in.Clock.In(300 * Day)})
	for _, fields := range []Object{
		{"key": "menu", "domain": SecondDomain, "aliases": []string{"Carte"}}, {"key": "long", "url": SomeURL + strings.Repeat("x", 400)},
		{"key": "locked", "password": LinkPassword}, {"key": "limited", "max_clicks": 2, "fallback_url": SomeURL + "over"},
		{"key": "docs", "forward_path": true}, {"key": "off", "disabled": true}, {"key": "soon", "starts_at": in.Clock.In(200 * Day)},
		{"key": "ended", "expires_at": in.Clock.In(time.Minute)}, {"key": "formers", "owner": "former"}, {"key": "barred", "url": "https://spam.example/"},
		{"key": "split", "rules": []Object{{"url": SomeURL + "ios", "when": []Object{{"type": "system", "values": []string{"ios"}}}}},
			"variants": []Object{{"url": SomeURL + "a"}, {"url": SomeURL + "b"}, {"url": SomeURL + "c"}}},
		{"key": "sale", "max_clicks": 9, "once_per_visitor": true, "variants": []Object{{"url": SomeURL + "a"}}},
		{"key": "deleted", "forward_path": true}, {"key": "purged"}, {"key": "again"},
		{"strategy": "counter"}, {"strategy": "counter"}, {"strategy": "hash"}, {"strategy": "random"},
	} {
		in.Create(t, With(Object{"url": SomeURL + fmt.Sprint(fields["key"], fields["strategy"])[:4]}, fields))
		in.Clock.Advance(time.Microsecond)
	}
	renamed := in.Create(t, Object{"url": SomeURL + "renamed"})
	in.Patch(t, renamed.Key, Object{"key": "renamed"})
	in.Patch(t, "renamed", Object{"remove_aliases": []string{renamed.Key}, "title": "Edited"})
	Undo(t, seller, seller.Bulk(t, Object{"filter": Object{"tag": "z"}, "action": "edit", "changes": Object{"title": "Undone"}}).ChangeID)
	in.Load(t, "url,clicks\nhttps://example.com/keyless,7\n", "")
	in.Load(t, "key,url,clicks\nerased,https://example.com/erased,4\n", "")
	Same(t, "erasing visits", in.Do(t, http.MethodDelete, "/rest/v3/short-urls/erased/visits", nil, "X-Api-Key", in.Token).Status, http.StatusOK)
	in.Load(t, "CREATE TABLE `yourls_url` (`keyword` text, `url` text, `clicks` int);\nINSERT INTO `yourls_url` (`keyword`,`url`,`clicks`) VALUES ('old','https://example.com/old',3);\n"+
		"INSERT INTO `yourls_log` (`click_time`,`shorturl`,`country_code`) VALUES ('2029-05-06 07:08:09','old','DE');\n", "tz=UTC")

	for _, path := range []string{"menu?qr", "long", "limited", "split", "purged", "deleted", "unknown"} {
		in.As("Referer", "https://news.example/a", "Accept-Language", "de").Visit(t, path)
		in.As("User-Agent", pithtest.SlackPreview).Visit(t, path)
		in.Clock.Advance(20 * time.Minute)
	}
	in.As("Host", SecondDomain).Visit(t, "menu")
	in.As("User-Agent", pithtest.LinuxFirefox).Visit(t, "sale")
	in.AwaitClicks(t)
	in.Report(t, "menu")
	in.Delete(t, "deleted")
	in.Delete(t, "again")
	in.Create(t, Object{"url": SomeURL + "second", "key": "again"})
	in.Bulk(t, Object{"filter": Object{"key": "purged"}, "action": "purge"})
	Call[api.User](t, in.Client, http.MethodPatch, "/users/former", Object{"disabled": true})
	in.Do(t, http.MethodPatch, api.Prefix+"/hosts/block", Object{"add": []string{"spam.example", "example.com/scam"}})
	in.Do(t, http.MethodPatch, api.Prefix+"/hosts/allow", Object{"add": []string{"example.com"}})
	in.RunJob(t, "noting when tokens were used")
	pithtest.Eventually(t, "the token's use is noted", func() bool { return strings.Contains(in.Export(t, ""), `"used_at"`) })
	in.Stop()
	f.addWhatNeedsOtherServices(t)
	return f
}

// addWhatNeedsOtherServices adds a city, a user's identity at a provider, and clicks that are not folded yet.
func (f furnished) addWhatNeedsOtherServices(t testing.TB) {
	store := OpenStore(t, f.db, f.clock)
	visit := &click.Click{Link: Must(store.Target(t.Context(), "menu")).LinkID, At: f.clock.Now(), Flags: click.Scanned, Visitor: 1<<63 + 5,
		Key: "menu", Destination: SomeURL, UserAgent: pithtest.LinuxFirefox, Country: "DE", City: "Köln"}
	journal := func(seq int64) error {
		visit.Visitor++
		records := []*click.Click{visit, click.Missed("", "typo", f.clock.Now(), 3)}
		return store.AppendClicks(t.Context(), []click.Batch{click.NewBatch(click.BatchID{Writer: 1, Seq: seq}, records)})
	}
	f.addRetiredDayAndConversion(t, store, *visit)
	found := link.Findings{{URL: link.DigestOf(SomeURL + "menu?a=$b"), Health: link.Broken, At: f.clock.Now(), Status: 404, Problem: "not_found", Failures: 3, Since: f.clock.Now()}}
	Same(t, "storing a finding", store.FinishChecks(t.Context(), []health.Job{{Link: visit.Link}}, nil, func(*link.Link) link.Findings { return found }), nil)
	erased := Must(store.Target(t.Context(), "off")).LinkID
	Same(t, "importing a total", store.SetImportedClicks(t.Context(), map[link.ID]int64{erased: 4}), nil)
	Must(store.EraseClicks(t.Context(), erased))
	Same(t, "errors", []error{journal(1), fold.All(t.Context(), store), journal(2), linkIdentity(t.Context(), store)}, make([]error, 4))
}

// addRetiredDayAndConversion adds a visitor to two domains, long ago, and a sale both then and now.
func (f furnished) addRetiredDayAndConversion(t testing.TB, store *sqlstore.Store, visit click.Click) {
	ctx, longAgo := t.Context(), time.Date(2028, 2, 3, 4, 5, 6, 0, time.UTC)
	visit.At, visit.Variant, visit.UTM = longAgo, "a", campaign.Find("utm_source=print&utm_content=x")
	elsewhere, waiting := visit, visit
	elsewhere.Link, elsewhere.Domain = Must(store.Target(ctx, link.Address(SecondDomain, "menu"))).LinkID, SecondDomain
	waiting.At, waiting.Flags = f.clock.Now(), click.Waiting
	Same(t, "error", store.AppendClicks(ctx, []click.Batch{click.NewBatch(click.BatchID{Writer: 2, Seq: 1}, []*click.Click{&visit, &elsewhere, &waiting})}), nil)
	Same(t, "error", fold.All(ctx, store), nil)
	for _, at := range []time.Time{longAgo, f.clock.Now()} {
		sale := reports.Conversion{Link: Must(store.Link(ctx, visit.Link)), Click: Must(store.FindClick(ctx, visit.Link, longAgo)), ExternalID: at.String(), Goal: click.Goal{Event: "sale", Currency: "EUR", Amount: 1999}}
		Must(reports.Convert(ctx, store, sale, at))
	}
	f.clock.Advance(2 * time.Minute)
	Same(t, "error", store.DeleteVisits(ctx, longAgo.AddDate(0, 1, 0)), nil)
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
	in := StartOn(t, db, f.clock, "--public-url", "http://sho.rt")
	defer in.Stop()
	in.AwaitClicks(t)
	var seen strings.Builder
	read := func(c *pithtest.Client, path string) {
		r := c.Do(t, http.MethodGet, api.Prefix+path, nil)
		Same(t, path, r.Status, http.StatusOK)
		seen.Write(r.Body)
	}
	for _, path := range []string{"/links?state=any", "/links?q=menu", "/links?tag=z", "/stats?from=2029-01-01", "/stats?interval=hour&from=2030-01-15", "/visits",
		"/users", "/teams", "/domains", "/tokens", "/shares", "/hosts/block", "/hosts/allow", "/keyspace", "/links/menu/stats", "/links/old/stats?from=2029-01-01"} {
		read(in.Client, path)
	}
	read(in.WithToken(f.token), "/links")
	paths := []string{"", "purged", "unknown", "docs/a/b", "deleted/a", "MENU?x=1", "limited", "limited"}
	for _, l := range in.Everything(t) {
		read(in.Client, "/links/id:"+l.ID+"/history")
		paths = append(append(paths, l.Key), l.Aliases...)
	}
	for _, path := range paths {
		for _, visitor := range []*pithtest.Client{in.Client, in.As("User-Agent", pithtest.IPhoneSafari), in.As("Host", SecondDomain)} {
			fmt.Fprintln(&seen, path, visitor.Visit(t, Must(url.Parse("/" + path)).String()[1:]))
		}
	}
	Same(t, "the link's password", in.Submit(t, "locked", "password", LinkPassword).Status, http.StatusSeeOther)
	Same(t, "signing in", NewPerson(in.Client).SignIn(t, "seller", UserPassword).Status, http.StatusSeeOther)
	Same(t, "the invitation", NewPerson(in.Client).Get(t, f.invitation).Status, http.StatusOK)
	Same(t, "importing the keyless row again", OutcomeOf(in.Load(t, "url,clicks\nhttps://example.com/keyless,7\n", "")), "1 unchanged")
	next := in.Create(t, Object{"url": SomeURL + "next", "strategy": "counter"})
	fmt.Fprintln(&seen, next.ID, next.Key, in.Post(t, http.StatusOK, Object{"url": SomeURL + "second", "reuse": true}).Key)
	return seen.String()
}
