package dashboard_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "pith/internal/testkit/servertest"
)

func TestEditorKeepsWhatItWasNotAskedToChange(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "member")
	want := in.Create(t, Object{
		"url": "https://example.com/a%2Fb?q=%22", "key": "menu", "owner": "ann", "title": " padded ", "notes": "\none\r\ntwo\n", "tags": []string{"a, b", `"c"`},
		"aliases": []string{"carte"}, "expires_at": "2030-10-27T00:30:59.5Z", "password": "secret", "max_clicks": 9, "forward_query": true, "redirect_status": 307,
		"variants": []Object{{"name": "a", "url": SomeURL, "weight": 0}, {"name": "b", "url": SomeURL, "weight": 1}},
		"rules": []Object{{"url": SomeURL, "when": []Object{
			{"type": "city", "values": []string{"London, GB"}}, {"type": "query", "name": "a", "values": []string{"", " b"}}, {"type": "query", "name": "c"},
		}}},
	})
	edit := "/links/" + want.ID + "/edit"
	ann.Post(edit, ann.Get(edit).Form("editor"), http.StatusSeeOther)
	Same(t, "after saving it untouched", in.Get(t, "menu"), want)

	ann.Post(edit, FilledIn(ann.Get(edit).Form("editor"), "rules[0].url", "example.org"), http.StatusSeeOther)
	got := in.Get(t, "menu")
	want.Rules[0].URL = "https://example.org/"
	Same(t, "after changing a rule's destination", got, want)
}

func TestEditorSetsEveryControlAndHistoryRestores(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.AddTeam(t, "Print")
	ann := NewReader(t, in, "ann", "admin")
	page := "/links/" + in.Create(t, Object{"url": SomeURL, "key": "menu"}).ID
	form := ann.Get(page + "/edit").Form("editor")
	for _, step := range []string{"add-rule", "add-rule", "add-condition&i=1", "add-condition&i=1", "remove-condition&i=1&j=2", "raise-rule&i=1", "remove-rule&i=1", "add-variant", "add-variant", "remove-variant&i=1"} {
		drafted := ann.Post(page+"/draft?step="+step, form, http.StatusOK).Form("routing")
		for name := range form {
			if strings.Contains(name, "[") {
				delete(form, name)
			}
		}
		for name := range drafted {
			form[name] = drafted[name]
		}
	}
	ann.Post(page+"/draft?step=remove-rule&i=7", form, http.StatusBadRequest)
	form = FilledIn(form,
		"url", "example.com/new", "key", "carte", "aliases", "m", "title", "Menu", "tags", "x, y", "notes", "a\r\nb", "owner", "ann", "team", "Print", "external_id", "7",
		"starts_at", "2030-02-01T09:00", "expires_at", "2030-08-01T09:00", "max_clicks", "3", "password", "secret", "fallback_url", "example.com/over", "disabled", "on",
		"redirect_status", "308", "forward_query", "on", "forward_path", "on", "variants[0].url", "example.com/new", "variants[1].url", "example.com/b", "variants[1].weight", "10",
		"rules[0].url", "example.de", "rules[0].when[0].values", "de, at", "rules[0].when[1].type", "query", "rules[0].when[1].name", "ref")

	for _, c := range [][3]string{
		{"url", "", "Destination"}, {"key", "api", "reserved"}, {"aliases", "api", "reserved"}, {"starts_at", "2031-01-01T00:00", "before the expiry"}, {"fallback_url", "data:,", "data"},
		{"rules[0].when[0].values", "Germany", "ISO country code"}, {"rules[0].when[1].name", "", "parameter"}, {"rules[0].url", "", "Destination"},
		{"variants[1].weight", "half", "whole number"}, {"variants[1].name", "A", "another variant"},
	} {
		sent := FilledIn(form, c[0], c[1])
		refused := ann.Post(page+"/edit", sent, http.StatusUnprocessableEntity)
		refused.ExpectFault(t, c[0], c[2])
		Same(t, "the form afterwards", refused.Form("editor"), FilledIn(sent, "password", ""))
	}

	ann.Post(page+"/edit", form, http.StatusSeeOther)
	l := in.Get(t, "menu")
	Same(t, "names", fmt.Sprintln(l.URL, l.Key, l.Aliases, l.Title, l.Tags, l.Notes, l.Owner, *l.Team, l.ExternalID), "https://example.com/new carte [m menu] Menu [x y] a\nb ann Print 7\n")
	Same(t, "times", []time.Time{l.StartsAt.UTC(), l.ExpiresAt.UTC()}, []time.Time{time.Date(2030, 2, 1, 8, 0, 0, 0, time.UTC), time.Date(2030, 8, 1, 7, 0, 0, 0, time.UTC)})
	Same(t, "controls", fmt.Sprintln(*l.MaxClicks, l.HasPassword, *l.FallbackURL, l.Disabled, l.RedirectStatus, l.ForwardQuery, l.ForwardPath), "3 true https://example.com/over true 308 true true\n")
	Same(t, "the rules and variants as the editor shows them", ann.Get(page+"/edit").Form("routing"), FilledIn(nil,
		"rules[0].url", "https://example.de/", "rules[0].when[0].type", "country", "rules[0].when[0].name", "", "rules[0].when[0].values", "DE, AT",
		"rules[0].when[1].type", "query", "rules[0].when[1].name", "ref", "rules[0].when[1].values", "",
		"variants[0].name", "A", "variants[0].url", "https://example.com/new", "variants[0].weight", "50", "variants[1].name", "C", "variants[1].url", "https://example.com/b", "variants[1].weight", "10"))

	ann.Post(page+"/edit", FilledIn(ann.Get(page+"/edit").Form("editor"), "no_password", "on"), http.StatusSeeOther)
	Same(t, "has a password", in.Get(t, "menu").HasPassword, false)
	ann.Post(page+"/delete", nil, http.StatusSeeOther)
	in.ExpectStatus(t, "menu", http.StatusGone)

	history := ann.Get(page + "/history")
	if body := string(history.Body); strings.Contains(body, "argon2") || !strings.Contains(body, "<del>https://example.com/</del><ins>https://example.com/new</ins>") {
		t.Errorf("the history shows %q", history.Texts("class", "events"))
	}
	offers := history.Find("name", "version")
	first, _ := AttributeOf(offers[len(offers)-1], "value")
	Same(t, "versions to restore", len(offers), 3)
	ann.Post(page+"/restore", url.Values{"version": {first}}, http.StatusSeeOther)
	in.ExpectRedirect(t, "menu", SomeURL)
}

func TestEditorDoesNotUndoAnotherEdit(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "admin")
	edit := "/links/" + in.Create(t, Object{"url": SomeURL, "key": "menu", "aliases": []string{"dropped"}}).ID + "/edit"
	stale := FilledIn(ann.Get(edit).Form("editor"), "title", "Menu", "aliases", "mine")
	in.Patch(t, "menu", Object{"url": "https://example.com/corrected", "add_aliases": []string{"printed"}})

	ann.Post(edit, stale, http.StatusSeeOther)
	l := in.Get(t, "menu")
	Same(t, "the link", fmt.Sprintln(l.URL, l.Title, l.Aliases), "https://example.com/corrected Menu [printed mine]\n")
}

func TestBlockedLinkSaysSoAndCanStillBeEdited(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "admin")
	page := "/links/" + in.Create(t, Object{"url": "https://spam.example/", "key": "deal"}).ID
	Same(t, "ways to the destination", len(ann.Get(page).Find("href", "https://spam.example/")), 1)
	Call[Object](t, in.Client, http.MethodPatch, "/hosts/block", Object{"add": []string{"spam.example"}})

	for _, path := range []string{"/links", page} {
		Same(t, "the state in "+path, ann.Get(path).Texts("class", "badge")[0], "Blocked")
	}
	Same(t, "ways to the destination", len(ann.Get(page).Find("href", "https://spam.example/")), 0)
	ann.Post(page+"/edit", FilledIn(ann.Get(page+"/edit").Form("editor"), "tags", "reported"), http.StatusSeeOther)
}
