package account_test

import (
	"net/http"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestDryRunCountsTheLinksThatAHostListWouldStop(t *testing.T) {
	t.Parallel()
	in := Start(t)
	for key, fields := range map[string]Object{
		"plain":    {"url": "https://www.spam.example/"},
		"fallback": {"url": "https://good.example/", "fallback_url": "https://spam.example/"},
		"variant":  {"url": "https://good.example/", "variants": []Object{{"url": "https://spam.example/"}}},
		"good":     {"url": "https://good.example/"},
		"other":    {"url": "https://other.example/"},
		"phone":    {"url": "tel:+15550100"},
		"deleted":  {"url": "https://spam.example/"},
	} {
		in.Create(t, With(fields, Object{"key": key}))
	}
	in.Delete(t, "deleted")
	edit := func(path, verb string, hosts ...string) api.Hosts {
		return pithtest.Call[api.Hosts](t, in.Client, http.MethodPatch, api.Prefix+"/hosts/"+path, Object{verb: hosts})
	}
	stops := func(list, verb string, hosts ...string) int64 {
		return *edit(list+"?dry_run=true", verb, hosts...).StoppedLinks
	}

	Same(t, "a blocked host", stops("block", "add", "spam.example"), 3)
	Same(t, "the first allowed host", stops("allow", "add", "good.example"), 4)
	in.ExpectRedirect(t, "plain", "https://www.spam.example/")

	edit("allow", "add", "good.example", "other.example")
	Same(t, "a host that is barred already", stops("block", "add", "spam.example"), 0)
	Same(t, "a further allowed host", stops("allow", "add", "spam.example"), 0)
	Same(t, "removing an allowed host", stops("allow", "remove", "other.example"), 1)
	Same(t, "emptying the allow list", stops("allow", "remove", "other.example", "good.example"), 0)
}

func TestDryRunCountsTheLinksThatDisablingAUserWouldStop(t *testing.T) {
	t.Parallel()
	in := Start(t)
	one := in.Member(t, "one")
	links := one.CreateMany(t, 3, Numbered)
	one.Delete(t, links[2].Key)
	in.Create(t, Numbered(3))
	disable := func(query string) api.User {
		return pithtest.Call[api.User](t, in.Client, http.MethodPatch, api.Prefix+"/users/one"+query, Object{"disabled": true})
	}
	Same(t, "links", *disable("?dry_run=true").StoppedLinks, 2)
	in.ExpectRedirect(t, one.Get(t, links[0].Key).Key, NumberedURL(0))
	disable("")
	Same(t, "links of a disabled user", *disable("?dry_run=true").StoppedLinks, 0)
}

func TestBulkDryRunSaysWhetherTheChangeStopsLinks(t *testing.T) {
	t.Parallel()
	in := Start(t)
	stops := func(request Object) bool {
		return in.Bulk(t, With(request, Object{"all": true, "dry_run": true})).Stops
	}
	edit := func(changes Object) Object { return Object{"action": "edit", "changes": changes} }
	for _, request := range []Object{
		{"action": "delete"}, {"action": "purge"}, edit(Object{"disabled": true}), edit(Object{"expires_at": "2001-01-01T00:00:00Z"}),
		edit(Object{"starts_at": "2999-01-01T00:00:00Z"}), edit(Object{"max_clicks": 1}), edit(Object{"password": "secret"}),
	} {
		if !stops(request) {
			t.Errorf("%v is said to stop nothing", request)
		}
	}
	for _, request := range []Object{edit(Object{"disabled": false}), edit(Object{"add_tags": []string{"a"}}), edit(Object{"expires_at": nil})} {
		if stops(request) {
			t.Errorf("%v is said to stop links", request)
		}
	}
}
