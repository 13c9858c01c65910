package transfer_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/release"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// recorder asks a server, and keeps its answers.
type recorder struct {
	release.Recording
	t  *testing.T
	in *Instance
}

// ask expects the question's status, if it has one. If members are named, it keeps only those of the body.
func (r *recorder) ask(question release.Answer, members ...string) {
	r.t.Helper()
	answer := question.Ask(r.t, r.in)
	if question.Status != 0 && answer.Status != question.Status {
		r.t.Errorf("%s %s: got %d %.300s, want %d", question.Method, question.Path, answer.Status, answer.Body, question.Status)
	} else if len(members) > 0 {
		body := Decode[map[string]json.RawMessage](r.t, answer.Body)
		maps.DeleteFunc(body, func(name string, _ json.RawMessage) bool { return !slices.Contains(members, name) })
		Same(r.t, "the members of "+string(answer.Body), len(body), len(members))
		answer.Body = Must(json.Marshal(body))
	}
	if answer.Status >= http.StatusBadRequest {
		answer.Body = nil // an error's words may change
	}
	r.Answers = append(r.Answers, answer)
}

func (r *recorder) read(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		r.ask(release.Answer{Path: api.Prefix + path, Status: http.StatusOK})
	}
}

// notExported marks the answers that asking records.
func (r *recorder) notExported(asking func()) {
	first := len(r.Answers)
	asking()
	for i := range r.Answers[first:] {
		r.Answers[first+i].NotExported = true
	}
}

// post returns a request to the API. A body that is not text is sent as JSON.
func post(status int, token, path string, body any, headers ...string) release.Answer {
	text, isText := body.(string)
	if !isText {
		text = string(Must(json.Marshal(body)))
	}
	return release.Answer{Method: http.MethodPost, Path: api.Prefix + path, Send: text, Status: status, Headers: append(headers, "Authorization", "Bearer "+token)}
}

// record reads everything first, since visits and changes come after. It asks only the API and as a visitor, whose
// answers are promised to stay.
func (k *keeper) record(t *testing.T) release.Recording {
	r := &recorder{t: t, Recording: release.Recording{At: k.clock.Now(), Flags: BehindProxy(), Secrets: k.secrets}}
	r.in = r.Serve(t, k.db)
	links := r.in.Everything(t)
	r.recordLists(links)
	r.recordReports()
	k.recordVisits(r, links)
	k.recordRepeats(r)
	return r.Recording
}

func (r *recorder) recordLists(links []api.Link) {
	r.read("/links?state=any&limit=1000", "/users", "/teams", "/domains", "/domains/sho.rt/qr-style", "/domains/"+SecondDomain+"/qr-style", "/tokens", "/shares",
		"/hosts/block", "/hosts/allow", "/keyspace", "/settings", "/tags", "/abuse-reports", "/links/reported/abuse-reports", "/directory?domain=sharing.example", "/changes")
	for query := range strings.FieldsSeq(`sort=-clicks sort=key q=menu q=%E8%8F%9C q=edited q=needle q=haystack q=handed q=unswept q=everything-too tag=z tag=set:site owner=seller
		team=Sales domain=other.example external_id=x-1 state=scheduled state=expired state=used_up state=disabled state=deleted health=broken health=ok blocked=true clicked=false`) {
		r.read("/links?limit=3&count=true&" + query)
	}
	for _, l := range links {
		if r.read("/links/id:" + l.ID + "/history"); slices.Contains(l.Tags, "checked") {
			r.read("/links/id:" + l.ID + "/check")
		}
	}
	for _, change := range RecentChanges(r.t, r.in.Client) {
		r.read("/changes/" + change.ID + "/links")
	}
	r.notExported(func() {
		r.read("/webhooks", "/users/seller/sessions", "/checks/summary", "/audit?limit=1000&to="+r.At.Add(-time.Second).Format(time.RFC3339))
		for _, w := range r.in.Webhooks(r.t) {
			r.read("/webhooks/" + w.ID + "/deliveries?limit=1000")
		}
	})
}

func (r *recorder) recordReports() {
	for _, period := range []string{
		"from=2028-01-01&to=2030-01-31&interval=month", "from=2030-01-15&to=2030-01-18&tz=Asia/Kathmandu", "from=2030-01-17&to=2030-01-17&interval=hour",
		"from=2029-03-01T12:00:00Z&to=2029-03-01T12:15:00Z", "from=2029-03-10&to=2029-03-10", "from=2029-03-20T12:15:00Z&to=2029-03-20T14:30:00Z&interval=hour",
	} {
		span, _, _ := strings.Cut(period, "&interval")
		r.read("/stats?"+period, "/stats/links?"+span, "/stats?tag=shop&"+period, "/stats?source=qr&"+period, "/stats?domain="+SecondDomain+"&"+period, "/links/spring/stats?"+period)
	}
	const always = "from=2028-01-01&to=2030-01-31"
	r.read("/stats/referrers?"+always, "/links/menu/stats?interval=month&"+always, "/links/old/stats?interval=month&"+always, "/links/merged/stats?interval=month&"+always,
		"/links/merged/stats?browser=Chrome&interval=month&"+always, "/links/split/stats?interval=month&"+always, "/stats?referrer=r259.example&interval=month&"+always,
		"/visits?limit=1000&from=2029-04-01&to=2030-01-31", "/visits?limit=12&from=2028-01-01&to=2029-03-31", "/links/spring/visits?limit=1000&"+always)
}

func (k *keeper) recordVisits(r *recorder, links []api.Link) {
	visit := func(status int, host, path string, headers ...string) {
		r.t.Helper()
		r.ask(release.Answer{Host: host, Path: path, Headers: headers, Status: status})
	}
	submit := func(status int, path, name, value string) {
		r.t.Helper()
		r.ask(release.Answer{Host: "sho.rt", Method: http.MethodPost, Path: path, Send: url.Values{name: {value}}.Encode(), Status: status})
	}
	visit(http.StatusFound, "sho.rt", "/once", "Cookie", k.onceCookie, "User-Agent", pithtest.AndroidChrome)
	visit(http.StatusGone, "sho.rt", "/once", "User-Agent", pithtest.IPhoneSafari)
	submit(http.StatusSeeOther, "/everything", "password", LinkPassword)
	r.notExported(func() {
		visit(http.StatusFound, "sho.rt", "/once") // known only by the day's secret
		submit(http.StatusSeeOther, "/ticket", "pith_nonce", keptNonce)
		submit(http.StatusTooManyRequests, "/besieged", "password", LinkPassword)
	})
	submit(http.StatusGone, "/ticket", "pith_nonce", "other")
	visit(http.StatusTemporaryRedirect, "sho.rt", "/ruled?ref=mail", "User-Agent", pithtest.LinuxFirefox, "X-Country", "BR", "Accept-Language", "pt-BR", "X-Forwarded-For", "192.0.2.7")
	for _, path := range []string{"/.well-known/apple-app-site-association", "/.well-known/assetlinks.json"} {
		visit(http.StatusOK, "sharing.example", path)
	}
	for _, l := range links {
		for _, path := range shortPaths(l.Key, l.Aliases) {
			if l.Key != "once" && l.Key != "spooled" {
				visit(0, l.Domain, path, "User-Agent", pithtest.LinuxFirefox)
			}
		}
	}
	for path := range strings.FieldsSeq("/ /unknown /Carte /purged /unswept /stopped-purged /lea-dropped /docs/a/b /deleted/a /MENU?x=1 /mixedcase /jira/A-1/b /limited /capped /split") {
		for _, host := range []string{"sho.rt", "old.example", SecondDomain, "sharing.example"} {
			visit(0, host, path, "User-Agent", pithtest.IPhoneSafari)
		}
	}
}

// recordRepeats sends requests whose outcome rests on stored hashes, counters and histories.
func (k *keeper) recordRepeats(r *recorder) {
	const ok, created = http.StatusOK, http.StatusCreated
	r.ask(release.Answer{Path: api.Prefix + "/me", Headers: []string{"Authorization", "Bearer " + k.boss}, Status: ok})
	r.ask(post(ok, k.token, "/links", reusable()), "id", "key")
	r.ask(post(ok, pithtest.Token, "/links", Object{"url": SomeURL + "second", "reuse": true}), "id", "key")
	r.ask(post(ok, pithtest.Token, "/links", Object{"url": SomeURL + "<nil", "strategy": "hash"}), "id", "key")
	r.ask(post(created, pithtest.Token, "/links", Object{"url": SomeURL + "next", "strategy": "counter"}), "key")
	r.ask(post(ok, k.token, "/links/apply?set=site", keptSet), "unchanged")
	r.ask(post(ok, k.token, "/links/sheet?output=jsonl", keptSheet(), "Content-Type", UploadType), "short_url")
	for _, file := range []string{"url,clicks\nhttps://example.com/keyless,7\n", keptArchive()} {
		r.ask(post(ok, pithtest.Token, "/import", file), "added", "unchanged")
	}
	r.ask(post(ok, k.shop, "/conversions", With(keptSale(), Object{"click_id": k.clickID})), "duplicate")
	r.ask(post(created, k.shop, "/conversions", Object{"click_id": k.clickID, "event": "later"}), "click_found")
	r.ask(post(ok, k.token, "/changes/"+k.changeID+"/undo", ""), "changed")
	r.ask(post(ok, k.token, "/links/everything/restore", Object{"version": 1}), "title", "has_password", "rules")
	r.ask(release.Answer{Path: LinksPath + "/bulk2", Status: ok}, "url")
	r.ask(post(http.StatusForbidden, k.token, "/links/stopped/restore", Object{"version": 1}))
	r.ask(post(http.StatusConflict, k.token, "/links", Object{"url": SomeURL, "key": "stopped-purged"}))
	r.notExported(func() {
		r.ask(post(created, pithtest.Token, "/links", Object{"url": SomeURL + "idempotent", "title": "Sent twice"}, "Idempotency-Key", "kept"), "id", "key")
	})
}
