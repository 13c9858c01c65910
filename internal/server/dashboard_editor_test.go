package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestEditorKeepsWhatItWasNotAskedToChange(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "member")
	want := in.Create(t, object{
		"url": "https://example.com/a%2Fb?q=%22", "key": "menu", "owner": "ann", "title": " padded ", "notes": "\none\r\ntwo\n", "tags": []string{"a, b", `"c"`},
		"aliases": []string{"carte"}, "expires_at": "2030-10-27T00:30:59.5Z", "password": "secret", "max_clicks": 9, "forward_query": true, "redirect_status": 307,
		"variants": []object{{"name": "a", "url": someURL, "weight": 0}, {"name": "b", "url": someURL, "weight": 1}},
		"rules": []object{{"url": someURL, "when": []object{
			{"type": "city", "values": []string{"London, GB"}}, {"type": "query", "name": "a", "values": []string{"", " b"}}, {"type": "query", "name": "c"},
		}}},
	})
	edit := "/links/" + want.ID + "/edit"
	ann.post(edit, ann.get(edit).form("editor"), http.StatusSeeOther)
	same(t, "after saving it untouched", in.Get(t, "menu"), want)

	ann.post(edit, filledIn(ann.get(edit).form("editor"), "rules[0].url", "example.org"), http.StatusSeeOther)
	got := in.Get(t, "menu")
	want.Rules[0].URL = "https://example.org/"
	same(t, "after changing a rule's destination", got, want)
}

func TestEditorSetsEveryControlAndHistoryRestores(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "Print")
	ann := newReader(t, in, "ann", "admin")
	page := "/links/" + in.Create(t, object{"url": someURL, "key": "menu"}).ID
	form := ann.get(page + "/edit").form("editor")
	for _, step := range []string{"add-rule", "add-rule", "add-condition&i=1", "add-condition&i=1", "remove-condition&i=1&j=2", "raise-rule&i=1", "remove-rule&i=1", "add-variant", "add-variant", "remove-variant&i=1"} {
		drafted := ann.post(page+"/draft?step="+step, form, http.StatusOK).form("routing")
		for name := range form {
			if strings.Contains(name, "[") {
				delete(form, name)
			}
		}
		for name := range drafted {
			form[name] = drafted[name]
		}
	}
	ann.post(page+"/draft?step=remove-rule&i=7", form, http.StatusBadRequest)
	form = filledIn(form,
		"url", "example.com/new", "key", "carte", "aliases", "m", "title", "Menu", "tags", "x, y", "notes", "a\r\nb", "owner", "ann", "team", "Print", "external_id", "7",
		"starts_at", "2030-02-01T09:00", "expires_at", "2030-08-01T09:00", "max_clicks", "3", "password", "secret", "fallback_url", "example.com/over", "disabled", "on",
		"redirect_status", "308", "forward_query", "on", "forward_path", "on", "variants[0].url", "example.com/new", "variants[1].url", "example.com/b", "variants[1].weight", "10",
		"rules[0].url", "example.de", "rules[0].when[0].values", "de, at", "rules[0].when[1].type", "query", "rules[0].when[1].name", "ref")

	for _, c := range [][3]string{
		{"url", "", "Destination"}, {"key", "api", "reserved"}, {"aliases", "api", "reserved"}, {"starts_at", "2031-01-01T00:00", "before the expiry"}, {"fallback_url", "data:,", "data"},
		{"rules[0].when[0].values", "Germany", "ISO country code"}, {"rules[0].when[1].name", "", "parameter"}, {"rules[0].url", "", "Destination"},
		{"variants[1].weight", "half", "whole number"}, {"variants[1].name", "A", "another variant"},
	} {
		sent := filledIn(form, c[0], c[1])
		refused := ann.post(page+"/edit", sent, http.StatusUnprocessableEntity)
		refused.expectFault(t, c[0], c[2])
		same(t, "the form afterwards", refused.form("editor"), filledIn(sent, "password", ""))
	}

	ann.post(page+"/edit", form, http.StatusSeeOther)
	l := in.Get(t, "menu")
	same(t, "names", fmt.Sprintln(l.URL, l.Key, l.Aliases, l.Title, l.Tags, l.Notes, l.Owner, *l.Team, l.ExternalID), "https://example.com/new carte [m menu] Menu [x y] a\nb ann Print 7\n")
	same(t, "times", []time.Time{l.StartsAt.UTC(), l.ExpiresAt.UTC()}, []time.Time{time.Date(2030, 2, 1, 8, 0, 0, 0, time.UTC), time.Date(2030, 8, 1, 7, 0, 0, 0, time.UTC)})
	same(t, "controls", fmt.Sprintln(*l.MaxClicks, l.HasPassword, *l.FallbackURL, l.Disabled, l.RedirectStatus, l.ForwardQuery, l.ForwardPath), "3 true https://example.com/over true 308 true true\n")
	same(t, "the rules and variants as the editor shows them", ann.get(page+"/edit").form("routing"), filledIn(nil,
		"rules[0].url", "https://example.de/", "rules[0].when[0].type", "country", "rules[0].when[0].name", "", "rules[0].when[0].values", "DE, AT",
		"rules[0].when[1].type", "query", "rules[0].when[1].name", "ref", "rules[0].when[1].values", "",
		"variants[0].name", "A", "variants[0].url", "https://example.com/new", "variants[0].weight", "50", "variants[1].name", "C", "variants[1].url", "https://example.com/b", "variants[1].weight", "10"))

	ann.post(page+"/edit", filledIn(ann.get(page+"/edit").form("editor"), "no_password", "on"), http.StatusSeeOther)
	same(t, "has a password", in.Get(t, "menu").HasPassword, false)
	ann.post(page+"/delete", nil, http.StatusSeeOther)
	in.ExpectStatus(t, "menu", http.StatusGone)

	history := ann.get(page + "/history")
	if body := string(history.Body); strings.Contains(body, "argon2") || !strings.Contains(body, "<del>https://example.com/</del><ins>https://example.com/new</ins>") {
		t.Errorf("the history shows %q", history.texts("class", "events"))
	}
	offers := history.find("name", "version")
	first, _ := attributeOf(offers[len(offers)-1], "value")
	same(t, "versions to restore", len(offers), 3)
	ann.post(page+"/restore", url.Values{"version": {first}}, http.StatusSeeOther)
	in.ExpectRedirect(t, "menu", someURL)
}

func TestEditorDoesNotUndoAnotherEdit(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "admin")
	edit := "/links/" + in.Create(t, object{"url": someURL, "key": "menu", "aliases": []string{"dropped"}}).ID + "/edit"
	stale := filledIn(ann.get(edit).form("editor"), "title", "Menu", "aliases", "mine")
	in.Patch(t, "menu", object{"url": "https://example.com/corrected", "add_aliases": []string{"printed"}})

	ann.post(edit, stale, http.StatusSeeOther)
	l := in.Get(t, "menu")
	same(t, "the link", fmt.Sprintln(l.URL, l.Title, l.Aliases), "https://example.com/corrected Menu [printed mine]\n")
}

func TestBlockedLinkSaysSoAndCanStillBeEdited(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "admin")
	page := "/links/" + in.Create(t, object{"url": "https://spam.example/", "key": "deal"}).ID
	same(t, "ways to the destination", len(ann.get(page).find("href", "https://spam.example/")), 1)
	call[object](t, in.Client, http.MethodPatch, "/hosts/block", object{"add": []string{"spam.example"}})

	for _, path := range []string{"/links", page} {
		same(t, "the state in "+path, ann.get(path).texts("class", "badge")[0], "Blocked")
	}
	same(t, "ways to the destination", len(ann.get(page).find("href", "https://spam.example/")), 0)
	ann.post(page+"/edit", filledIn(ann.get(page+"/edit").form("editor"), "tags", "reported"), http.StatusSeeOther)
}
