package dashboard_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestHomeMakesLinks(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "member")
	blank := ann.Get("/").Form("shorten")

	t.Run("with every option", func(t *testing.T) {
		made := ann.Post("/links", FilledIn(blank,
			"url", " example.com/a%2Fb?utm_source=old&x=1#top\r\n", "key", "menu", "title", "Menu", "tags", "print, summer", "max_clicks", "5",
			"expires_at", "2030-07-01T12:00", "password", "secret", "utm_source", "news & views", "utm_medium", "email"), http.StatusOK)
		l := in.Get(t, "menu")
		Same(t, "destination", l.URL, "https://example.com/a%2Fb?x=1&utm_source=news+%26+views&utm_medium=email#top")
		Same(t, "fields", fmt.Sprintln(l.Owner, l.Title, l.Tags, *l.MaxClicks, l.HasPassword), "ann Menu [print summer] 5 true\n")
		Same(t, "expiry", l.ExpiresAt.UTC(), time.Date(2030, 7, 1, 10, 0, 0, 0, time.UTC))
		Same(t, "buttons that copy it", len(made.Find("data-copy", l.ShortURL)), 2)
		Same(t, "the form afterwards", made.Form("shorten"), blank)
	})
	t.Run("from many lines, keeping those that fail", func(t *testing.T) {
		made := ann.Post("/links", FilledIn(blank, "url", "example.com/1\r\n\r\njavascript:alert(1)\r\ntel:+15550100", "tags", "many", "utm_term", "x"), http.StatusOK)
		var urls []string
		for _, l := range in.List(t, "tag=many&sort=created_at") {
			urls = append(urls, l.URL)
		}
		Same(t, "destinations", urls, []string{"https://example.com/1?utm_term=x", "tel:+15550100"})
		Same(t, "what is left in the form", made.Form("shorten").Get("url"), "javascript:alert(1)")
		Same(t, "problems", len(made.Find("class", "problem")), 1)
	})
	t.Run("or says what is wrong beside the field", func(t *testing.T) {
		for _, c := range []struct {
			field, value, lines, says string
			status                    int
		}{
			{"url", " \r\n", "", "Paste the URL", 422}, {"url", "javascript:alert(1)", "", "javascript", 422},
			{"url", strings.Repeat("example.com\n", 1001), "", "at most 1,000 lines", 422},
			{"key", "menu", SomeURL, "taken", 409}, {"key", "free", "a.example\nb.example", "one link only", 422},
			{"tags", strings.Repeat("x", 65), "a.example\nb.example", "64 characters", 422},
			{"max_clicks", "0", SomeURL, "whole number", 422}, {"expires_at", "tomorrow", SomeURL, "a date and a time", 422},
		} {
			refused := ann.Post("/links", FilledIn(blank, "url", c.lines, "title", "Kept", c.field, c.value), c.status)
			refused.ExpectFault(t, c.field, c.says)
			Same(t, "the title afterwards", refused.Form("shorten").Get("title"), "Kept")
		}
	})
	t.Run("but not from the bookmarklet's address alone", func(t *testing.T) {
		form := ann.Get("/?url=https%3A%2F%2Fexample.com%2Fread&title=Read&tags=planted").Form("shorten")
		Same(t, "form", form, FilledIn(blank, "url", "https://example.com/read", "title", "Read"))
	})
	Same(t, "links in all", len(in.List(t, "")), 3)
}

func TestLinksPageFindsAndPages(t *testing.T) {
	t.Parallel()
	in, _ := StartWithDomain(t)
	ann, bob := NewReader(t, in, "ann", "admin"), NewReader(t, in, "bob", "member")
	domain := pithtest.Call[struct{ Domains []api.Domain }](t, in.Client, http.MethodGet, api.Prefix+"/domains", nil).Domains[1].Name
	var fillers []Object
	for i := range 65 {
		fillers = append(fillers, Object{"url": SomeURL, "key": fmt.Sprint("k", i), "tags": []string{"filler"}})
	}
	in.Batch(t, fillers)
	in.Batch(t, []Object{
		{"url": SomeURL, "key": "titled", "title": "Größe 100%"}, {"url": SomeURL, "key": "bobs", "owner": "bob", "tags": []string{"a&b"}},
		{"url": SomeURL, "key": "off", "disabled": true}, {"url": SomeURL, "key": "abroad", "domain": domain}, {"url": SomeURL, "key": "gone"},
	})
	in.Delete(t, "gone")
	in.Visit(t, "k7")
	in.AwaitClicks(t)

	for query, want := range map[string][]string{
		"q=GRÖßE+100%25": {"titled"}, "tag=a%26b": {"bobs"}, "owner=bob": {"bobs"}, "state=disabled": {"off"}, "state=deleted": {"gone"},
		"domain=" + domain: {"abroad"}, "q=titled&state=disabled": nil,
	} {
		Same(t, query, ann.Get("/links?"+query).Keys(), want)
	}
	ranked := ann.Get("/links?sort=-clicks")
	Same(t, "the most clicked", []string{ranked.Keys()[0], ranked.Texts("class", "count")[0]}, []string{"k7", "1 click"})
	Same(t, "rows with a chart", strings.Count(string(ranked.Body), "<polyline"), 1)
	Same(t, "a member's links", bob.Get("/links").Keys(), []string{"bobs"})
	ann.Ask(http.MethodGet, "/links?state=odd", "", http.StatusUnprocessableEntity).ExpectFault(t, "state", "must be")

	var paged []string
	for address := "/links?tag=filler&sort=created_at"; address != ""; {
		rows := ann.Ask(http.MethodGet, address, "", http.StatusOK, "HX-Request", "true")
		paged, address = append(paged, rows.Keys()...), ""
		for _, more := range rows.Find("class", "more") {
			address, _ = AttributeOf(more.FirstChild, "href")
			_, address, _ = strings.Cut(address, "/-")
		}
	}
	Same(t, "all pages", paged, KeysOf(in.List(t, "tag=filler&sort=created_at")))
}

func TestLinksPageChangesOnlyWhatIsSelected(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "member")
	id := map[string]string{"others": in.Create(t, Object{"url": SomeURL, "key": "others", "tags": []string{"old"}}).ID}
	for key, tag := range map[string]string{"a": "old", "b": "old", "c": "new"} {
		id[key] = in.Create(t, Object{"url": SomeURL, "key": key, "owner": "ann", "tags": []string{tag}}).ID
	}
	matching := func(query string) []string { return slices.Sorted(slices.Values(KeysOf(in.List(t, query)))) }

	ann.Post("/links/bulk", url.Values{"confirm": {"delete"}}, http.StatusUnprocessableEntity)
	ann.Post("/links/bulk", url.Values{"confirm": {"delete"}, "id": {"x"}}, http.StatusBadRequest)
	ann.Post("/links/bulk", url.Values{"confirm": {"purge"}, "id": {id["a"]}}, http.StatusBadRequest)
	ann.Post("/links/bulk", url.Values{"confirm": {"tag"}, "id": {id["a"]}}, http.StatusUnprocessableEntity)
	Same(t, "after refusals", matching("state=active"), []string{"a", "b", "c", "others"})

	ann.Post("/links/bulk", url.Values{"confirm": {"tag"}, "tags": {"x, y"}, "id": {id["a"], id["c"], id["others"]}}, http.StatusSeeOther)
	ann.Post("/links/bulk", url.Values{"confirm": {"untag"}, "tags": {"y"}, "id": {id["c"]}}, http.StatusSeeOther)
	Same(t, "tagged", [][]string{matching("tag=x"), matching("tag=y")}, [][]string{{"a", "c"}, {"a"}})

	back := ann.Post("/links/bulk", FilledIn(ann.Get("/links?tag=old").Form("bulk"), "confirm", "disable", "all", "on"), http.StatusSeeOther)
	Same(t, "disabled", matching("state=disabled"), []string{"a", "b"})
	Same(t, "the way back", back.Location(), "/-/links?tag=old")
	ann.Post("/links/bulk", url.Values{"confirm": {"enable"}, "id": {id["a"]}}, http.StatusSeeOther)
	ann.Post("/links/bulk", url.Values{"confirm": {"delete"}, "id": {id["c"]}}, http.StatusSeeOther)
	Same(t, "active", matching("state=active"), []string{"a", "others"})
	Same(t, "deleted", matching("state=deleted"), []string{"c"})
}

func TestViewerIsOfferedNoChange(t *testing.T) {
	t.Parallel()
	in := Start(t)
	page := "/links/" + in.Create(t, Object{"url": SomeURL, "key": "menu"}).ID
	in.Patch(t, "menu", Object{"title": "Menu"})
	viewer, admin := NewReader(t, in, "vera", "viewer"), NewReader(t, in, "ann", "admin")
	for path, offer := range map[string]string{"/": `id="shorten"`, "/links": `type="checkbox"`, page: `/edit"`, page + "/history": `/restore"`} {
		shown := viewer.Get(path)
		Same(t, path+" lists", shown.Keys(), []string{"menu"})
		Same(t, path+" offers "+offer+" to an admin and a viewer",
			[]bool{strings.Contains(string(admin.Get(path).Body), offer), strings.Contains(string(shown.Body), offer)}, []bool{true, false})
	}
}
