package compat_test

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

func TestKuttCreatesEditsAndDeletes(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	f := Foreign(in.Client)
	made := f.Send(t, "POST /api/v2/links", Object{"target": "example.com", "customurl": "menu", "description": "Lunch", "expire_in": "2 days", "password": "open sesame"})
	expectJSON(t, made, http.StatusCreated, `{"address":"menu","link":"https://sho.rt/menu","target":"https://example.com/","description":"Lunch","domain":null,
		"password":true,"banned":false,"expire_in":"2030-01-17T12:00:00.000Z","visit_count":0,"created_at":"2030-01-15T12:00:00.000Z"}`)
	ExpectPage(t, in.Visit(t, "menu"), http.StatusOK, `type="password"`)
	path := "/api/v2/links/" + Decode[Object](t, made.Body)["id"].(string)
	expectJSON(t, f.Send(t, "PATCH "+path, Object{"target": NumberedURL(1), "address": "lunch", "expire_in": "1.5h"}), http.StatusOK,
		`{"address":"lunch","description":"Lunch","password":true,"expire_in":"2030-01-15T13:30:00.000Z"}`)
	expectJSON(t, f.Send(t, "PATCH "+path, Object{"password": nil}), http.StatusOK, `{"password":false}`)
	in.ExpectRedirect(t, "lunch", NumberedURL(1))
	in.As("User-Agent", pithtest.LinuxFirefox, "Referer", "https://news.example/").ExpectRedirect(t, "menu", NumberedURL(1))
	in.AwaitClicks(t)

	stats := f.Send(t, "GET "+path+"/stats", nil)
	expectJSON(t, stats, http.StatusOK, `{"visit_count":2,"lastWeek":{"total":2,"views":[0,0,0,0,0,0,2]},"lastMonth":{"total":2},
		"lastDay":{"views":[`+strings.Repeat("0,", 23)+`2],"stats":{"country":[{"name":"unknown","value":2}]}},"lastYear":{"views":[`+strings.Repeat("0,", 11)+`2]}}`)
	ExpectHTML(t, stats, http.StatusOK, `{"name":"firefox","value":1}`, `{"name":"windows","value":1}`, `{"name":"news.example","value":1}`, `{"name":"direct","value":1}`)

	for field, body := range map[string]Object{
		"target": {"target": ""}, "address": {"target": SomeURL, "customurl": "lunch"},
		"expire_in": {"target": SomeURL, "expire_in": "59s"}, "domain": {"target": SomeURL, "domain": "no.example"},
	} {
		ExpectHTML(t, f.Send(t, "POST /api/v2/links", body), http.StatusBadRequest, `{"error":"`+field+": ")
	}
	ExpectHTML(t, f.Send(t, "DELETE /api/v2/links/lunch", nil), http.StatusNotFound, `{"error":`)
	ExpectHTML(t, f.Send(t, "DELETE "+path, nil), http.StatusOK, `{"message":`)
	in.ExpectStatus(t, "menu", http.StatusGone)
}

func TestKuttServesItsBrowserExtension(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	Call[struct{}](t, in.Client, http.MethodPost, "/domains", Object{"name": "go.example"})
	f, nobody := Foreign(in.Member(t, "ann")), Foreign(in.WithToken(""))
	Call[struct{}](t, in.Client, http.MethodPatch, "/users/ann", Object{"email": "ann@example.com"})
	preflight := nobody.Send(t, "OPTIONS /api/v2/links", nil, "Origin", "moz-extension://1234")
	Same(t, "the preflight", []any{preflight.Status, preflight.Header.Get("Access-Control-Allow-Origin"), preflight.Header.Get("Access-Control-Allow-Credentials")},
		[]any{http.StatusNoContent, "*", ""})
	expectText(t, nobody.Send(t, "GET /api/health", nil), http.StatusOK, "text/plain", "OK")
	expectJSON(t, f.Send(t, "GET /api/v2/users", nil), http.StatusOK, `{"apikey":"`+f.Key+`","email":"ann@example.com","domains":[{"address":"go.example","banned":false}]}`)

	asked := Object{"apikey": f.Key, "target": SomeURL, "reuse": true, "domain": "go.example"}
	made := nobody.Send(t, "POST /api/links", asked)
	ExpectHTML(t, made, http.StatusCreated, `"link":"https://go.example/`)
	expectJSON(t, nobody.Send(t, "POST /api/v2/links", asked), http.StatusOK, string(made.Body))
	f.Client.WithToken(f.Key).CreateMany(t, 51, Numbered)
	for query, want := range map[string]string{
		"":                               `{"total":52,"limit":10,"skip":0}`,
		"limit=99&skip=51":               `{"limit":50,"data":[` + string(made.Body) + `]}`,
		"limit=1":                        `{"data":[{"target":"https://example.com/50"}]}`,
		"search=example.com/49&limit=15": `{"total":1,"data":[{"target":"https://example.com/49"}]}`,
	} {
		expectJSON(t, nobody.Send(t, "GET /api/v2/links?apikey="+f.Key+"&"+query, nil), http.StatusOK, want)
	}
}

func TestKuttSaysWhereToFindALinksID(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "menu"})
	for _, request := range []string{"PATCH /api/v2/links/menu", "DELETE /api/v2/links/menu", "GET /api/v2/links/menu/stats"} {
		expectJSON(t, Foreign(in.Client).Send(t, request, nil), http.StatusNotFound, `{"error":"\"menu\" is not the id of a link; take that from the list of links"}`)
	}
}
