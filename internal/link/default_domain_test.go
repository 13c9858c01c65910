package link_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pith/internal/server"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

const oldHost, newHost = "old.example", "new.example"

func publicAt(host string) []string { return []string{"--public-url", "https://" + host} }

// startWithPrintedLinks has the key both on both domains, and other keys on one each.
func startWithPrintedLinks(t *testing.T) *Instance {
	t.Helper()
	in := Start(t, publicAt(oldHost)...)
	in.AddDomainNamed(t, newHost)
	for _, host := range []string{oldHost, newHost} {
		name, _, _ := strings.Cut(host, ".")
		in.Create(t, Object{"domain": host, "key": "both", "url": SomeURL + name})
		in.Create(t, Object{"domain": host, "key": name, "aliases": []string{name + "-alias"}, "url": SomeURL + name})
		in.Delete(t, "id:"+in.Create(t, Object{"domain": host, "key": name + "-gone", "url": SomeURL}).ID)
	}
	return in
}

func expectPrintedLinks(t *testing.T, in *Instance) {
	t.Helper()
	for host, name := range map[string]string{oldHost: "old", "www." + oldHost: "old", "unknown.example": "old", newHost: "new", "www." + newHost: "new"} {
		visitor, other := in.As("Host", host), map[string]string{"old": "new", "new": "old"}[name]
		for _, key := range []string{"both", name, name + "-alias"} {
			visitor.ExpectRedirect(t, key, SomeURL+name)
		}
		visitor.ExpectStatus(t, name+"-gone", http.StatusGone)
		visitor.ExpectStatus(t, other, http.StatusNotFound)
	}
}

func makeDefault(t *testing.T, in *Instance, host string) {
	t.Helper()
	Same(t, "the answer's default", Call[api.Domain](t, in.Client, http.MethodPost, "/domains/"+host+"/default", nil).Default, true)
}

func expectDefault(t *testing.T, in *Instance, host string) {
	t.Helper()
	in.Sync(t)
	domains := Call[api.Domains](t, in.Client, http.MethodGet, "/domains", nil).Domains
	Same(t, "the list", []any{domains[0].Name, domains[0].Default, domains[1].Default}, []any{host, true, false})
	Same(t, "the public URL", Call[api.Instance](t, in.Client, http.MethodGet, "/instance", nil).PublicURL, "https://"+host)
	l := in.Create(t, Numbered(0))
	Same(t, "a new link", l.ShortURL, "https://"+host+"/"+l.Key)
	Same(t, "the link by its key alone", in.Get(t, l.Key).ID, l.ID)
}

func TestChangingTheDefaultDomainMovesNoLink(t *testing.T) {
	t.Parallel()
	in := startWithPrintedLinks(t)
	other := in.Another(t, publicAt(oldHost)...)
	expectPrintedLinks(t, other)
	bound := in.AddToken(t, Object{"domain": oldHost})
	for _, host := range []string{newHost, newHost, oldHost, newHost} {
		makeDefault(t, in, host)
		for _, node := range []*Instance{in, other} {
			expectDefault(t, node, host)
			expectPrintedLinks(t, node)
		}
		Same(t, "a link of a token for one domain", bound.Create(t, Numbered(1)).Domain, oldHost)
	}
	in.AwaitClicks(t)
	other.AwaitClicks(t)
	clicks := func(host string) int64 {
		return Call[api.Stats](t, in.Client, http.MethodGet, "/stats?domain="+host, nil).Clicks
	}
	Same(t, "clicks by domain", []int64{clicks(oldHost), clicks(newHost)}, []int64{9 * 9, 9 * 6})

	in.AddDomainNamed(t, "unused.example")
	makeDefault(t, in, "unused.example")
	for _, host := range []string{oldHost, "unused.example"} {
		ExpectProblem(t, in.Do(t, http.MethodDelete, DomainsPath+"/"+host, nil), http.StatusConflict, "domain")
	}
	makeDefault(t, in, newHost)
	Call[struct{}](t, in.Client, http.MethodDelete, "/domains/unused.example", nil)
	ExpectProblem(t, in.Do(t, http.MethodPost, DomainsPath+"/unused.example/default", nil), http.StatusNotFound, "domain")
	expectDefault(t, in, newHost)
}

func TestAKeyWithNoDomainNeverNamesAnotherLinkThanBefore(t *testing.T) {
	t.Parallel()
	in := startWithPrintedLinks(t)
	const apply = "/links/apply?set=site&prune=true"
	Call[api.Applied](t, in.Client, http.MethodPost, apply, "key,url\napplied,"+SomeURL)
	in.ExpectImport(t, "key,url\nimported,"+SomeURL, "", "1 added")
	makeDefault(t, in, newHost)
	old := in.As("Host", oldHost)

	Same(t, "domains", []string{in.Get(t, "old").Domain, in.Get(t, "old-alias").Domain, in.Get(t, "new").Domain}, []string{oldHost, oldHost, newHost})
	for _, method := range []string{http.MethodGet, http.MethodPatch, http.MethodDelete} {
		ExpectProblem(t, in.Do(t, method, pithtest.LinkPath("both"), Object{"url": SomeURL}), http.StatusConflict, "domain")
	}
	ExpectProblem(t, in.Do(t, http.MethodPost, LinksPath+"/bulk", Object{"action": "purge", "filter": Object{"key": "both"}}), http.StatusConflict, "filter.domain")
	in.Refuse(t, http.StatusConflict, "key", Object{"key": "old", "url": SomeURL})
	expectPrintedLinks(t, in)

	in.Delete(t, "old")
	in.Create(t, Object{"key": "old", "url": NumberedURL(1)})
	old.ExpectRedirect(t, "old", NumberedURL(1))

	Call[api.Applied](t, in.Client, http.MethodPost, apply, "key,url,aliases\nrenamed,"+NumberedURL(2)+",applied\nfresh,"+SomeURL+",")
	old.ExpectRedirect(t, "applied", NumberedURL(2))
	in.ExpectImport(t, "key,url\nimported,"+NumberedURL(3)+"\nlater,"+SomeURL+"\nboth,"+SomeURL, "overwrite=true", "1 added, 1 updated, 1 failed, 4!")
	old.ExpectRedirect(t, "imported", NumberedURL(3))
	Same(t, "the domains of new keys", []string{in.Get(t, "fresh").Domain, in.Get(t, "later").Domain}, []string{newHost, newHost})

	in.ExpectImport(t, "short_url,url\nhttps://moved.example/flyer,"+SomeURL, "", "1 added")
	in.As("Host", "moved.example").ExpectRedirect(t, "flyer", SomeURL)
}

func TestThePublicPageAndCompatibleAPIsFollowTheDefaultDomain(t *testing.T) {
	t.Parallel()
	in := startWithPrintedLinks(t)
	makeDefault(t, in, newHost)
	f, stranger := Foreign(in.Client), NewPerson(in.Another(t, append(publicAt(oldHost), "--allow-anonymous")...).Client)
	for _, c := range []struct {
		answer pithtest.Response
		want   string
	}{
		{stranger.Post(t, "/-/shorten", "url", SomeURL), "https://new.example/"},
		{f.Shlink(t, "GET /short-urls/old", nil), `"domain":"old.example"`},
		{f.Shlink(t, "GET /short-urls/both?domain=DEFAULT", nil), `"domain":"new.example"`},
		{f.Shlink(t, "GET /domains", nil), `{"domain":"new.example","isDefault":true`},
		{f.Shlink(t, "POST /short-urls", Object{"longUrl": SomeURL}), `"shortUrl":"https://new.example/`},
		{f.Send(t, "POST /api/v2/links", Object{"target": SomeURL}), `"link":"https://new.example/`},
		{f.Send(t, "GET /api/v2/users", nil), `"address":"old.example"`},
		{f.Yourls(t, "action=expand&shorturl=old"), `"shorturl":"https://old.example/old"`},
		{f.Yourls(t, "action=expand&shorturl=https://old.example/both"), `"longurl":"` + SomeURL + `old"`},
		{f.Yourls(t, "action=shorturl&url="+NumberedURL(1)), `"shorturl":"https://new.example/`},
	} {
		if !strings.Contains(strings.ReplaceAll(string(c.answer.Body), `\/`, "/"), c.want) {
			t.Errorf("got %v, want %s", c.answer, c.want)
		}
	}
}

func TestPublicURLCanNameAnAddedDomain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		chooseFirst bool
		hosts       []string
	}{
		"after choosing it":          {true, []string{newHost, newHost}},
		"without choosing it":        {false, []string{newHost, newHost}},
		"by its twin":                {false, []string{"www." + newHost, "www." + newHost}},
		"after a start on localhost": {false, []string{"localhost", newHost}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := startWithPrintedLinks(t)
			if c.chooseFirst {
				makeDefault(t, in, newHost)
			}
			for _, host := range c.hosts {
				in.Stop()
				in = in.Another(t, publicAt(host)...)
				expectPrintedLinks(t, in)
			}
			expectDefault(t, in, newHost)
			Same(t, "an old link", in.Get(t, "old").ShortURL, "https://old.example/old")

			moved := NewDatabase(t)
			Move(t, moved, in.Clock, in.Export(t, ""))
			in = StartOn(t, moved, in.Clock, publicAt(newHost)...)
			expectPrintedLinks(t, in)
			expectDefault(t, in, newHost)
			Same(t, "an old link after a move", in.Get(t, "old").ShortURL, "https://old.example/old")
		})
	}
}

func TestAnExportIsImportedUnderItsAddedDomainWhereNoLinkWouldMove(t *testing.T) {
	t.Parallel()
	in := startWithPrintedLinks(t)
	load := func(db, file string, earlier ...string) (status int) {
		OnDatabase(t, db, in.Clock, func(local http.Handler) {
			for _, body := range append(earlier, file) {
				w := httptest.NewRecorder()
				local.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, ImportPath, strings.NewReader(body)))
				status = w.Code
			}
		}, publicAt(newHost)...)
		return status
	}
	Same(t, "if the export has no name for its first domain", load(NewDatabase(t), in.Export(t, "")), 422)
	makeDefault(t, in, newHost)
	file, running := in.Export(t, ""), Start(t, publicAt(newHost)...)
	Same(t, "beside links that were made for the host", load(NewDatabase(t), file, "url\n"+SomeURL), 422)
	Same(t, "beside a server whose first domain has the host", load(running.DB, file), 422)
	ExpectProblem(t, running.Do(t, http.MethodPost, ImportPath, file), 422, "")

	moved := NewDatabase(t)
	Same(t, "into a new database, and again", []int{load(moved, file), load(moved, file)}, []int{200, 200})
	in = StartOn(t, moved, in.Clock, publicAt(newHost)...)
	expectPrintedLinks(t, in)
	expectDefault(t, in, newHost)
	Same(t, "an old link", in.Get(t, "old").ShortURL, "https://old.example/old")
}

func TestAFormerHostOfPublicURLKeepsItsLinksWhenItIsAdded(t *testing.T) {
	t.Parallel()
	in := Start(t, publicAt(oldHost)...)
	in.Create(t, Object{"key": "menu", "url": SomeURL})
	in.Stop()
	in = in.Another(t, publicAt(newHost)...)
	Same(t, "the link follows", in.Get(t, "menu").ShortURL, "https://new.example/menu")
	without := Call[api.Domain](t, in.Client, http.MethodPost, "/domains?dry_run=true", Object{"name": oldHost, "default_keys": false})
	Same(t, "links that would stop without default_keys", without.Stopped(), 1)
	in.AddDomainNamed(t, oldHost)
	in.As("Host", oldHost).ExpectRedirect(t, "menu", SomeURL)
}

func TestAFormerHostOfPublicURLKeepsItsLinksBesideAnAddedTwin(t *testing.T) {
	t.Parallel()
	in := Start(t, publicAt(oldHost)...)
	in.AddDomainNamed(t, "www."+oldHost)
	hosts := []string{oldHost, "www." + oldHost}
	for i, host := range hosts {
		in.Create(t, Object{"domain": host, "key": "menu", "url": NumberedURL(i)})
	}
	in.Stop()
	in = in.Another(t, publicAt(newHost)...)
	for i, host := range hosts {
		in.As("Host", host).ExpectRedirect(t, "menu", NumberedURL(i))
	}
}

func TestATwinInPublicURLStaysWithItsDomainAtEveryStart(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.AddDomainNamed(t, newHost)
	in.Create(t, Object{"key": "menu", "url": NumberedURL(0)})
	in.Create(t, Object{"domain": newHost, "key": "menu", "url": NumberedURL(1)})
	makeDefault(t, in, newHost)
	for range 2 {
		in.Stop()
		in = in.Another(t, publicAt("www."+newHost)...)
		in.As("Host", "www."+newHost).ExpectRedirect(t, "menu", NumberedURL(1))
	}
}

func TestPublicURLCannotTakeLinksThatHaveHadNoHost(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.AddDomainNamed(t, newHost)
	options, serve := ParseFlags(t, append(publicAt(newHost), "--db", in.DB)...)
	options.Now = in.Clock.Now
	_, err := server.Open(context.Background(), options, serve)
	Same(t, "the start is refused", err != nil && strings.Contains(err.Error(), "domain default "+newHost), true)
	makeDefault(t, in, newHost)
	expectDefault(t, in.Another(t, publicAt(newHost)...), newHost)
}
