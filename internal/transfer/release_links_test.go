package transfer_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/link/abuse"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

// These are sent twice: once to be stored, and once to see that a later version knows them again.
const (
	keptSet   = `[{"key":"applied","url":"https://example.com/applied","aliases":["Applied-Too"],"title":"In git"}]`
	keptNonce = "AAAAAAAAAAAAAAAAAAAAAAAAAA"
)

// keptArchive is one link of format 1, whose visits are stored as an upgrade leaves them.
func keptArchive() string {
	records := regexp.MustCompile(`(?m)^\{"\w+":\{("id":12,"version"|.*"link":12,).*\n`).FindAllString(KeptExport(), -1)
	return `{"pith_export":1,"scope":"links"}` + "\n" + strings.ReplaceAll(strings.Join(records, ""), `"split"`, `"merged"`) + `{"end":{}}` + "\n"
}

func keptSheet() string {
	return UploadForm("id,Name\n7,Bo & Co\n", "link", `{"url":"https://example.com/s?n={Name}","title":"For {Name}"}`)
}

// reusable has every setting that a link can be reused with, since the hash of them all is stored.
func reusable() Object {
	return Object{
		"url": SomeURL + "reused", "reuse": true, "tags": []string{"b", "a"}, "external_id": "r-1", "expires_at": "2031-01-01T00:00:00Z", "redirect_status": 308,
		"forward_query": true, "forward_path": true, "starts_at": "2030-01-01T00:00:00Z", "waiting_url": SomeURL + "wait", "fallback_url": SomeURL + "over",
		"track_conversions": true, "confirm": true, "card": Object{"title": "Card", "description": "A <card>", "image": SomeURL + "card.png"},
		"rules": []Object{RuleTo(SomeURL+"de", When("country", "DE"))}, "variants": []Object{{"name": "only", "url": SomeURL + "only", "weight": 3}},
	}
}

// recycle uses up a small space of keys under another host name, and fills a webhook's backlog while it does.
func (k *keeper) recycle(t *testing.T) {
	in := k.serve(t, TinySpace("--public-url", "http://old.example", "--recycle-after", "24h", "--webhook-backlog", "2", "--check-every", "720h")...)
	request(t, in.Client, "PATCH /settings", Object{"time_zone": "Asia/Kathmandu"})
	request(t, in.Client, "PATCH /hosts/allow", Object{"remove": []string{"example.com"}})
	hook := "/webhooks/" + request(t, in.Client, "POST /webhooks", Object{"url": "down.example.org", "events": []string{"link.created"}})
	links := in.CreateMany(t, TinyCapacity, Numbered)
	awaitBacklog(t, in, hook, `"attempts":1`)
	request(t, in.Client, "POST "+hook+"/test", nil)
	in.RunJob(t, "trimming webhooks' backlogs")
	request(t, in.Client, "PATCH "+hook, Object{"disabled": true})
	in.RunJob(t, "scheduling checks")
	in.RunJob(t, "checking destinations")

	in.Patch(t, links[0].Key, Object{"expires_at": k.clock.In(time.Hour)})
	k.clock.Advance(2 * Day)
	Same(t, "the recycled key", in.Create(t, Object{"url": SomeURL + "recycled", "length": 3}).Key, links[0].Key)
	in.Delete(t, links[1].Key)
	request(t, in.Client, "PATCH /links/menu?domain="+SecondDomain, Object{"remove_aliases": []string{"Carte"}})
	in.Patch(t, links[2].Key, Object{"expires_at": k.clock.In(Day)})
	in.RunJob(t, "indexing links for search")
	in.Bulk(t, Object{"filter": Object{"key": links[3].Key}, "action": "purge"}) // after which the index's filters are brought up to date
	in.RunJob(t, "indexing links for search")
}

// useLinks gives every setting a value, in a link and in its history, and changes links in every way.
func (k *keeper) useLinks(t *testing.T, in *Instance, boss *pithtest.Client) {
	seller := in.WithToken(k.token)
	for _, fields := range []Object{
		{"key": "everything", "aliases": []string{"EveryThing-Too"}, "title": "All", "notes": strings.Repeat("long ", 800) + "needle", "team": "Sales",
			"url": SomeURL + strings.Repeat("y", 200), "reuse": false, "password": LinkPassword, "max_clicks": 50, "once_per_visitor": true},
		{"key": "MixedCase", "reuse": false, "confirm": false, "track_conversions": false, "variants": nil},
	} {
		seller.Create(t, With(reusable(), fields))
	}
	seller.Create(t, reusable())
	for _, fields := range []Object{
		{"key": "ruled", "redirect_status": 307, "rules": []Object{
			RuleTo(SomeURL+"all", When("country", "PT", "BR"), When("device", "desktop"), When("system", "linux"), When("browser", "firefox"),
				When("language", "pt-BR"), WhenQuery("ref", "mail"), When("ip", "192.0.2.0/24"), When("time", "2030-01-01T00:00:00Z/2031-01-01T00:00:00Z")),
			RuleTo(SomeURL+"city", When("city", "Köln")),
		}},
		{"key": "jira", "url": SomeURL + "browse/{1}?q={*}", "template": true}, {"key": "besieged", "password": LinkPassword},
		{"key": "once", "max_clicks": 1, "once_per_visitor": true, "variants": []Object{{"name": "x", "url": SomeURL + "x"}, {"name": "y", "url": SomeURL + "y"}}},
		{"key": "ticket", "max_clicks": 1, "confirm": true}, {"key": "early", "starts_at": k.clock.In(Day), "waiting_url": SomeURL + "wait"},
		{"key": "spring", "track_conversions": true, "tags": []string{"shop"}, "utm": Object{"source": "poster", "medium": "print", "campaign": "spring", "term": "shoes", "content": "top"}},
		{"key": "over", "expires_at": k.clock.In(time.Second), "fallback_url": SomeURL + "fallback"}, {"key": "capped"}, {"key": "reported"}, {"key": "dismissed"},
		{"key": "stopped", "fallback_url": SomeURL + "fallback"}, {"key": "stopped-purged"}, {"key": "paused"}, {"key": "spooled"}, {"key": "unswept"},
		{"key": "bulk1", "tags": []string{"bulk"}}, {"key": "bulk2", "tags": []string{"bulk"}}, {"length": 5}, {"alphabet": "readable"},
	} {
		k.clock.Advance(time.Millisecond)
		seller.Create(t, With(Object{"url": SomeURL + fmt.Sprint(fields["key"])}, fields))
	}
	in.WithToken("").Create(t, Object{"url": SomeURL + "anonymous"})
	boss.Create(t, Object{"url": SomeURL + "given", "key": "given", "owner": "ann", "domain": "sharing.example", "title": "In the directory"})
	seller.Patch(t, "everything", Object{"title": "All, edited"})
	seller.Patch(t, "jira", Object{"title": "Issues"})
	seller.Patch(t, "paused", Object{"disabled": true})
	request(t, seller, "POST /links/jira/restore", Object{"version": 1})

	for _, change := range []Object{{"action": "replace", "find": "bulk", "replace": "many"}, {"action": "delete"}, {"action": "restore", "filter": Object{"tag": "bulk", "state": "deleted"}}} {
		seller.Bulk(t, With(Object{"filter": Object{"tag": "bulk"}}, change))
	}
	k.changeID = seller.Bulk(t, Object{"filter": Object{"tag": "bulk"}, "action": "edit", "changes": Object{"url": SomeURL + "mistake"}}).ChangeID
	request(t, seller, "POST /links/apply?set=site", keptSet)
	for _, page := range []string{"imported", "overwritten"} {
		in.Through(seller).Load(t, "key,url\nimported,"+SomeURL+page+"\n", "overwrite=true")
	}
	in.Load(t, keptArchive(), "")
	Same(t, "the sheet", seller.Do(t, http.MethodPost, LinksPath+"/sheet", keptSheet(), "Content-Type", UploadType).Status, http.StatusOK)

	for i, reason := range abuse.Reasons() {
		k.clock.Advance(time.Second)
		in.As("X-Forwarded-For", fmt.Sprint("192.0.2.", i)).Submit(t, "-/report/reported", "reason", string(reason), "details", "Report «"+string(reason)+"»")
	}
	in.Report(t, "dismissed")
	request(t, boss, "POST /links/dismissed/abuse-reports/resolve", Object{"action": "dismiss"})
	for _, disabled := range []bool{true, false, true} {
		boss.Patch(t, "stopped", Object{"disabled": disabled})
	}
	boss.Patch(t, "stopped-purged", Object{"disabled": true})
	boss.Bulk(t, Object{"filter": Object{"key": "stopped-purged"}, "action": "purge"})
	for _, path := range []string{"/export?tag=bulk&format=csv", "/export", "/links/menu/visits?format=csv", "/audit?format=csv"} {
		request(t, boss, "GET "+path, nil)
	}
}

// visit makes a visit with each flag that a visitor can cause, and a sale.
func (k *keeper) visit(t *testing.T, in *Instance) {
	for i, agent := range []string{pithtest.IPhoneSafari, pithtest.AndroidChrome, pithtest.SlackPreview} {
		visitor := in.As("User-Agent", agent, "X-Country", []string{"JP", "BR", "US"}[i], "Accept-Language", "ja", "Referer", "https://t.co/abc")
		for _, path := range []string{"spring?qr", "over", "early", "paused", "capped", "jira/A-1", "mixedcase?utm_source=mail&utm_medium=e&utm_campaign=c&utm_term=t&utm_content=n", "typo"} {
			visitor.Visit(t, path)
		}
		in.AwaitClicks(t)
	}
	in.As("Sec-Purpose", "prefetch").Visit(t, "spring")
	Same(t, "the password", in.Submit(t, "everything", "password", LinkPassword).Status, http.StatusSeeOther)
	k.onceCookie, _, _ = strings.Cut(in.Visit(t, "once").Header.Get("Set-Cookie"), ";")
	k.clickID = Must(url.Parse(in.Visit(t, "spring").Location())).Query().Get("pith_id")
	in.AwaitClicks(t)
	for _, fields := range []Object{keptSale(), {"event": "sign-up"}} {
		request(t, in.WithToken(k.shop), "POST /conversions", With(fields, Object{"click_id": k.clickID}))
	}
}

func keptSale() Object {
	return Object{"event": "purchase", "amount": 1990, "currency": "JPY", "external_id": "order-1"}
}

// shortPaths returns the paths of some keys.
func shortPaths(key string, aliases []string) (paths []string) {
	for _, each := range slices.Concat([]string{key}, aliases) {
		paths = append(paths, (&url.URL{Path: "/" + each}).String())
	}
	return paths
}
