package weburl

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

type destinationCases struct {
	Accepted, Refused, Forwarded []struct {
		URL, Location string
		VisitQuery    string `json:"visit_query"`
	}
}

func loadCases(tb testing.TB) destinationCases {
	tb.Helper()
	var cases destinationCases
	readJSON(tb, "../../../testdata/cases/destinations.json", &cases)
	return cases
}

func readJSON[T any](tb testing.TB, path string, into *T) {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		tb.Fatal(err)
	}
}

func newPolicy(tb testing.TB, extraSchemes ...string) *Policy {
	tb.Helper()
	policy, err := NewPolicy(extraSchemes)
	if err != nil {
		tb.Fatal(err)
	}
	return policy
}

func TestNormalizeLeadsWhereABrowserWould(t *testing.T) {
	longest := "https://example.com/" + strings.Repeat("/", MaxLength-len("https://example.com/"))
	cases := map[string]string{
		longest:                          longest,
		"//example.com/a":                "https://example.com/a",
		"example.com?to=a@b.example":     "https://example.com/?to=a@b.example",
		"example.com/a:b":                "https://example.com/a:b",
		"LOCALHOST":                      "https://localhost/",
		"intranet:8080":                  "https://intranet:8080/",
		"192.0.2.1:81/a":                 "https://192.0.2.1:81/a",
		"[2001:DB8::1]":                  "https://[2001:db8::1]/",
		"bücher。example":                 "https://xn--bcher-kva.example/",
		"tel:123":                        "tel:123",
		"tel:+1 555 ;x ?y":               "tel:+1 555 ;x%20?y",
		"magnet:/.//a":                   "magnet:/.//a",
		"\thttps://example.com/a b: c\t": "https://example.com/a%20b:%20c",
		"example.com/to/https://b.example?u=https://c.example,https://d.example": "https://example.com/to/https://b.example?u=https://c.example,https://d.example",
		"example.com/My Site.old/about example.com":                              "https://example.com/My%20Site.old/about%20example.com",
		"https://example.com:443/a/../^":                                         "https://example.com/%5E",
		"https://FAẞ.example":                                                    "https://xn--fa-hia.example/",
		"https://a_b.bücher.example":                                             "https://a_b.xn--bcher-kva.example/",
		"https://example.com.xn--/":                                              "https://example.com.xn--/",
		"https://1.-2/":                                                          "https://1.-2/",
		"https://BÜCHER.example./":                                               "https://xn--bcher-kva.example./",
	}
	for _, c := range loadCases(t).Accepted {
		cases[c.URL] = c.Location
	}
	policy := newPolicy(t)
	for raw, want := range cases {
		if got, err := policy.Normalize(raw); err != nil || got != want {
			t.Errorf("Normalize(%.80q) = %.80q, %v; want %.80q", raw, got, err, want)
		}
	}
}

func TestNormalizeRefusesAndSaysWhy(t *testing.T) {
	cases := map[string][]string{
		"UTF-8":          {"https://example.com/\xff"},
		"32 KiB":         {"https://example.com/" + strings.Repeat("a", MaxLength), "https://example.com/" + strings.Repeat("é", MaxLength/4)},
		"2 KiB":          {"https://" + strings.Repeat("a", 3000), "https://" + strings.Repeat("é", 500) + "@example.com"},
		"mailto:":        {"user@example.com"},
		"never allowed":  {"\x01VBScript:x", "blob:https://example.com/1"},
		"--allow-scheme": {"slack://open", strings.Repeat("a", 5000) + ":b"},
		"not a URL":      {"3.14", "12:30", "./a.html", "../a", "hello.", "see example.com", "///example.com", "?a.b"},
		"one URL": {
			"example.com\tHome", "example.com\nHome", "https://example.com/a\r\nb", "java\nscript:1", "example.com/a\u2028b",
			"https://example.com/a\u00A0HTTP://b.example", "https://example.com/a (https://b.example)", "example.com/a; www.example.org",
			"example.com/a example.org/b", "mailto:a@example.com mailto:b@example.com", "https://example.comhttps://example.org/a",
		},
		"mistyped host": {"https://example,com/", "example..com", "https://.example.com", "https://example.com../", "www.example,com", "https://example.com;", "ftp://a%2Cb.example"},
		"no host":       {"https://user@/", "http:"},
		"port":          {"example.com:99999", "https://example.com:x/"},
		"valid domain":  {"https://1.+2.3.4/", "https://[[::1]]/", "https://[::1]]/", "https://%FF/", "https://256.1.1.1/"},
	}
	for _, c := range loadCases(t).Refused {
		cases[""] = append(cases[""], c.URL)
	}
	policy := newPolicy(t)
	for reason, inputs := range cases {
		for _, raw := range inputs {
			got, err := policy.Normalize(raw)
			if err == nil || !strings.Contains(err.Error(), reason) || len(err.Error()) > 150 {
				t.Errorf("Normalize(%.60q) = %.60q, %v; want a short error with %q", raw, got, err, reason)
			}
		}
	}
}

func TestExtraSchemesAreAllowedHoweverTheyAreWritten(t *testing.T) {
	for _, scheme := range []string{"web+app", "Web+App:", " web+app:// "} {
		if got, err := newPolicy(t, scheme).Normalize("WEB+APP://Open/a b"); err != nil || got != "web+app://Open/a%20b" {
			t.Errorf("with %q allowed: %q, %v", scheme, got, err)
		}
	}
}

func TestUnsafeOrMalformedSchemesCannotBeAllowed(t *testing.T) {
	for _, scheme := range []string{"JavaScript", "data:", "file://", "blob", "vbscript", "", ":", "1a", "a b", "a:b", "a:/", "é"} {
		if _, err := NewPolicy([]string{scheme}); err == nil {
			t.Errorf("%q was accepted", scheme)
		}
	}
}
