package api_test

import (
	"net/http"
	"testing"

	"pith/internal/link"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestEveryURLFieldRefusesWhatIsNotOneURL(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"key": "k", "url": SomeURL})
	cases := ReadJSON[struct {
		NotOneURL []string `json:"not_one_url"`
	}](t, CasesDir, "visitors.json")
	for _, bad := range append(Each(t, cases.NotOneURL), "https://example,com/", "example..com") {
		for field, fields := range map[string]Object{
			"url": {"url": bad}, "fallback_url": {"fallback_url": bad}, "variants[0].url": {"variants": []Object{{"url": bad}}},
			"rules[0].url": {"rules": []Object{RuleTo(bad, When("system", "ios"))}},
		} {
			in.Refuse(t, http.StatusUnprocessableEntity, field, With(Object{"url": SomeURL}, fields))
			ExpectProblem(t, in.Do(t, http.MethodPatch, LinksPath+"/k", fields), http.StatusUnprocessableEntity, field)
		}
		for _, field := range []string{"root_url", "not_found_url"} {
			ExpectProblem(t, in.Do(t, http.MethodPost, api.Prefix+"/domains", Object{"name": SecondDomain, field: bad}), http.StatusUnprocessableEntity, field)
		}
		ExpectProblem(t, in.Do(t, http.MethodPost, api.Prefix+"/webhooks", Object{"url": bad}), http.StatusUnprocessableEntity, "url")
		in.Load(t, "key,url\nimported,\""+bad+"\"\nk,"+SomeURL+"\n", "")
		in.Do(t, http.MethodPost, "/rest/v3/short-urls", Object{"longUrl": bad}, "X-Api-Key", in.Token)
		in.Do(t, http.MethodPost, "/api/v2/links", Object{"target": bad}, "X-Api-Key", in.Token)
	}
	Same(t, "links", KeysOf(in.Everything(t)), []string{"k"})
}

func TestAStoredLinkKeepsItsMistypedHost(t *testing.T) {
	t.Parallel()
	const mistyped = "https://example,com/a"
	in := Start(t)
	l := in.Create(t, Object{"key": "k", "url": SomeURL})
	store := OpenStore(t, in.DB, in.Clock)
	Must(store.Modify(t.Context(), []link.ID{Must(store.Target(t.Context(), l.Key)).LinkID}, link.Edit{Actor: "admin", Action: link.EditAction}, func(l *link.Link) link.Verdict {
		l.URL = mistyped
		return link.Save
	}))
	in.Patch(t, "k", Object{"title": "One"})
	in.Patch(t, "k", Object{"title": "Two", "url": mistyped})
	in.ExpectRedirect(t, "k", mistyped)

	db := NewDatabase(t)
	Move(t, db, in.Clock, in.Export(t, ""))
	StartOn(t, db, in.Clock).ExpectRedirect(t, "k", mistyped)
}
