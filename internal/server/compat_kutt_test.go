package server_test

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

func TestKuttCreatesEditsAndDeletes(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", shortBase)
	f := foreign(in.Client)
	made := f.send(t, "POST /api/v2/links", object{"target": "example.com", "customurl": "menu", "description": "Lunch", "expire_in": "2 days", "password": "open sesame"})
	expectJSON(t, made, http.StatusCreated, `{"address":"menu","link":"https://sho.rt/menu","target":"https://example.com/","description":"Lunch","domain":null,
		"password":true,"banned":false,"expire_in":"2030-01-17T12:00:00.000Z","visit_count":0,"created_at":"2030-01-15T12:00:00.000Z"}`)
	expectPage(t, in.Visit(t, "menu"), http.StatusOK, `type="password"`)
	path := "/api/v2/links/" + decode[object](t, made.Body)["id"].(string)
	expectJSON(t, f.send(t, "PATCH "+path, object{"target": numberedURL(1), "address": "lunch", "expire_in": "1.5h"}), http.StatusOK,
		`{"address":"lunch","description":"Lunch","password":true,"expire_in":"2030-01-15T13:30:00.000Z"}`)
	expectJSON(t, f.send(t, "PATCH "+path, object{"password": nil}), http.StatusOK, `{"password":false}`)
	in.ExpectRedirect(t, "lunch", numberedURL(1))
	in.As("User-Agent", pithtest.LinuxFirefox, "Referer", "https://news.example/").ExpectRedirect(t, "menu", numberedURL(1))
	in.AwaitClicks(t)

	stats := f.send(t, "GET "+path+"/stats", nil)
	expectJSON(t, stats, http.StatusOK, `{"visit_count":2,"lastWeek":{"total":2,"views":[0,0,0,0,0,0,2]},"lastMonth":{"total":2},
		"lastDay":{"views":[`+strings.Repeat("0,", 23)+`2],"stats":{"country":[{"name":"unknown","value":2}]}},"lastYear":{"views":[`+strings.Repeat("0,", 11)+`2]}}`)
	expectHTML(t, stats, http.StatusOK, `{"name":"firefox","value":1}`, `{"name":"windows","value":1}`, `{"name":"news.example","value":1}`, `{"name":"direct","value":1}`)

	for field, body := range map[string]object{
		"target": {"target": ""}, "address": {"target": someURL, "customurl": "lunch"},
		"expire_in": {"target": someURL, "expire_in": "59s"}, "domain": {"target": someURL, "domain": "no.example"},
	} {
		expectHTML(t, f.send(t, "POST /api/v2/links", body), http.StatusBadRequest, `{"error":"`+field+": ")
	}
	expectHTML(t, f.send(t, "DELETE /api/v2/links/lunch", nil), http.StatusNotFound, `{"error":`)
	expectHTML(t, f.send(t, "DELETE "+path, nil), http.StatusOK, `{"message":`)
	in.ExpectStatus(t, "menu", http.StatusGone)
}

func TestKuttServesItsBrowserExtension(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", shortBase)
	call[struct{}](t, in.Client, http.MethodPost, "/domains", object{"name": "go.example"})
	f, nobody := foreign(in.member(t, "ann")), foreign(in.WithToken(""))
	call[struct{}](t, in.Client, http.MethodPatch, "/users/ann", object{"email": "ann@example.com"})
	preflight := nobody.send(t, "OPTIONS /api/v2/links", nil, "Origin", "moz-extension://1234")
	same(t, "the preflight", []any{preflight.Status, preflight.Header.Get("Access-Control-Allow-Origin"), preflight.Header.Get("Access-Control-Allow-Credentials")},
		[]any{http.StatusNoContent, "*", ""})
	expectText(t, nobody.send(t, "GET /api/health", nil), http.StatusOK, "text/plain", "OK")
	expectJSON(t, f.send(t, "GET /api/v2/users", nil), http.StatusOK, `{"apikey":"`+f.key+`","email":"ann@example.com","domains":[{"address":"go.example","banned":false}]}`)

	asked := object{"apikey": f.key, "target": someURL, "reuse": true, "domain": "go.example"}
	made := nobody.send(t, "POST /api/links", asked)
	expectHTML(t, made, http.StatusCreated, `"link":"https://go.example/`)
	expectJSON(t, nobody.send(t, "POST /api/v2/links", asked), http.StatusOK, string(made.Body))
	f.client.WithToken(f.key).CreateMany(t, 51, numbered)
	for query, want := range map[string]string{
		"":                               `{"total":52,"limit":10,"skip":0}`,
		"limit=99&skip=51":               `{"limit":50,"data":[` + string(made.Body) + `]}`,
		"limit=1":                        `{"data":[{"target":"https://example.com/50"}]}`,
		"search=example.com/49&limit=15": `{"total":1,"data":[{"target":"https://example.com/49"}]}`,
	} {
		expectJSON(t, nobody.send(t, "GET /api/v2/links?apikey="+f.key+"&"+query, nil), http.StatusOK, want)
	}
}

func TestKuttSaysWhereToFindALinksID(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": someURL, "key": "menu"})
	for _, request := range []string{"PATCH /api/v2/links/menu", "DELETE /api/v2/links/menu", "GET /api/v2/links/menu/stats"} {
		expectJSON(t, foreign(in.Client).send(t, request, nil), http.StatusNotFound, `{"error":"\"menu\" is not the id of a link; take that from the list of links"}`)
	}
}
