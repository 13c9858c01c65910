package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"pith/internal/testkit/pithtest"
)

// bars are those of a page's chart that have clicks.
func (d document) bars() (bars []string) {
	for n := range d.find("class", "bars")[0].ChildNodes() {
		when, _ := attributeOf(n, "data-when")
		if count, _ := attributeOf(n, "data-count"); count != "0 clicks" {
			bars = append(bars, when+": "+count)
		}
	}
	return bars
}

func TestReportsShowClicksInTheViewersZone(t *testing.T) {
	t.Parallel()
	in := start(t)
	page := "/links/" + in.Create(t, object{"url": someURL, "key": "menu", "tags": []string{"print"}, "variants": []object{
		{"name": "on", "url": someURL + "on", "weight": 1}, {"name": "off", "url": someURL + "off", "weight": 0},
	}}).ID
	in.Create(t, object{"url": someURL, "key": "other"})
	in.clock.set(time.Date(2030, 1, 31, 22, 30, 0, 0, time.UTC))
	in.runJob(t, "replacing the visitors' secret") // or its ticker might do so between two visits
	in.Visit(t, "menu")
	in.clock.advance(time.Hour) // in Berlin it is February now
	in.As("User-Agent", pithtest.IPhoneSafari, "Referer", "https://news.example/today").Visit(t, "menu")
	in.As("User-Agent", pithtest.IPhoneSafari, "Referer", "https://news.example/").Visit(t, "menu")
	in.As("User-Agent", "curl/8").Visit(t, "menu")
	in.Visit(t, "other")
	in.AwaitClicks(t)
	ann, bob := newReader(t, in, "ann", "viewer"), newReader(t, in, "bob", "member")

	for path, want := range map[string][]string{
		page:                                    {"Thu 31 Jan 2030: 1 click", "Fri 1 Feb 2030: 2 clicks"},
		page + "?range=24h":                     {"Thu 31 Jan, 23:00: 1 click", "Fri 1 Feb, 00:00: 2 clicks"},
		page + "?range=all":                     {"Thu 31 Jan 2030: 1 click", "Fri 1 Feb 2030: 2 clicks"},
		page + "?from=2030-01-01&to=2030-01-31": {"Thu 31 Jan 2030: 1 click"},
		"/overview?range=12m":                   {"January 2030: 1 click", "February 2030: 3 clicks"},
		"/overview?range=last_month":            {"Thu 31 Jan 2030: 1 click"},
		"/overview?range=month&tag=print":       {"Fri 1 Feb, 00:00: 2 clicks"},
	} {
		same(t, path, ann.get(path).bars(), want)
	}
	same(t, "the top links", ann.get("/overview").keys(), []string{"menu", "other"})
	same(t, "a member's overview", append(bob.get("/overview").bars(), bob.get("/overview").keys()...), nil)

	report := ann.get(page)
	same(t, "figures", report.texts("class", "figures"), []string{"Clicks3Visitors2Bots1"})
	same(t, "lists", report.texts("class", "top")[:4], []string{
		"Referrers news.example267% Direct133%", "Countries Unknown3100%", "Devices Phone267% Desktop133%", "Browsers Safari267% Chrome133%",
	})
	same(t, "the shares of the variants", report.texts("class", "gauge"), []string{"100%", "0%"})

	for query, field := range map[string]string{"from=2030-01-20&to=2030-01-19": "to", "from=2031-01-01&to=2031-01-02": "from", "from=2030-01-20": "to", "from=0001-01-01&to=2030-01-01": "from"} {
		ann.ask(http.MethodGet, page+"?"+query, "", http.StatusUnprocessableEntity).expectFault(t, field, "")
	}

	poll, _ := attributeOf(report.find("id", "live")[0], "hx-get")
	poll = strings.TrimPrefix(poll, "/-")
	ann.ask(http.MethodGet, poll, "", http.StatusNoContent)
	in.As("User-Agent", pithtest.AndroidChrome).Visit(t, "menu?qr")
	in.AwaitClicks(t)
	same(t, "the new click", ann.get(poll).texts("class", "new"), []string{"1 Feb, 00:30:00Unknown Chrome · AndroidQR code"})
}

func TestDashboardsQRCodeIsTheAPIs(t *testing.T) {
	t.Parallel()
	in := start(t)
	page := "/links/" + in.Create(t, object{"url": someURL, "key": "café/menu"}).ID
	ann := newReader(t, in, "ann", "viewer")
	for _, format := range []string{"png", "svg"} {
		got, want := ann.get(page+"/qr?format="+format), in.Do(t, http.MethodGet, pithtest.LinkPath("café/menu")+"/qr?size=1024&format="+format, nil)
		same(t, "image", got.Body, want.Body)
		same(t, "name", got.Header.Get("Content-Disposition"), "attachment; filename*=utf-8''caf%C3%A9-menu-qr."+format)
	}
}

func TestHostileTextStaysTextInTheDashboard(t *testing.T) {
	t.Parallel()
	hostile := func(name string) string { return `"'></title></textarea><hostile hostile=` + name + `>{{.}}` }
	in := start(t)
	page := "/links/" + in.Create(t, object{
		"url": "mailto:" + hostile("url"), "key": "menu", "title": hostile("title"), "notes": hostile("notes"), "tags": []string{hostile("tag")}, "external_id": hostile("id"),
		"variants": []object{{"name": hostile("arm"), "url": someURL, "weight": 1}},
		"rules":    []object{{"url": someURL, "when": []object{{"type": "query", "name": hostile("name"), "values": []string{hostile("value")}}}}},
	}).ID
	in.As("Referer", hostile("referrer"), "User-Agent", hostile("bot")).Visit(t, "menu")
	in.As("Referer", "https://<hostile>.example/", "User-Agent", pithtest.WindowsChrome+hostile("agent"), "Accept-Language", hostile("language")).Visit(t, "menu")
	in.Visit(t, "menu")
	in.Visit(t, url.PathEscape("<hostile hostile>"))
	in.AwaitClicks(t)
	ann := newReader(t, in, "ann", "admin")
	typed := url.QueryEscape(hostile("typed"))

	check := func(what string, d document, names ...string) {
		t.Helper()
		var shown strings.Builder
		for n := range d.root.Descendants() {
			if _, has := attributeOf(n, "hostile"); has || n.Type == html.ElementNode && n.Data == "hostile" {
				t.Errorf("%s has the element %s %v", what, n.Data, n.Attr)
			}
			fmt.Fprintln(&shown, n.Data, n.Attr)
		}
		for _, name := range names {
			if !strings.Contains(shown.String(), hostile(name)) {
				t.Errorf("%s does not show the %s as it is", what, name)
			}
		}
	}
	for path, names := range map[string][]string{
		"/?title=" + typed + "&url=" + typed: {"title", "tag", "typed"}, "/links": {"title", "tag"}, "/links?q=" + typed + "&tag=" + typed: {"typed"},
		page: {"title", "tag", "arm", "referrer", "bot", "agent"}, page + "/live": {"referrer", "bot", "agent"},
		page + "/edit": {"title", "notes", "tag", "id", "arm", "name", "value"}, page + "/history": {"title", "notes", "id", "arm", "name"},
		"/overview": {"title"}, "/overview?tag=" + url.QueryEscape(hostile("tag")): {"tag", "title"},
	} {
		check(path, ann.get(path), names...)
	}
	check("a failed line", ann.post("/links", url.Values{"url": {someURL + "\n" + hostile("line")}}, http.StatusOK), "line")
}
