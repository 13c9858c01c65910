package pull

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"
)

// pullFrom runs a pull against a stand-in that answers in the shapes of the service's source.
func pullFrom(t *testing.T, service string, serve http.HandlerFunc) (lines []string, warnings string, err error) {
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "secret" {
			t.Errorf("%s came without the key", r.URL)
		}
		serve(w, r)
	}))
	defer old.Close()
	var out strings.Builder
	err = From(t.Context(), service, Options{
		URL: old.URL + "/", APIKey: "secret", firstWait: time.Millisecond, Progress: func(int, int) {}, Warn: func(m string) { warnings += m },
	}, &out)
	return strings.Split(strings.TrimSpace(out.String()), "\n"), warnings, err
}

func TestShlinkGivesLinksRulesAndVisits(t *testing.T) {
	failed := false
	lines, warnings, err := pullFrom(t, "shlink", func(w http.ResponseWriter, r *http.Request) {
		q := r.URL.Query()
		switch r.URL.Path + " " + q.Get("domain") + " " + q.Get("page") {
		case "/rest/v3/short-urls  1":
			fmt.Fprint(w, `{"shortUrls":{"pagination":{"pagesCount":2,"totalItems":2},"data":[{"shortCode":"a/ü","shortUrl":"https://b.example/a/ü","longUrl":"https://e.com",
				"dateCreated":"2025-01-01T00:00:00+01:00","domain":"b.example","title":null,"tags":["t"],"forwardQuery":false,"hasRedirectRules":true,
				"meta":{"validSince":null,"validUntil":"2030-01-01T00:00:00+00:00","maxVisits":2},"visitsSummary":{"total":2,"nonBots":1,"bots":1}}]}}`)
		case "/rest/v3/short-urls  2":
			if failed = !failed; failed {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			fmt.Fprint(w, `{"shortUrls":{"pagination":{"pagesCount":2,"totalItems":2},"data":[{"shortCode":"z","shortUrl":"https://s.example/z","longUrl":"https://e.com/z","domain":null,"hasRedirectRules":false}]}}`)
		case "/rest/v3/short-urls/a/ü/redirect-rules b.example ":
			fmt.Fprint(w, `{"redirectRules":[
				{"longUrl":"https://2.com","priority":2,"conditions":[{"type":"valueless-query-param","matchKey":"x","matchValue":null},{"type":"before-date","matchValue":"2030-01-01T00:00:00+00:00"}]},
				{"longUrl":"https://1.com","priority":1,"conditions":[{"type":"device","matchKey":null,"matchValue":"mobile"}]},
				{"longUrl":"https://3.com","priority":3,"conditions":[{"type":"language","matchValue":"de"},{"type":"moon-phase","matchValue":"full"}]}]}`)
		case "/rest/v3/short-urls/a/ü/visits b.example 1", "/rest/v3/short-urls/a/ü/visits b.example 2":
			fmt.Fprintf(w, `{"visits":{"pagination":{"pagesCount":2},"data":[{"referer":"","date":"2025-02-0%sT00:00:00+00:00","userAgent":"UA","potentialBot":%t,"redirectUrl":null,"visitLocation":{"countryCode":"DE","cityName":"Köln"}}]}}`,
				q.Get("page"), q.Get("page") == "2")
		default:
			t.Errorf("asked for %s", r.URL)
		}
	})
	want := `{"key":"a/ü","domain":"b.example","url":"https://e.com","title":"","tags":["t"],"created_at":"2025-01-01T00:00:00+01:00","starts_at":"","expires_at":"2030-01-01T00:00:00+00:00","max_clicks":2,"disabled":true,"forward_query":false,` +
		`"rules":[{"url":"https://1.com","when":[{"type":"device","values":["mobile","tablet"]}]},{"url":"https://2.com","when":[{"type":"query","name":"x","values":[""]},{"type":"time","values":["/2030-01-01T00:00:00+00:00"]}]}],"clicks":1}
{"visit":{"domain":"b.example","key":"a/ü","at":"2025-02-01T00:00:00+00:00","user_agent":"UA","country":"DE","city":"Köln","bot":false}}
{"visit":{"domain":"b.example","key":"a/ü","at":"2025-02-02T00:00:00+00:00","user_agent":"UA","country":"DE","city":"Köln","bot":true}}
{"key":"z","domain":"s.example","url":"https://e.com/z","title":"","tags":[],"created_at":"","starts_at":"","expires_at":"","max_clicks":0,"disabled":false,"forward_query":true,"rules":[],"clicks":0}`
	if got := strings.Join(lines, "\n"); got != want || err != nil {
		t.Errorf("got %v\n%s", err, got)
	}
	if !strings.Contains(warnings, "moon-phase") || !strings.Contains(warnings, "bots used up its limit") {
		t.Errorf("warned of %q", warnings)
	}
}

// kuttWith lists the newest first, and changes its number of links after each page.
func kuttWith(total, change int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/admin") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		skip, _ := strconv.Atoi(r.URL.Query().Get("skip"))
		var data []string
		for n := total - skip; n > max(0, total-skip-50); n-- {
			data = append(data, fmt.Sprintf(`{"id":"u%d","address":"k%[1]d","link":"https://kutt.example/k%[1]d","target":"https://e.com","description":null,"domain":null,`+
				`"password":true,"banned":false,"expire_in":"2030-01-01 10:00:00","visit_count":3,"created_at":"2025-01-01T00:00:00.000Z"}`, n))
		}
		fmt.Fprintf(w, `{"total":%d,"limit":50,"skip":%d,"data":[%s]}`, total, skip, strings.Join(data, ","))
		total += change
	}
}

func TestKuttGivesEachLinkOnceWhileMoreAreMade(t *testing.T) {
	lines, _, err := pullFrom(t, "kutt", kuttWith(120, 1))
	const last = `{"key":"k1","domain":"kutt.example","url":"https://e.com","notes":"","created_at":"2025-01-01T00:00:00.000Z","expires_at":"2030-01-01 10:00:00Z","disabled":false,"has_password":true,"clicks":3}`
	if err != nil || len(lines) != 120 || lines[119] != last {
		t.Errorf("got %d lines, %v, ending in %s", len(lines), err, lines[len(lines)-1])
	}
}

func TestAPullThatFailsSaysWhy(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
		}
	}
	for want, serve := range map[string]http.HandlerFunc{
		"--api-key": status(401), "/elsewhere": status(302), "503": status(503), "not from Kutt's API": status(200), "were deleted": kuttWith(120, -1),
	} {
		if _, _, err := pullFrom(t, "kutt", serve); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAKuttAdminsKeyBringsEveryLink(t *testing.T) {
	lines, _, err := pullFrom(t, "kutt", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v2/links/admin" {
			fmt.Fprint(w, `{"total":0,"data":[]}`)
			return
		}
		fmt.Fprint(w, `{"total":2,"data":[
			{"id":"u2","address":"b","link":{"address":"b","link":"own.example/b","url":"http://own.example/b"},"target":"https://e.com/b","domain":"own.example",
				"banned":1,"password":false,"expire_in":null,"description":null,"visit_count":"1,204","user_id":7,"email":"ann@example.com"},
			{"id":"u1","address":"a","link":{"address":"a","link":"kutt.example/a","url":"https://kutt.example/a"},"target":"https://e.com/a","domain":"kutt.example",
				"banned":false,"password":false,"expire_in":null,"description":null,"visit_count":"0","user_id":null,"email":null}]}`)
	})
	const want = `{"key":"b","domain":"own.example","url":"https://e.com/b","notes":"","created_at":"","expires_at":"","disabled":true,"clicks":1204}
{"key":"a","domain":"kutt.example","url":"https://e.com/a","notes":"","created_at":"","expires_at":"","disabled":false,"clicks":0}`
	if got := strings.Join(lines, "\n"); got != want || err != nil {
		t.Errorf("got %v\n%s", err, got)
	}
}
