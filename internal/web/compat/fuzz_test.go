package compat_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

const shlinkRules = "/rest/v3/short-urls/menu/redirect-rules"

// fuzzedRequests reach the parsers that lie behind a route of any API: filters, cursors, rules, spans, forms and
// applied files. The text is a GET's query, and otherwise the body.
var fuzzedRequests = []struct{ method, path, seed string }{
	{"GET", "/api/v1/links", "q=Lunch é%25_ localhost/menu&tag=a&state=any&clicked=false&created_after=2020-01-31&sort=-clicks&count=true"},
	{"GET", "/api/v1/links", "sort=key&limit=1&cursor=eyJzIjp7IkZpZWxkIjoia2V5IiwiRGVzY2VuZGluZyI6ZmFsc2V9LCJrIjoiYSIsImkiOjF9"},
	{"GET", "/api/v1/links/menu/stats", `from=2020-01-31&to=2020-02-02T01:00:00Z&interval=day&country=!de&city=Paris, FR&referrer=\(none)&channel=a.example&language=de`},
	{"GET", "/api/v1/links/menu/visits", "limit=1&bot=false&device=mobile"},
	{"GET", "/api/v1/audit", "action=user&action=team.add&cursor=AAAAAAAAAAAAAAAAAAAAAAAGAAAAAAAA"},
	{"GET", "/rest/v3/short-urls", "searchTerm=a&tags[]=a&tags[1]=b&tagsMode=all&orderBy=title-DESC&startDate=2020-01-31 12:00:00&endDate=2040-01-31&page=2&itemsPerPage=1"},
	{"POST", "/api/v1/links", `{"url":"a.example","rules":[{"url":"b.example","when":[{"type":"ip","values":["127.*.0.*","::1/64"]},` +
		`{"type":"time","values":["2020-01-31T00:00:00Z/.."]},{"type":"query","name":"a"},{"type":"language","values":["pt_BR"]}]}]}`},
	{"POST", "/api/v1/links/apply?set=a&dry_run=true", "- key: 007\n  url: a.example\n  tags: [a, b]\n  max_clicks: 3\n  expires_at: 2040-01-31T00:00:00Z\n  forward_query: yes\n  card: {title: 404}\n"},
	{"POST", "/api/v1/links/apply?set=a&dry_run=true", "key,url,tags,max_clicks\na,a.example,a|b,3\n"},
	{"POST", "/api/v2/links", `{"target":"a.example","expire_in":"1.5 days","reuse":"true"}`},
	{"POST", "/rest/v3/short-urls", "longUrl=a.example&tags[0]=a&maxVisits=3&validUntil=2040-01-31T12:00:00+0100&findIfExists=true"},
	{"POST", shlinkRules, `{"redirectRules":[{"longUrl":"b.example","conditions":[{"type":"device","matchValue":"mobile"},` +
		`{"type":"after-date","matchValue":"2020-01-31T00:00:00Z"},{"type":"query-param","matchKey":"a","matchValue":"b"},{"type":"ip-address","matchValue":"10.0.0.0/8"}]}]}`},
}

// escapeQuery keeps the names and values of a query as they are typed.
func escapeQuery(text string) string {
	return strings.NewReplacer("%26", "&", "%3D", "=").Replace(url.QueryEscape(text))
}

func FuzzARequestIsServedOrRefusedAsTheCallersFault(f *testing.F) {
	in := Start(f)
	in.Create(f, Object{"url": SomeURL, "key": "menu", "title": "Lunch", "tags": []string{"a"}})
	send := func(t testing.TB, which uint8, text string) (path string, _ pithtest.Response) {
		r := fuzzedRequests[int(which)%len(fuzzedRequests)]
		mediaType := "application/json"
		switch {
		case r.method == http.MethodGet:
			return r.path, in.Do(t, r.method, r.path+"?"+escapeQuery(text[:min(len(text), 2000)]), nil, "X-Api-Key", in.Token)
		case r.seed[0] != '{':
			mediaType = urlEncoded
		}
		return r.path, in.Do(t, r.method, r.path, text, "X-Api-Key", in.Token, "Content-Type", mediaType)
	}
	for i, r := range fuzzedRequests {
		if _, answer := send(f, uint8(i), r.seed); answer.Status >= http.StatusMultipleChoices {
			f.Errorf("the seed for %s is refused: %v", r.path, answer)
		}
		f.Add(uint8(i), r.seed)
	}

	f.Fuzz(func(t *testing.T, which uint8, text string) {
		path, r := send(t, which, text)
		if r.Status >= http.StatusInternalServerError || !json.Valid(r.Body) {
			t.Fatalf("%s answered %v", path, r)
		}
		switch {
		case r.Status == http.StatusCreated && path == "/api/v1/links":
			if visit := in.Do(t, http.MethodGet, "/"+url.PathEscape(Decode[struct{ Key string }](t, r.Body).Key)+"?a=b", nil); visit.Status >= http.StatusInternalServerError {
				t.Fatalf("a visit to the new link got %v", visit)
			}
		case r.Status == http.StatusOK && path == shlinkRules:
			// Shlink's clients edit rules by sending back what they were given.
			if _, again := send(t, which, string(r.Body)); string(again.Body) != string(r.Body) {
				t.Fatalf("the rules %s are saved again as %v", r.Body, again)
			}
		}
	})
}
