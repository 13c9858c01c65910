package server_test

import (
	"net/http"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const (
	domainsPath = api.Prefix + "/domains"
	otherDomain = "go.example"
)

func startWithDomain(t *testing.T) (in *instance, visitor *pithtest.Client) {
	t.Helper()
	in = start(t, "--public-url", "https://sho.example:8443/s")
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": "GO.example"})
	return in, in.As("Host", otherDomain)
}

func TestEachDomainHasItsOwnKeys(t *testing.T) {
	alsoOnRedirectListener(t, TestEachDomainHasItsOwnKeys)
	t.Parallel()
	in, visitor := startWithDomain(t)
	in.Create(t, object{"key": "menu", "aliases": []string{"home"}, "url": someURL})
	l := in.Create(t, object{"key": "menu", "aliases": []string{"away"}, "url": secretURL, "domain": otherDomain, "forward_path": true})
	same(t, "domain and short URL", []string{l.Domain, l.ShortURL}, []string{otherDomain, "https://go.example:8443/s/menu"})
	for host, want := range map[string]string{
		otherDomain: secretURL, "GO.Example.:80": secretURL, "sho.example": someURL, "unknown.example": someURL, "a.go.example": someURL, "[::1]:80": someURL,
	} {
		in.As("Host", host).ExpectRedirect(t, "menu", want)
	}
	visitor.ExpectRedirect(t, "AWAY/x", secretURL+"/x")
	visitor.ExpectStatus(t, "home", http.StatusNotFound)
	for _, path := range []string{"away", "go.example%0Amenu", "go.example%0Aaway.", "go.example%0Amenu+", "go.example%0Amenu/x"} {
		expectPage(t, in.Visit(t, path), http.StatusNotFound)
	}
	expectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath("go.example\nmenu"), nil), http.StatusNotFound, "")

	same(t, "links of the domain", len(in.List(t, "domain="+otherDomain)), 1)
	same(t, "links of the default domain", in.List(t, "domain=sho.example")[0].URL, someURL)
	pithtest.Call[struct{}](t, in.Client, http.MethodDelete, pithtest.LinkPath("menu")+"?domain="+otherDomain, nil)
	visitor.ExpectStatus(t, "menu", http.StatusGone)
	in.ExpectRedirect(t, "menu", someURL)

	reused := object{"url": numberedURL(1), "reuse": true}
	in.post(t, http.StatusCreated, reused)
	in.post(t, http.StatusCreated, with(reused, object{"domain": otherDomain}))
	in.refuse(t, http.StatusUnprocessableEntity, "domain", object{"url": someURL, "domain": "unknown.example"})
}

func TestShortURLsNeverComeFromARequest(t *testing.T) {
	t.Parallel()
	in := start(t, append(behindProxy(), "--public-url", "https://sho.example")...)
	in.Create(t, object{"key": "k", "url": someURL})
	forged := in.As("Host", "evil.example", "X-Forwarded-Host", "evil.example", "X-Forwarded-Proto", "http", "Authorization", "Bearer "+in.Token)
	same(t, "short URL", decode[api.Link](t, forged.Visit(t, "api/v1/links/k").Body).ShortURL, "https://sho.example/k")
	same(t, "QR code", scanQR(t, forged.Visit(t, "api/v1/links/k/qr")), "https://sho.example/k?qr")
	expectPage(t, forged.Visit(t, "k+"), http.StatusOK, `href="https://sho.example/k"`)
}

func TestDomainSendsItsRootAndUnknownKeysSomewhereOnEveryNode(t *testing.T) {
	alsoOnRedirectListener(t, TestDomainSendsItsRootAndUnknownKeysSomewhereOnEveryNode)
	t.Parallel()
	in := start(t)
	other := in.another(t)
	in.Create(t, object{"key": "home", "url": someURL})
	other.ExpectRedirect(t, "home", someURL)
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": otherDomain, "root_url": numberedURL(1), "not_found_url": numberedURL(2)})
	in.Create(t, object{"key": "new", "url": someURL, "domain": otherDomain})
	visitor := other.As("Host", otherDomain)
	visitor.ExpectRedirect(t, "new", someURL)
	expectUncachedRedirect(t, visitor.Visit(t, ""), http.StatusFound, numberedURL(1))
	expectUncachedRedirect(t, visitor.Visit(t, "home"), http.StatusFound, numberedURL(2))
	visitor.ExpectStatus(t, "favicon.ico", http.StatusNotFound)
	other.ExpectStatus(t, "", http.StatusOK)
	other.ExpectStatus(t, "new", http.StatusNotFound)

	pithtest.Call[api.Domain](t, in.Client, http.MethodPatch, domainsPath+"/"+otherDomain, object{"not_found_url": nil})
	pithtest.Call[api.Domain](t, in.Client, http.MethodPatch, domainsPath+"/127.0.0.1", object{"root_url": numberedURL(3)})
	in.ExpectRedirect(t, "", numberedURL(3))
	other.Sync(t)
	visitor.ExpectStatus(t, "home", http.StatusNotFound)
	visitor.ExpectRedirect(t, "", numberedURL(1))
	other.As("Host", "unknown.example").ExpectRedirect(t, "", numberedURL(3))
}

func TestDomainsRefuseBadNamesAndLoops(t *testing.T) {
	t.Parallel()
	in, _ := startWithDomain(t)
	for _, name := range []string{"", "https://a.example", "a.example:80", "a.example/x", "a b", "a\nb.example", "*.example", "a..example"} {
		expectProblem(t, in.Do(t, http.MethodPost, domainsPath, object{"name": name}), http.StatusUnprocessableEntity, "name")
	}
	for _, name := range []string{"go.EXAMPLE.", "sho.example"} {
		expectProblem(t, in.Do(t, http.MethodPost, domainsPath, object{"name": name}), http.StatusConflict, "name")
	}
	for _, url := range []string{"https://GO.example:8443/s/k", "https://sho.example:8443/s/k"} {
		in.refuse(t, http.StatusUnprocessableEntity, "url", object{"url": url})
		in.refuse(t, http.StatusUnprocessableEntity, "url", object{"url": url, "domain": otherDomain})
		expectProblem(t, in.Do(t, http.MethodPatch, domainsPath+"/"+otherDomain, object{"not_found_url": url}), http.StatusUnprocessableEntity, "not_found_url")
	}
	expectProblem(t, in.Do(t, http.MethodPost, domainsPath, object{"name": "b.example", "root_url": "https://b.example:8443/s/"}), http.StatusUnprocessableEntity, "root_url")
}

func TestOnlyADomainThatNeverHadALinkCanBeRemoved(t *testing.T) {
	t.Parallel()
	in, _ := startWithDomain(t)
	remove := func(name string) int { return in.Do(t, http.MethodDelete, domainsPath+"/"+name, nil).Status }
	same(t, "name", pithtest.Call[api.Domain](t, in.Client, http.MethodPost, domainsPath, object{"name": "bücher.example"}).Name, "xn--bcher-kva.example")
	in.Create(t, object{"url": someURL, "domain": "bücher.example"})
	in.Bulk(t, object{"all": true, "action": "purge"})
	same(t, "removing the used, the default, the unused and that again",
		[]int{remove("xn--bcher-kva.example"), remove("sho.example"), remove(otherDomain), remove(otherDomain)}, []int{409, 409, 204, 404})
	in.refuse(t, http.StatusUnprocessableEntity, "domain", object{"url": someURL, "domain": otherDomain})
	same(t, "domains", len(pithtest.Call[api.Domains](t, in.Client, http.MethodGet, domainsPath, nil).Domains), 2)
}
