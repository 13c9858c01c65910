package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestHomeMakesLinks(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "member")
	blank := ann.get("/").form("shorten")

	t.Run("with every option", func(t *testing.T) {
		made := ann.post("/links", filledIn(blank,
			"url", " example.com/a%2Fb?utm_source=old&x=1#top\r\n", "key", "menu", "title", "Menu", "tags", "print, summer", "max_clicks", "5",
			"expires_at", "2030-07-01T12:00", "password", "secret", "utm_source", "news & views", "utm_medium", "email"), http.StatusOK)
		l := in.Get(t, "menu")
		same(t, "destination", l.URL, "https://example.com/a%2Fb?x=1&utm_source=news+%26+views&utm_medium=email#top")
		same(t, "fields", fmt.Sprintln(l.Owner, l.Title, l.Tags, *l.MaxClicks, l.HasPassword), "ann Menu [print summer] 5 true\n")
		same(t, "expiry", l.ExpiresAt.UTC(), time.Date(2030, 7, 1, 10, 0, 0, 0, time.UTC))
		same(t, "buttons that copy it", len(made.find("data-copy", l.ShortURL)), 2)
		same(t, "the form afterwards", made.form("shorten"), blank)
	})
	t.Run("from many lines, keeping those that fail", func(t *testing.T) {
		made := ann.post("/links", filledIn(blank, "url", "example.com/1\r\n\r\njavascript:alert(1)\r\ntel:+15550100", "tags", "many", "utm_term", "x"), http.StatusOK)
		var urls []string
		for _, l := range in.List(t, "tag=many&sort=created_at") {
			urls = append(urls, l.URL)
		}
		same(t, "destinations", urls, []string{"https://example.com/1?utm_term=x", "tel:+15550100"})
		same(t, "what is left in the form", made.form("shorten").Get("url"), "javascript:alert(1)")
		same(t, "problems", len(made.find("class", "problem")), 1)
	})
	t.Run("or says what is wrong beside the field", func(t *testing.T) {
		for _, c := range []struct {
			field, value, lines, says string
			status                    int
		}{
			{"url", " \r\n", "", "Paste the URL", 422}, {"url", "javascript:alert(1)", "", "javascript", 422},
			{"url", strings.Repeat("example.com\n", 1001), "", "at most 1,000 lines", 422},
			{"key", "menu", someURL, "taken", 409}, {"key", "free", "a.example\nb.example", "one link only", 422},
			{"tags", strings.Repeat("x", 65), "a.example\nb.example", "64 characters", 422},
			{"max_clicks", "0", someURL, "whole number", 422}, {"expires_at", "tomorrow", someURL, "a date and a time", 422},
		} {
			refused := ann.post("/links", filledIn(blank, "url", c.lines, "title", "Kept", c.field, c.value), c.status)
			refused.expectFault(t, c.field, c.says)
			same(t, "the title afterwards", refused.form("shorten").Get("title"), "Kept")
		}
	})
	t.Run("but not from the bookmarklet's address alone", func(t *testing.T) {
		form := ann.get("/?url=https%3A%2F%2Fexample.com%2Fread&title=Read&tags=planted").form("shorten")
		same(t, "form", form, filledIn(blank, "url", "https://example.com/read", "title", "Read"))
	})
	same(t, "links in all", len(in.List(t, "")), 3)
}

func TestLinksPageFindsAndPages(t *testing.T) {
	t.Parallel()
	in, _ := startWithDomain(t)
	ann, bob := newReader(t, in, "ann", "admin"), newReader(t, in, "bob", "member")
	domain := pithtest.Call[struct{ Domains []api.Domain }](t, in.Client, http.MethodGet, api.Prefix+"/domains", nil).Domains[1].Name
	var fillers []object
	for i := range 65 {
		fillers = append(fillers, object{"url": someURL, "key": fmt.Sprint("k", i), "tags": []string{"filler"}})
	}
	in.Batch(t, fillers)
	in.Batch(t, []object{
		{"url": someURL, "key": "titled", "title": "Größe 100%"}, {"url": someURL, "key": "bobs", "owner": "bob", "tags": []string{"a&b"}},
		{"url": someURL, "key": "off", "disabled": true}, {"url": someURL, "key": "abroad", "domain": domain}, {"url": someURL, "key": "gone"},
	})
	in.Delete(t, "gone")
	in.Visit(t, "k7")
	in.AwaitClicks(t)

	for query, want := range map[string][]string{
		"q=GRÖßE+100%25": {"titled"}, "tag=a%26b": {"bobs"}, "owner=bob": {"bobs"}, "state=disabled": {"off"}, "state=deleted": {"gone"},
		"domain=" + domain: {"abroad"}, "q=titled&state=disabled": nil,
	} {
		same(t, query, ann.get("/links?"+query).keys(), want)
	}
	ranked := ann.get("/links?sort=-clicks")
	same(t, "the most clicked", []string{ranked.keys()[0], ranked.texts("class", "count")[0]}, []string{"k7", "1 click"})
	same(t, "rows with a chart", strings.Count(string(ranked.Body), "<polyline"), 1)
	same(t, "a member's links", bob.get("/links").keys(), []string{"bobs"})
	ann.ask(http.MethodGet, "/links?state=odd", "", http.StatusUnprocessableEntity).expectFault(t, "state", "must be")

	var paged []string
	for address := "/links?tag=filler&sort=created_at"; address != ""; {
		rows := ann.ask(http.MethodGet, address, "", http.StatusOK, "HX-Request", "true")
		paged, address = append(paged, rows.keys()...), ""
		for _, more := range rows.find("class", "more") {
			address, _ = attributeOf(more.FirstChild, "href")
			_, address, _ = strings.Cut(address, "/-")
		}
	}
	same(t, "all pages", paged, keysOf(in.List(t, "tag=filler&sort=created_at")))
}

func TestLinksPageChangesOnlyWhatIsSelected(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "member")
	id := map[string]string{"others": in.Create(t, object{"url": someURL, "key": "others", "tags": []string{"old"}}).ID}
	for key, tag := range map[string]string{"a": "old", "b": "old", "c": "new"} {
		id[key] = in.Create(t, object{"url": someURL, "key": key, "owner": "ann", "tags": []string{tag}}).ID
	}
	matching := func(query string) []string { return slices.Sorted(slices.Values(keysOf(in.List(t, query)))) }

	ann.post("/links/bulk", url.Values{"confirm": {"delete"}}, http.StatusUnprocessableEntity)
	ann.post("/links/bulk", url.Values{"confirm": {"delete"}, "id": {"x"}}, http.StatusBadRequest)
	ann.post("/links/bulk", url.Values{"confirm": {"purge"}, "id": {id["a"]}}, http.StatusBadRequest)
	ann.post("/links/bulk", url.Values{"confirm": {"tag"}, "id": {id["a"]}}, http.StatusUnprocessableEntity)
	same(t, "after refusals", matching("state=active"), []string{"a", "b", "c", "others"})

	ann.post("/links/bulk", url.Values{"confirm": {"tag"}, "tags": {"x, y"}, "id": {id["a"], id["c"], id["others"]}}, http.StatusSeeOther)
	ann.post("/links/bulk", url.Values{"confirm": {"untag"}, "tags": {"y"}, "id": {id["c"]}}, http.StatusSeeOther)
	same(t, "tagged", [][]string{matching("tag=x"), matching("tag=y")}, [][]string{{"a", "c"}, {"a"}})

	back := ann.post("/links/bulk", filledIn(ann.get("/links?tag=old").form("bulk"), "confirm", "disable", "all", "on"), http.StatusSeeOther)
	same(t, "disabled", matching("state=disabled"), []string{"a", "b"})
	same(t, "the way back", back.Location(), "/-/links?tag=old")
	ann.post("/links/bulk", url.Values{"confirm": {"enable"}, "id": {id["a"]}}, http.StatusSeeOther)
	ann.post("/links/bulk", url.Values{"confirm": {"delete"}, "id": {id["c"]}}, http.StatusSeeOther)
	same(t, "active", matching("state=active"), []string{"a", "others"})
	same(t, "deleted", matching("state=deleted"), []string{"c"})
}

func TestViewerIsOfferedNoChange(t *testing.T) {
	t.Parallel()
	in := start(t)
	page := "/links/" + in.Create(t, object{"url": someURL, "key": "menu"}).ID
	in.Patch(t, "menu", object{"title": "Menu"})
	viewer, admin := newReader(t, in, "vera", "viewer"), newReader(t, in, "ann", "admin")
	for path, offer := range map[string]string{"/": `id="shorten"`, "/links": `type="checkbox"`, page: `/edit"`, page + "/history": `/restore"`} {
		shown := viewer.get(path)
		same(t, path+" lists", shown.keys(), []string{"menu"})
		same(t, path+" offers "+offer+" to an admin and a viewer",
			[]bool{strings.Contains(string(admin.get(path).Body), offer), strings.Contains(string(shown.Body), offer)}, []bool{true, false})
	}
}
