package compat_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

const shortBase = "https://sho.rt"

// expectJSON expects a status, and a body with all that want has. Objects may have more members.
func expectJSON(t testing.TB, r pithtest.Response, status int, want string) {
	t.Helper()
	if r.Status != status || !includes(Decode[any](t, r.Body), Decode[any](t, []byte(want))) {
		t.Fatalf("got %d %.2000s\nwant %d %s", r.Status, r.Body, status, want)
	}
}

func includes(got, want any) bool {
	switch want := want.(type) {
	case Object:
		members, ok := got.(Object)
		for name, value := range want {
			member, has := members[name]
			ok = ok && has && includes(member, value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, includes)
	}
	return got == want
}

func expectText(t testing.TB, r pithtest.Response, status int, mediaType, text string) {
	t.Helper()
	got, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if r.Status != status || got != mediaType || string(r.Body) != text {
		t.Fatalf("got %d %s %s\nwant %d %s %s", r.Status, got, r.Body, status, mediaType, text)
	}
}

// multipartOf writes a form as ShareX does, and returns its content type too.
func multipartOf(pairs ...string) (body, contentType string) {
	const boundary = "--------------------8de1c0ffee12345"
	for pair := range slices.Chunk(pairs, 2) {
		body += "--" + boundary + "\r\nContent-Disposition: form-data; name=\"" + pair[0] + "\"\r\n\r\n" + pair[1] + "\r\n"
	}
	return body + "--" + boundary + "--\r\n", "multipart/form-data; boundary=" + boundary
}

func TestShareXAndPrivateBinShortenWithTheirOldKey(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase+"/s")
	in.Person(t, "ann", "member")
	f := Foreign(in.AddToken(t, Object{"user": "ann", "scopes": []string{"create"}, "secret": "1002a612b4"}))
	member := func(r pithtest.Response, status int, name string) string {
		expectJSON(t, r, status, `{}`)
		return Decode[Object](t, r.Body)[name].(string)
	}
	shareXForm := func(long string, login ...string) string {
		body, contentType := multipartOf(append(login, "action", "shorturl", "url", long, "format", "simple")...)
		r := f.Client.Do(t, http.MethodPost, "/yourls-api.php", body, "Content-Type", contentType)
		Same(t, "the status", r.Status, http.StatusOK)
		return string(r.Body)
	}
	for name, shorten := range map[string]func(long string) string{
		"ShareX-YOURLS":          func(long string) string { return shareXForm(long, "signature", "1002a612b4") },
		"ShareX-YOURLS-password": func(long string) string { return shareXForm(long, "username", "ann", "password", UserPassword) },
		"ShareX-Kutt": func(long string) string {
			body := `{"target":"` + long + `","password":"","customurl":null,"reuse":false,"domain":null}`
			return member(f.Send(t, "POST /api/v2/links", body), http.StatusCreated, "link")
		},
		"PrivateBin-YOURLS": func(long string) string {
			r := f.Yourls(t, "action=shorturl&url="+url.QueryEscape(long))
			Same(t, "statusCode", member(r, http.StatusOK, "statusCode"), "200")
			return member(r, http.StatusOK, "shorturl")
		},
		"PrivateBin-Shlink": func(long string) string {
			body := `{"longUrl":"` + strings.ReplaceAll(long, "/", `\/`) + `"}`
			return member(f.Shlink(t, "POST /short-urls", body), http.StatusOK, "shortUrl")
		},
	} {
		long := "https://paste.example/" + name + "/?f468483c313401e8#6Vn3+Zk%2F;q="
		for range 2 { // neither tool can tell a repeat from a failure
			key, ours := strings.CutPrefix(shorten(long), shortBase+"/s/")
			Same(t, name+" got a short URL", ours, true)
			in.ExpectRedirect(t, key, long)
			Same(t, name+"'s owner", in.Get(t, key).Owner, "ann")
		}
	}
}

func TestAdoptedSecretsWorkOnlyWhereGuessesAreCounted(t *testing.T) {
	t.Parallel()
	const secret = "3f2b8c1e-7a44-4d0e-9b1a-5c6d7e8f9a0b"
	in := Start(t, "--sign-in-limit", "1/1h")
	adopt := func(c *pithtest.Client, fields Object) pithtest.Response {
		return c.Do(t, http.MethodPost, api.Prefix+"/tokens", With(Object{"name": "old", "scopes": []string{"write"}}, fields))
	}
	token := Decode[api.Token](t, adopt(in.Client, Object{"secret": secret}).Body)
	for _, bad := range []string{"too-short", strings.Repeat("a", 256), "has a space in it", "pith_abcdefghijkl"} {
		ExpectProblem(t, adopt(in.Client, Object{"secret": bad}), http.StatusUnprocessableEntity, "secret")
	}
	for _, taken := range []string{secret, pithtest.Token} {
		ExpectProblem(t, adopt(in.Client, Object{"secret": taken}), http.StatusConflict, "secret")
	}
	ExpectProblem(t, adopt(in.Client, Object{"signing": true, "scopes": []string{"admin"}}), http.StatusUnprocessableEntity, "signing")
	ExpectProblem(t, in.WithToken(secret).Do(t, http.MethodGet, LinksPath, nil), http.StatusUnauthorized, "")

	statuses := func(c *pithtest.Client, key string) []int {
		f := Foreign(c.WithToken(key))
		return []int{f.Shlink(t, "GET /tags", nil).Status, f.Yourls(t, "action=db-stats").Status, f.Send(t, "GET /api/v2/users", nil).Status}
	}
	guesser := in.From("127.0.0.2")
	defer guesser.Close()
	for range 3 {
		Same(t, "the right key", statuses(guesser, secret), []int{200, 200, 200})
	}
	Same(t, "three wrong keys", statuses(guesser, "0123456789"), []int{401, 403, 401})
	Same(t, "three more", statuses(guesser, "0123456789"), []int{401, 403, 429})
	Same(t, "the right key, past the limit", statuses(guesser, secret), []int{429, 429, 429})
	Same(t, "one of Pith's own tokens", statuses(guesser, in.AddToken(t, nil).Token), []int{200, 200, 200})
	Same(t, "another address", statuses(in.Client, secret), []int{200, 200, 200})
	Call[struct{}](t, in.Client, http.MethodDelete, "/tokens/"+token.ID, nil)
	Same(t, "once it is revoked", statuses(in.Client, secret), []int{401, 403, 401})
}

func TestCompatibleAPIsKeepToLimitsAndBlockLists(t *testing.T) {
	t.Parallel()
	in := Start(t, "--user-limit", "3/h")
	in.EditHosts(t, "block", Object{"add": []string{"spam.example"}})
	f := Foreign(in.Member(t, "ann"))
	shorten := func(long string) []pithtest.Response {
		return []pithtest.Response{
			f.Shlink(t, "POST /short-urls", Object{"longUrl": long}), f.Yourls(t, "action=shorturl&url="+long), f.Send(t, "POST /api/v2/links", Object{"target": long}),
		}
	}
	for _, r := range shorten("https://spam.example/") {
		ExpectHTML(t, r, http.StatusBadRequest, "spam.example")
	}
	limited := shorten(SomeURL)
	for i, want := range []string{`{"status":429}`, `{"status":"fail","code":"error:flood"}`, `{}`} {
		expectJSON(t, limited[i], http.StatusTooManyRequests, want)
		Same(t, "Retry-After", limited[i].Header.Get("Retry-After"), "1200")
	}
	Same(t, "the links", len(in.Everything(t)), 0)
}

func TestListsOfCompatibleAPIsHoldOnlyWhatTheKeyMaySee(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann, bob := in.Member(t, "ann"), in.Member(t, "bob")
	ann.Create(t, Object{"url": SomeURL, "key": "hers", "tags": []string{"both"}})
	bob.Create(t, Object{"url": SomeURL, "key": "his", "tags": []string{"both", "secret"}})
	for _, path := range []string{"hers", "his", "his", "unknown"} {
		in.Visit(t, path)
	}
	in.AwaitClicks(t)

	f := Foreign(ann)
	const one = `{"visits":{"data":[{}],"pagination":{"totalItems":1}}}`
	for path, want := range map[string]string{
		"/rest/v3/short-urls":                `{"shortUrls":{"data":[{"shortCode":"hers"}],"pagination":{"totalItems":1}}}`,
		"/rest/v3/short-urls?apiKeyName=bob": `{"shortUrls":{"data":[]}}`,
		"/rest/v3/tags/stats":                `{"tags":{"data":[{"tag":"both","shortUrlsCount":1,"visitsSummary":{"total":1}}]}}`,
		"/rest/v3/visits":                    `{"visits":{"nonOrphanVisits":{"total":1},"orphanVisits":{"total":0}}}`,
		"/rest/v3/visits/orphan":             `{"visits":{"data":[]}}`,
		"/rest/v3/visits/non-orphan":         one,
		"/rest/v3/tags/both/visits":          one,
		"/rest/v3/domains/DEFAULT/visits":    one,
		"/api/v2/links":                      `{"total":1,"data":[{"address":"hers"}]}`,
	} {
		expectJSON(t, f.Send(t, "GET "+path, nil), http.StatusOK, want)
	}
	expectJSON(t, f.Yourls(t, "action=stats&limit=9"), http.StatusOK, `{"stats":{"total_links":1,"total_clicks":1},"links":{"link_1":{"clicks":1}}}`)
	for _, owner := range []Foreigner{Foreign(bob), f} { // the URL is no repeat to the second
		expectJSON(t, owner.Yourls(t, "action=shorturl&url=example.org"), http.StatusOK, `{"status":"success"}`)
	}

	Same(t, "renaming", f.Shlink(t, "PUT /tags", Object{"oldName": "both", "newName": "mine"}).Status, http.StatusNoContent)
	Same(t, "deleting", f.Shlink(t, "DELETE /tags?tags[]=secret", nil).Status, http.StatusNoContent)
	Same(t, "the tags", [][]string{in.Get(t, "hers").Tags, in.Get(t, "his").Tags}, [][]string{{"mine"}, {"both", "secret"}})
}

func TestCompatibleAPIsAnswerAnyInputWithoutFailing(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "a", "tags": []string{"a"}})
	f := Foreign(in.Client)
	check := func(what string, r pithtest.Response) {
		if r.Status >= 500 || !strings.Contains(r.Header.Get("Content-Type"), "json") || InternalText.Match(r.Body) {
			t.Errorf("%.200s: %v", what, r)
		}
	}
	for _, odd := range []string{"%00", "%FF", "-99999999999999999999", "0000-01-01", "'%25_!", strings.Repeat("x", 3000)} {
		for path, names := range map[string]string{
			"/rest/v3/short-urls?":        "page itemsPerPage searchTerm tags[] excludeTags[] tagsMode startDate endDate domain apiKeyName orderBy",
			"/rest/v3/tags/stats?":        "searchTerm",
			"/rest/v3/visits/orphan?":     "type domain startDate endDate",
			"/rest/v3/visits/non-orphan?": "domain startDate endDate",
			"/rest/v3/short-urls/a?":      "domain",
			"/api/v2/links?":              "limit skip search",
			"/yourls-api.php?format=json&signature=" + f.Key + "&action=stats&":                  "limit start filter timestamp",
			"/yourls-api.php?format=json&signature=" + f.Key + "&action=expand&":                 "shorturl",
			"/yourls-api.php?format=json&signature=" + f.Key + "&action=shorturl&url=a.example&": "url keyword title",
			"/yourls-api.php?format=json&action=version&":                                        "signature username",
		} {
			for name := range strings.FieldsSeq(names) {
				check(path+name+"="+odd, f.Send(t, "GET "+strings.Replace(path, "?", "?"+name+"="+odd+"&", 1), nil))
			}
		}
		for _, path := range []string{"/rest/v3/short-urls/*", "/rest/v3/tags/*/visits", "/rest/v3/domains/*/visits", "/api/v2/links/*/stats"} {
			check(path+odd, f.Send(t, "GET "+strings.Replace(path, "*", odd, 1), nil))
		}
	}
	for _, body := range []string{"", "null", "[]", "{", `{"longUrl":1,"target":1,"redirectRules":[null],"oldName":"\u0000","newName":"b","domain":"\u0000"}`, strings.Repeat(" ", 1<<20+1)} {
		for _, request := range []string{
			"POST /rest/v3/short-urls", "POST /rest/v3/short-urls/a/redirect-rules", "PUT /rest/v3/tags", "PATCH /rest/v3/domains/redirects", "POST /api/v2/links",
		} {
			r := f.Send(t, request, body)
			check(request+" "+body, r)
			Same(t, request+" is refused", r.Status, http.StatusBadRequest)
		}
	}
}
