package server_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pith/internal/testkit/pithtest"
)

func behindProxy() []string {
	return []string{"--trusted-proxy", "127.0.0.1", "--country-header", "X-Country"}
}

func when(kind string, values ...string) object { return object{"type": kind, "values": values} }

func whenQuery(name string, values ...string) object {
	return with(when("query", values...), object{"name": name})
}

func ruleTo(url string, conditions ...object) object { return object{"url": url, "when": conditions} }

// conditionCase holds for the first value of a header, or of the query if that is "?", and not for the second.
type conditionCase struct {
	condition          object
	header, holds, not string
}

func (c conditionCase) run(t *testing.T, in *instance) {
	t.Helper()
	l := in.Create(t, object{"url": someURL, "rules": []object{ruleTo(secretURL, c.condition)}})
	for value, want := range map[string]string{c.holds: secretURL, c.not: someURL} {
		visitor, path := in.Client, l.Key+"?"+value
		if c.header != "?" {
			visitor, path = in.As(c.header, value), l.Key
		}
		if err := visitor.TryExpect(path, http.StatusFound, want); err != nil {
			t.Errorf("%v with %s %q: %v", c.condition, c.header, value, err)
		}
	}
}

func TestEachConditionTellsVisitorsApart(t *testing.T) {
	alsoOnRedirectListener(t, TestEachConditionTellsVisitorsApart)
	t.Parallel()
	const (
		ua, language, address           = "User-Agent", "Accept-Language", "X-Forwarded-For"
		windows, iPhone, android, linux = pithtest.WindowsChrome, pithtest.IPhoneSafari, pithtest.AndroidChrome, pithtest.LinuxFirefox

		mac        = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15"
		iPad       = "Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
		chromebook = "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
		oldAndroid = "Mozilla/5.0 (Linux; U; Android 4.0.3; en-us; HTC Sensation Build/IML74K) AppleWebKit/534.30 (KHTML, like Gecko) Version/4.0 Mobile Safari/534.30"
	)
	in := start(t, behindProxy()...)
	for _, c := range []conditionCase{
		{when("device", "android"), ua, android, iPhone},
		{when("device", "ios"), ua, iPad, mac},
		{when("device", "mobile"), ua, iPhone, windows},
		{when("device", "mobile"), ua, android, ""},
		{when("device", "tablet"), ua, iPad, iPhone},
		{when("device", "windows"), ua, windows, linux},
		{when("device", "macos"), ua, mac, iPhone},
		{when("device", "linux"), ua, linux, android},
		{when("device", "chromeos"), ua, chromebook, linux},
		{when("device", "desktop"), ua, chromebook, android},
		{when("system", "iOS", "linux"), ua, linux, windows},
		{when("browser", "chrome"), ua, android, windows + " Edg/140.0.0.0"},
		{when("browser", "firefox"), ua, linux, windows},
		{when("browser", "edge"), ua, windows + " Edg/140.0.0.0", windows},
		{when("browser", "safari"), ua, iPhone, windows},
		{when("browser", "opera"), ua, windows + " OPR/120.0.0.0", windows},
		{when("browser", "android_browser"), ua, oldAndroid, android},
		{when("language", "de"), language, "en, de-AT;q=0.9", "en, de;q=0.8"},
		{when("language", "pt-BR"), language, "PT-br", "pt-PT, pt"},
		{when("language", "en"), language, "en", "*"},
		{when("country", "de", "AT"), "X-Country", "DE", "CH"},
		{when("ip", "192.0.2.7"), address, "192.0.2.7", "192.0.2.7, 192.0.2.70"},
		{when("ip", "192.0.2.0/25"), address, "::ffff:192.0.2.127", "192.0.2.128"},
		{when("ip", "198.51.*.*"), address, "198.51.100.1", "2001:db8::1"},
		{when("ip", "*.*.*.7"), address, "192.0.2.7", "192.0.2.77"},
		{when("ip", "2001:db8:1::/48"), address, "2001:db8:1::5", "2001:db8:2::5"},
		{whenQuery("ref", "a b", "c"), "?", "x=1&r%65f=a+b", "ref=C"},
		{whenQuery("ref"), "?", "ref=anything", "refs=1"},
		{whenQuery("ref"), "?", "ref", ""},
		{whenQuery("ref", ""), "?", "ref", "ref=x"},
		{whenQuery("ref", ""), "?", "ref=", ""},
	} {
		c.run(t, in)
	}
}

func TestRulesBelieveOnlyATrustedProxy(t *testing.T) {
	alsoOnRedirectListener(t, TestRulesBelieveOnlyATrustedProxy)
	t.Parallel()
	in := start(t, "--trusted-proxy", "192.0.2.1", "--country-header", "X-Country")
	in.Create(t, object{"key": "k", "url": someURL, "rules": []object{ruleTo(secretURL, when("country", "DE")), ruleTo(secretURL, when("ip", "192.0.2.7"))}})
	in.As("X-Country", "DE", "X-Forwarded-For", "192.0.2.7").ExpectRedirect(t, "k", someURL)
}

func TestRulesFindPlacesInAGeoIPFile(t *testing.T) {
	alsoOnRedirectListener(t, TestRulesFindPlacesInAGeoIPFile)
	t.Parallel()
	dir := os.Getenv("PITH_TEST_DATA")
	if dir == "" {
		t.Skip("set PITH_TEST_DATA to a folder that holds GeoLite2-City-Test.mmdb from maxmind/MaxMind-DB")
	}
	in := start(t, append(behindProxy(), "--geoip", filepath.Join(dir, "GeoLite2-City-Test.mmdb"))...)
	const london, linköping = "81.2.69.142", "89.160.20.112"
	conditionCase{when("country", "gb"), "X-Forwarded-For", london, linköping}.run(t, in)
	conditionCase{when("city", "LINKÖPING"), "X-Forwarded-For", linköping, london}.run(t, in)
	conditionCase{when("city", "london"), "X-Forwarded-For", london, "192.0.2.1"}.run(t, in)
}

func TestTimeConditionHoldsFromItsStartUntilItsEnd(t *testing.T) {
	alsoOnRedirectListener(t, TestTimeConditionHoldsFromItsStartUntilItsEnd)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": numberedURL(2), "rules": []object{
		ruleTo(numberedURL(3), when("time", in.clock.in(3*day)+"/")),
		ruleTo(numberedURL(1), when("time", "2030-01-16T17:45:00+05:45/"+in.clock.in(2*day))),
		ruleTo(numberedURL(0), when("time", "/"+in.clock.in(day))),
	}})
	for i := range 4 {
		in.ExpectRedirect(t, "k", numberedURL(i))
		in.clock.advance(day)
	}
}

func TestFirstRuleWhoseConditionsAllHoldWins(t *testing.T) {
	alsoOnRedirectListener(t, TestFirstRuleWhoseConditionsAllHoldWins)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": someURL, "variants": []object{{"url": numberedURL(3)}}, "rules": []object{
		ruleTo(numberedURL(0), whenQuery("a"), whenQuery("b")), ruleTo(numberedURL(1), whenQuery("a")), ruleTo(numberedURL(2), whenQuery("c")),
	}})
	for query, want := range map[string]int{"b&a&c": 0, "c&a": 1, "c": 2, "b": 3} {
		in.ExpectRedirect(t, "k?"+query, numberedURL(want))
	}
	in.Patch(t, "k", object{"rules": nil, "variants": nil})
	in.ExpectRedirect(t, "k?a", someURL)
}

func TestBadRulesNameTheirField(t *testing.T) {
	t.Parallel()
	in := start(t)
	good := when("system", "ios")
	refuse := func(field string, rules ...object) {
		t.Run(field, func(t *testing.T) {
			in.refuse(t, http.StatusUnprocessableEntity, field, object{"url": someURL, "rules": rules})
		})
	}
	refuse("rules", slices.Repeat([]object{ruleTo(someURL, good)}, 101)...)
	refuse("rules", slices.Repeat([]object{ruleTo(urlOfLength(30_000), good)}, 5)...)
	refuse("rules[0].url", ruleTo("javascript:alert(1)", good))
	refuse("rules[0].url", ruleTo(in.Base+"/loop", good))
	refuse("rules[0].when", ruleTo(someURL))
	refuse("rules[0].when", ruleTo(someURL, slices.Repeat([]object{good}, 11)...))
	for field, conditions := range map[string][]object{
		"type": {when("weather", "rain"), when("", "x"), when("weather"), with(when("query-param", "x"), object{"name": "n"})},
		"name": {when("query", "x"), with(good, object{"name": "n"})},
		"values": {
			when("system"), when("system", "mobile"), when("device", "fridge"), when("browser", ""), when("language", "*"), when("language", "de-"),
			when("country", "Germany"), when("country", "UK"), when("city", " "), when("ip", "192.0.2"), when("ip", "192.0.2.0/33"), when("ip", "192.0.2.1*"),
			when("time", "/"), when("time", in.clock.in(0)), when("time", in.clock.in(day)+"/"+in.clock.in(0)), when("city", tags(301)...),
		},
	} {
		for _, bad := range conditions {
			refuse("rules[1].when[1]."+field, ruleTo(someURL, good), ruleTo(someURL, good, bad))
		}
	}
}

func TestVariantsSplitByWeightAndStaySteadyAcrossNodesAndDays(t *testing.T) {
	alsoOnRedirectListener(t, TestVariantsSplitByWeightAndStaySteadyAcrossNodesAndDays)
	t.Parallel()
	const visitors = 400
	in := start(t, behindProxy()...)
	l := in.Create(t, object{"key": "ab", "url": someURL, "variants": []object{
		{"url": numberedURL(0), "weight": 3}, {"url": numberedURL(1), "weight": 0}, {"url": numberedURL(2), "name": "new"},
	}})
	same(t, "names", []string{l.Variants[0].Name, l.Variants[1].Name, l.Variants[2].Name}, []string{"A", "B", "new"})
	draw := func(n *instance) []string {
		drawn := make([]string, visitors)
		pithtest.Parallel(t, visitors, func(i int) error {
			r, err := n.As("X-Forwarded-For", fmt.Sprintf("198.18.%d.%d", i/256, i%256)).TryVisit("ab")
			drawn[i] = r.Location()
			return err
		})
		return drawn
	}
	first, shares := draw(in), map[string]int{}
	for _, url := range first {
		shares[url]++
	}
	// Five standard deviations either way.
	if n := shares[numberedURL(2)]; n < 57 || n > 143 || n+shares[numberedURL(0)] != visitors {
		t.Errorf("weights of 3, 0 and 1 gave %v", shares)
	}
	in.clock.advance(3 * day)
	same(t, "on another node and day", draw(in.another(t, behindProxy()...)), first)
}
