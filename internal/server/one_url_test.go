package server_test

import (
	"net/http"
	"testing"

	"pith/internal/link"
	"pith/internal/web/api"
)

func TestEveryURLFieldRefusesWhatIsNotOneURL(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": someURL})
	cases := readJSON[struct {
		NotOneURL []string `json:"not_one_url"`
	}](t, casesDir, "visitors.json")
	for _, bad := range append(each(t, cases.NotOneURL), "https://example,com/", "example..com") {
		for field, fields := range map[string]object{
			"url": {"url": bad}, "fallback_url": {"fallback_url": bad}, "variants[0].url": {"variants": []object{{"url": bad}}},
			"rules[0].url": {"rules": []object{ruleTo(bad, when("system", "ios"))}},
		} {
			in.refuse(t, http.StatusUnprocessableEntity, field, with(object{"url": someURL}, fields))
			expectProblem(t, in.Do(t, http.MethodPatch, linksPath+"/k", fields), http.StatusUnprocessableEntity, field)
		}
		for _, field := range []string{"root_url", "not_found_url"} {
			expectProblem(t, in.Do(t, http.MethodPost, api.Prefix+"/domains", object{"name": secondDomain, field: bad}), http.StatusUnprocessableEntity, field)
		}
		expectProblem(t, in.Do(t, http.MethodPost, api.Prefix+"/webhooks", object{"url": bad}), http.StatusUnprocessableEntity, "url")
		in.load(t, "key,url\nimported,\""+bad+"\"\nk,"+someURL+"\n", "")
		in.Do(t, http.MethodPost, "/rest/v3/short-urls", object{"longUrl": bad}, "X-Api-Key", in.Token)
		in.Do(t, http.MethodPost, "/api/v2/links", object{"target": bad}, "X-Api-Key", in.Token)
	}
	same(t, "links", keysOf(in.everything(t)), []string{"k"})
}

func TestAStoredLinkKeepsItsMistypedHost(t *testing.T) {
	t.Parallel()
	const mistyped = "https://example,com/a"
	in := start(t)
	l := in.Create(t, object{"key": "k", "url": someURL})
	store := openStore(t, in.db, in.clock)
	must(store.Modify(t.Context(), []link.ID{must(store.Target(t.Context(), l.Key)).LinkID}, link.Edit{Actor: "admin", Action: link.EditAction}, func(l *link.Link) link.Verdict {
		l.URL = mistyped
		return link.Save
	}))
	in.Patch(t, "k", object{"title": "One"})
	in.Patch(t, "k", object{"title": "Two", "url": mistyped})
	in.ExpectRedirect(t, "k", mistyped)

	db := newDatabase(t)
	move(t, db, in.clock, in.export(t, ""))
	startOn(t, db, in.clock).ExpectRedirect(t, "k", mistyped)
}
