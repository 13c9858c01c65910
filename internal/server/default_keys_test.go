package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func (in *instance) setDefaultKeys(t testing.TB, on bool) {
	t.Helper()
	d := pithtest.Call[api.Domain](t, in.Client, http.MethodPatch, domainsPath+"/"+otherDomain, object{"default_keys": on})
	same(t, "default_keys", d.DefaultKeys, on)
}

func TestADomainCanFallBackToTheDefaultDomainsKeys(t *testing.T) {
	alsoOnRedirectListener(t, TestADomainCanFallBackToTheDefaultDomainsKeys)
	t.Parallel()
	in := start(t)
	other := in.another(t)
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": otherDomain})
	for _, key := range []string{"shared", "both", "gone", "docs", "files", "Exact"} {
		in.Create(t, object{"key": key, "url": someURL, "forward_path": true})
	}
	for _, key := range []string{"both", "gone", "docs", "exact", "own"} {
		in.Create(t, object{"key": key, "url": secretURL, "domain": otherDomain})
	}
	pithtest.Call[struct{}](t, in.Client, http.MethodDelete, pithtest.LinkPath("gone")+"?domain="+otherDomain, nil)
	visitor := other.As("Host", otherDomain)
	visitor.ExpectStatus(t, "shared", http.StatusNotFound)

	in.setDefaultKeys(t, true)
	for path, want := range map[string]string{
		"shared": someURL, "SHARED": someURL, "files/x": strings.TrimSuffix(someURL, "/") + "/x", "both": secretURL, "BOTH": secretURL, "Exact": someURL,
	} {
		visitor.ExpectRedirect(t, path, want)
	}
	visitor.ExpectStatus(t, "gone", http.StatusGone)
	visitor.ExpectStatus(t, "docs/x", http.StatusNotFound)
	other.ExpectStatus(t, "own", http.StatusNotFound)

	// The other node has the default domain's link in its cache.
	in.Create(t, object{"key": "shared", "url": secretURL, "domain": otherDomain})
	visitor.ExpectRedirect(t, "shared", secretURL)
	in.setDefaultKeys(t, false)
	visitor.ExpectStatus(t, "files", http.StatusNotFound)
	expectProblem(t, in.Do(t, http.MethodPatch, domainsPath+"/127.0.0.1", object{"default_keys": true}), http.StatusUnprocessableEntity, "default_keys")
}

func TestNoKeyCapturesVisitsAcrossDomainsThatShareKeys(t *testing.T) {
	t.Parallel()
	in := start(t)
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": otherDomain, "default_keys": true})
	ann := in.as(in.member(t, "ann"))
	in.Create(t, object{"key": "menu", "url": someURL})
	in.Create(t, object{"key": "docs", "url": someURL, "forward_path": true})
	in.Delete(t, in.Create(t, object{"key": "gone", "url": someURL}).Key)
	in.Create(t, object{"key": "wiki", "url": someURL, "forward_path": true, "domain": otherDomain})

	ann.Create(t, object{"key": "hers", "url": secretURL, "domain": otherDomain})
	for _, key := range []string{"menu", "MENU", "docs/x", "gone"} {
		ann.refuse(t, http.StatusConflict, "key", object{"key": key, "url": secretURL, "domain": otherDomain})
		expectProblem(t, ann.Do(t, http.MethodPatch, pithtest.LinkPath("hers")+"?domain="+otherDomain, object{"add_aliases": []string{key}}), http.StatusConflict, "aliases")
		ann.expectImport(t, fmt.Sprintf("key,domain,url\n%s,%s,e.com\n", key, otherDomain), "", "1 failed, 2!")
	}
	for _, key := range []string{"Wiki", "wiki/x"} {
		ann.refuse(t, http.StatusConflict, "key", object{"key": key, "url": secretURL})
	}
	// The other domain's own key goes on winning there.
	ann.Create(t, object{"key": "wiki", "url": secretURL})
	in.As("Host", otherDomain).ExpectRedirect(t, "wiki", someURL)
}

func TestAGeneratedKeyNeverHidesOneOfTheDefaultDomain(t *testing.T) {
	t.Parallel()
	in := start(t, "--key-alphabet", "ab", "--key-length", "3", "--key-max-length", "3", "--key-max-density", "1")
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": otherDomain, "default_keys": true})
	for i := range 4 {
		in.Create(t, object{"url": numberedURL(i)})
	}
	for range 4 {
		in.Create(t, object{"url": secretURL, "domain": otherDomain})
	}
	for _, l := range in.List(t, "domain=127.0.0.1") {
		in.As("Host", otherDomain).ExpectRedirect(t, l.Key, l.URL)
	}
}

func TestAShlinkImportSharesTheDefaultKeysAndAnExportKeepsThat(t *testing.T) {
	t.Parallel()
	const file = "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n" +
		",sho.rt,menu,https://sho.rt/menu,https://e.com/menu,,,0\n,go.example,own,https://go.example/own,https://e.com/own,,,0\n"
	in := start(t, "--public-url", "https://sho.rt")
	s := in.expectImport(t, file, "keep_domains=true", "2 added")
	same(t, fmt.Sprint(s.Notes), strings.Contains(fmt.Sprint(s.Notes), "also answer the keys of the default domain"), true)
	in.As("Host", otherDomain).ExpectRedirect(t, "menu", "https://e.com/menu")

	restored := start(t, "--public-url", "https://sho.rt")
	restored.load(t, string(in.Do(t, http.MethodGet, api.Prefix+"/export?format=jsonl", nil).Body), "")
	restored.As("Host", otherDomain).ExpectRedirect(t, "menu", "https://e.com/menu")

	in.setDefaultKeys(t, false)
	in.expectImport(t, "short_url,url\ngo.example/more,e.com\n", "", "1 added")
	s = in.as(in.member(t, "ann")).load(t, file, "")
	same(t, fmt.Sprint(s.Notes), strings.Contains(fmt.Sprint(s.Notes), "need an admin"), true)
	in.As("Host", otherDomain).ExpectStatus(t, "menu", http.StatusNotFound)
}

func TestAnImportTakesAHostsTwinForItsDomain(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", "https://sho.rt")
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": otherDomain})
	in.expectImport(t, "short_url,url\nwww.go.example/menu,e.com/menu\nsho.rt/calls,e.com/room\nsho.rt/standup,https://www.sho.rt/calls\n", "", "2 added")
	in.As("Host", "www."+otherDomain).ExpectRedirect(t, "menu", "https://e.com/menu")
	same(t, "the aliases", in.Get(t, "calls").Aliases, []string{"standup"})
}

func TestTheDashboardTurnsADomainsDefaultKeysOnAndOff(t *testing.T) {
	t.Parallel()
	in := start(t)
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": otherDomain})
	in.Create(t, object{"key": "menu", "url": someURL})
	boss := newReader(t, in, "boss", "admin")
	for _, status := range []int{http.StatusFound, http.StatusNotFound} {
		form := boss.get("/settings/domains").formTo("/settings/domains/" + otherDomain)
		same(t, "the box is ticked", form.Has("default_keys"), status == http.StatusNotFound)
		if form.Del("default_keys"); status == http.StatusFound {
			form.Set("default_keys", "on")
		}
		boss.post("/settings/domains/"+otherDomain, form, http.StatusSeeOther)
		same(t, "the answer", in.As("Host", otherDomain).Visit(t, "menu").Status, status)
	}
}
