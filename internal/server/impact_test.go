package server_test

import (
	"net/http"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestDryRunCountsTheLinksThatAHostListWouldStop(t *testing.T) {
	t.Parallel()
	in := start(t)
	for key, fields := range map[string]object{
		"plain":    {"url": "https://www.spam.example/"},
		"fallback": {"url": "https://good.example/", "fallback_url": "https://spam.example/"},
		"variant":  {"url": "https://good.example/", "variants": []object{{"url": "https://spam.example/"}}},
		"good":     {"url": "https://good.example/"},
		"other":    {"url": "https://other.example/"},
		"phone":    {"url": "tel:+15550100"},
		"deleted":  {"url": "https://spam.example/"},
	} {
		in.Create(t, with(fields, object{"key": key}))
	}
	in.Delete(t, "deleted")
	edit := func(path, verb string, hosts ...string) api.Hosts {
		return pithtest.Call[api.Hosts](t, in.Client, http.MethodPatch, api.Prefix+"/hosts/"+path, object{verb: hosts})
	}
	stops := func(list, verb string, hosts ...string) int64 {
		return *edit(list+"?dry_run=true", verb, hosts...).StoppedLinks
	}

	same(t, "a blocked host", stops("block", "add", "spam.example"), 3)
	same(t, "the first allowed host", stops("allow", "add", "good.example"), 4)
	in.ExpectRedirect(t, "plain", "https://www.spam.example/")

	edit("allow", "add", "good.example", "other.example")
	same(t, "a host that is barred already", stops("block", "add", "spam.example"), 0)
	same(t, "a further allowed host", stops("allow", "add", "spam.example"), 0)
	same(t, "removing an allowed host", stops("allow", "remove", "other.example"), 1)
	same(t, "emptying the allow list", stops("allow", "remove", "other.example", "good.example"), 0)
}

func TestDryRunCountsTheLinksThatDisablingAUserWouldStop(t *testing.T) {
	t.Parallel()
	in := start(t)
	one := in.member(t, "one")
	links := one.CreateMany(t, 3, numbered)
	one.Delete(t, links[2].Key)
	in.Create(t, numbered(3))
	disable := func(query string) api.User {
		return pithtest.Call[api.User](t, in.Client, http.MethodPatch, api.Prefix+"/users/one"+query, object{"disabled": true})
	}
	same(t, "links", *disable("?dry_run=true").StoppedLinks, 2)
	in.ExpectRedirect(t, one.Get(t, links[0].Key).Key, numberedURL(0))
	disable("")
	same(t, "links of a disabled user", *disable("?dry_run=true").StoppedLinks, 0)
}

func TestBulkDryRunSaysWhetherTheChangeStopsLinks(t *testing.T) {
	t.Parallel()
	in := start(t)
	stops := func(request object) bool {
		return in.Bulk(t, with(request, object{"all": true, "dry_run": true})).Stops
	}
	edit := func(changes object) object { return object{"action": "edit", "changes": changes} }
	for _, request := range []object{
		{"action": "delete"}, {"action": "purge"}, edit(object{"disabled": true}), edit(object{"expires_at": "2001-01-01T00:00:00Z"}),
		edit(object{"starts_at": "2999-01-01T00:00:00Z"}), edit(object{"max_clicks": 1}), edit(object{"password": "secret"}),
	} {
		if !stops(request) {
			t.Errorf("%v is said to stop nothing", request)
		}
	}
	for _, request := range []object{edit(object{"disabled": false}), edit(object{"add_tags": []string{"a"}}), edit(object{"expires_at": nil})} {
		if stops(request) {
			t.Errorf("%v is said to stop links", request)
		}
	}
}
