package weburl

import (
	"regexp"
	"runtime"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

const ordinaryURL = "https://www.example.com/articles/2025/how-to-shorten?utm_source=mail&id=12345#top"

func addSeeds(f *testing.F) {
	cases := loadCases(f)
	for _, c := range append(cases.Accepted, cases.Refused...) {
		f.Add(c.URL)
	}
	for _, seed := range []string{
		ordinaryURL, `http:\\u:p@a@0x7f.1:080\a/%2E./.%2e/b/.?'#` + "`", "app://h:1/a/../..//b", "app:/.//a/..",
		"app://", "app://[::1]?a", "wss://%41.example:443", "mailto:a b ?c", "https://a_b.ü.example./",
	} {
		f.Add(seed)
	}
}

func FuzzNormalizedURLsAreSafeAndStable(f *testing.F) {
	addSeeds(f)
	policy := newPolicy(f, "app", "wss")
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := policy.Normalize(raw)
		if err != nil {
			return
		}
		if strings.ContainsFunc(got, func(r rune) bool { return r < ' ' || r > '~' }) || strings.HasSuffix(got, " ") {
			t.Fatalf("%q is unsafe in a header", got)
		}
		if again, err := policy.Normalize(got); err != nil || again != got {
			t.Fatalf("%q normalises again to %q, %v", got, again, err)
		}
	})
}

// This holds the fast path, and the domains and paths that are settled here, to the library.
func FuzzNormalizeAgreesWithTheLibrary(f *testing.F) {
	addSeeds(f)
	correctedHost := regexp.MustCompile(`(?i)xn--|[^ -~]|(^|\.)(0x?)?[+-]|[0-9a-f]{16}|^\[\[|\]\]`)
	withNewerEscapes := strings.NewReplacer("^", "%5E", " ?", "%20?", " #", "%20#")
	f.Fuzz(func(t *testing.T, raw string) {
		input, err := clean(raw)
		p := split(input)
		if err != nil || p.scheme == "" || p.scheme == "file" || len(input) > maxAuthority/3 ||
			correctedHost.MatchString(Unescape(p.host+p.port)) {
			return
		}
		got, err := normalize(input)
		want, wantErr := whatwg.Parse(raw)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("%q: got %q, %v; the library's error is %v", raw, got, err, wantErr)
		}
		if err == nil && withNewerEscapes.Replace(got) != withNewerEscapes.Replace(want.Href(false)) {
			t.Fatalf("%q: got %q, but the library gives %q", raw, got, want.Href(false))
		}
	})
}

// awkwardURLs are the largest inputs of the shapes that could take quadratic time.
func awkwardURLs() map[string]string {
	fill := func(prefix, unit, suffix string, size int) string {
		return prefix + strings.Repeat(unit, (size-len(prefix)-len(suffix))/len(unit)) + suffix
	}
	var distinct strings.Builder
	for r := '一'; distinct.Len() < maxAuthority-3; r++ {
		distinct.WriteRune(r)
	}
	return map[string]string{
		"segments":         fill("https://example.com:1", "/", "", MaxLength),
		"dot segments":     fill("https://example.com", "/a/b/..", "", MaxLength),
		"no authority":     fill("tel:", "/a", "", MaxLength),
		"opaque path":      fill("mailto:", "%", "", MaxLength),
		"query":            fill("https://example.com/?", `"`, "", MaxLength),
		"scheme":           fill("", "a", ":", MaxLength),
		"long credentials": fill("https://", "@", "example.com", MaxLength),
		"credentials":      fill("https://", "@", "example.com", maxAuthority),
		"opaque host":      fill("tel://", "%", "", maxAuthority),
		"punycode":         "https://" + distinct.String(),
	}
}

// The library's quadratic work is all copying, so bytes allocated reveal it without a clock.
func TestNoInputCausesQuadraticCopying(t *testing.T) {
	policy := newPolicy(t)
	for name, raw := range awkwardURLs() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = policy.Normalize(raw)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32<<20 {
			t.Errorf("%s: allocated %d MiB", name, allocated>>20)
		}
	}
}

func BenchmarkNormalize(b *testing.B) {
	inputs := awkwardURLs()
	inputs["ordinary"] = ordinaryURL
	inputs["ordinary with a port"] = strings.Replace(ordinaryURL, ".com", ".com:8443", 1)
	policy := newPolicy(b)
	for name, raw := range inputs {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = policy.Normalize(raw)
			}
		})
	}
}

func BenchmarkLibraryAlone(b *testing.B) {
	for b.Loop() {
		url, _ := whatwg.Parse(ordinaryURL)
		url.Href(false)
	}
}
