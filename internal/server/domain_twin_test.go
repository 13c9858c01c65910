package server_test

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func (in *instance) addDomainNamed(t *testing.T, name string) {
	t.Helper()
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": name})
}

func TestAHostAndItsTwinAreOneDomainUnlessBothWereAdded(t *testing.T) {
	alsoOnRedirectListener(t, TestAHostAndItsTwinAreOneDomainUnlessBothWereAdded)
	t.Parallel()
	in := start(t, "--public-url", "https://sho.example")
	for i, name := range []string{"sho.example", "cafe.example", "www.bar.example", "www.sho.example"} {
		if i > 0 {
			in.addDomainNamed(t, name)
		}
		in.Create(t, object{"key": "menu", "domain": name, "url": numberedURL(i)})
	}
	for host, i := range map[string]int{
		"WWW.cafe.example.:443": 1, "bar.example": 2, "sho.example": 0, "www.sho.example": 3, "www.www.cafe.example": 0, "wwwcafe.example": 0,
	} {
		in.As("Host", host).ExpectRedirect(t, "menu", numberedURL(i))
	}

	l := in.Create(t, object{"key": "tea", "domain": "www.cafe.example", "url": someURL})
	same(t, "a link made on the twin", l.ShortURL, "https://cafe.example/tea")
	same(t, "the domain of a twin", pithtest.Call[api.Domain](t, in.Client, http.MethodGet, domainsPath+"/bar.example", nil).Name, "www.bar.example")
	expectProblem(t, in.Do(t, http.MethodDelete, domainsPath+"/bar.example", nil), http.StatusNotFound, "domain")
}

func TestLoopsThroughATwinAreRefused(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", "https://sho.example")
	in.refuse(t, http.StatusUnprocessableEntity, "url", object{"url": "https://www.sho.example/k"})
	// The domain's settings are older than the domain that they turn out to lead to.
	pithtest.Call[api.Domain](t, in.Client, http.MethodPatch, domainsPath+"/sho.example", object{"not_found_url": "https://cafe.example/old"})
	in.addDomainNamed(t, "www.cafe.example")
	in.refuse(t, http.StatusUnprocessableEntity, "url", object{"url": "https://cafe.example/k"})
	for field, url := range map[string]string{"root_url": "https://cafe.example/", "not_found_url": "https://www.sho.example/{ORIGINAL_PATH}"} {
		expectProblem(t, in.Do(t, http.MethodPatch, domainsPath+"/www.cafe.example", object{field: url}), http.StatusUnprocessableEntity, field)
	}
	pithtest.Call[api.Domain](t, in.Client, http.MethodPatch, domainsPath+"/sho.example", object{"not_found_url": "https://cafe.example/old", "root_url": someURL})
}

func TestDomainRedirectsFillInShlinksPlaceholders(t *testing.T) {
	alsoOnRedirectListener(t, TestDomainRedirectsFillInShlinksPlaceholders)
	t.Parallel()
	in := start(t, "--public-url", "https://sho.example/go")
	edit := func(fields object) pithtest.Response {
		return in.Do(t, http.MethodPatch, domainsPath+"/sho.example", fields)
	}
	same(t, "status", edit(object{"root_url": someURL + "{DOMAIN}", "not_found_url": someURL + "{ORIGINAL_PATH}?d={DOMAIN}&p={ORIGINAL_PATH}"}).Status, http.StatusOK)
	visitor := in.As("Host", "unknown.example")
	visitor.ExpectRedirect(t, "", someURL+"sho.example")
	visitor.ExpectRedirect(t, "a&b/c?x=1", someURL+"go/a&b/c?d=sho.example&p=%2Fgo%2Fa%26b%2Fc")
	visitor.ExpectStatus(t, "%2e%2e/x", http.StatusNotFound)

	for _, url := range []string{"https://sho.example/{ORIGINAL_PATH}", "https://example.com{ORIGINAL_PATH}", "https://{DOMAIN}/x"} {
		expectProblem(t, edit(object{"not_found_url": url}), http.StatusUnprocessableEntity, "not_found_url")
	}
	expectProblem(t, edit(object{"root_url": "https://sho.example/{ORIGINAL_PATH}"}), http.StatusUnprocessableEntity, "root_url")
}

func TestANewDomainRedirectWithAnUnknownPlaceholderIsRefused(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", "https://sho.example")
	edit := func(fields object) pithtest.Response {
		return in.Do(t, http.MethodPatch, domainsPath+"/sho.example", fields)
	}
	for _, typo := range []string{"{original_path}", "{DOMAIN}?p={ORIGINAL_PAHT}"} {
		r := edit(object{"not_found_url": someURL + typo})
		expectProblem(t, r, http.StatusUnprocessableEntity, "not_found_url")
		same(t, "the placeholders are named", strings.Contains(string(r.Body), "{DOMAIN} and {ORIGINAL_PATH}"), true)
	}
	same(t, "a GUID and JSON", edit(object{"root_url": someURL + `?doc={3F2504E0-4F89}&q={"a":{}}`}).Status, http.StatusOK)

	stored := someURL + "?p={old}"
	same(t, "storing", openStore(t, in.db, in.clock).EditDomain(t.Context(), "", link.DomainFields{NotFoundURL: &stored}), nil)
	same(t, "sending a stored value again", edit(object{"not_found_url": stored, "root_url": someURL}).Status, http.StatusOK)
	in.ExpectRedirect(t, "unknown", stored)
}

func TestAddingATwinFirstCountsTheLinksThatItStopsAnswering(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.person(t, "ann", "admin")
	in.addDomainNamed(t, "beans.test")
	in.Create(t, object{"key": "default", "url": someURL})
	for _, key := range []string{"menu", "tea", "gone"} {
		in.Create(t, object{"key": key, "domain": "beans.test", "url": someURL})
	}
	in.Bulk(t, object{"filter": object{"key": "gone", "domain": "beans.test"}, "action": "delete"})
	stopped := func(domain object) int64 {
		return pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath+"?dry_run=true", domain).Stopped()
	}
	same(t, "by a host that is no twin", stopped(object{"name": "other.test"}), 0)
	pithtest.Call[api.Domain](t, in.Client, http.MethodPatch, domainsPath+"/beans.test", object{"default_keys": true})
	same(t, "with the default domain's", stopped(object{"name": "www.beans.test"}), 3)
	same(t, "if those stay", stopped(object{"name": "www.beans.test", "default_keys": true}), 2)

	visitor := in.As("Host", "www.beans.test")
	expectHTML(t, ann.post(t, "/-/settings/domains", "name", "www.beans.test"), http.StatusOK, "Stop 3 links?", "keep working on beans.test")
	visitor.ExpectRedirect(t, "menu", someURL)
	ann.post(t, "/-/settings/domains", "name", "www.beans.test", "confirm", "add", "counted", "3")
	visitor.ExpectStatus(t, "menu", http.StatusNotFound)
}
