package weburl

import "testing"

func parseBase(t *testing.T, raw string) Base {
	t.Helper()
	base, err := ParseBase(raw)
	if err != nil {
		t.Fatalf("ParseBase(%q): %v", raw, err)
	}
	return base
}

func TestBaseIsNormalisedWithoutATrailingSlash(t *testing.T) {
	for _, tt := range []struct{ raw, url, path string }{
		{"HTTPS://Example.com:443/", "https://example.com", ""},
		{"http://[::1]:8080/go//", "http://[::1]:8080/go", "/go"},
		{"https://bücher.example/é", "https://xn--bcher-kva.example/%C3%A9", "/%C3%A9"},
	} {
		if base := parseBase(t, tt.raw); base.String() != tt.url || base.Path() != tt.path {
			t.Errorf("ParseBase(%q) = %q with path %q", tt.raw, base, base.Path())
		}
	}
}

func TestBaseMustBeAPlainWebURL(t *testing.T) {
	for _, raw := range []string{
		"", "example.com", "ftp://example.com", "https://", "https://u@example.com", "https://example.com?", "https://example.com/#a",
	} {
		if _, err := ParseBase(raw); err == nil {
			t.Errorf("%q was accepted", raw)
		}
	}
}

func TestShortURLEncodesOnlyWhatItMust(t *testing.T) {
	base := parseBase(t, "https://example.com/go")
	for key, want := range map[string]string{
		"aZ0/-_.~+": "aZ0/-_.~+", "café": "caf%C3%A9", `a b?#%\)`: "a%20b%3F%23%25%5C%29",
	} {
		if got := base.ShortURL(key); got != "https://example.com/go/"+want {
			t.Errorf("ShortURL(%q) = %q", key, got)
		}
	}
}

func TestWithinRecognisesEverySpellingOfThisInstance(t *testing.T) {
	for _, tt := range []struct {
		base, destination, rawPath string
		ok                         bool
	}{
		{"https://example.com", "https://example.com/a/caf%C3%A9?x#y", "a/caf%C3%A9", true},
		{"https://example.com", "http://u:p@example.com./a", "a", true},
		{"https://example.com", "http://example.com:443/", "", true},
		{"https://example.com", "https://example.com:8443/a", "", false},
		{"https://example.com", "https://www.example.com/a", "a", true},
		{"https://www.example.com", "https://example.com/a", "a", true},
		{"https://example.com", "https://example.com@other.example/a", "", false},
		{"https://example.com", "ftp://example.com/a", "", false},
		{"https://example.com/go", "https://example.com/go/a", "a", true},
		{"https://example.com/go", "https://example.com/go?a", "", true},
		{"https://example.com/go", "https://example.com/gopher", "", false},
		{"http://127.0.0.1:8080", "http://localhost:8080/a", "a", true},
		{"http://localhost:8080", "http://[::1]:8080/a", "a", true},
		{"http://localhost:8080", "http://localhost/a", "", false},
	} {
		if rawPath, ok := parseBase(t, tt.base).Within(tt.destination); rawPath != tt.rawPath || ok != tt.ok {
			t.Errorf("%s within %s = %q, %v", tt.destination, tt.base, rawPath, ok)
		}
	}
}
