package weburl

import (
	"slices"
	"strings"
	"testing"
)

func TestAppendPathAddsToThePathOrRefuses(t *testing.T) {
	for _, c := range []struct{ destination, rest, want string }{
		{"https://a.example/", "x/y", "https://a.example/x/y"},
		{"https://a.example/d?q#f", "x", "https://a.example/d/x?q#f"},
		{"https://a.example/d", "", "https://a.example/d/"},
		{"https://a.example/d/", `é ?#\%2F`, "https://a.example/d/%C3%A9%20%3F%23%5C%2F"},
		{"https://a.example/d/", ".\t.", "https://a.example/d/.%09."},
		{"mailto:ann@a.example", "x", "mailto:ann@a.example"},
		{"https://a.example/d/", "..", ""},
		{"https://a.example/d/", "x/%2E", ""},
		{"https://a.example/d/", "x%5c..;a/y", ""},
	} {
		if got, ok := AppendPath(c.destination, c.rest); got != c.want || ok != (c.want != "") {
			t.Errorf("AppendPath(%q, %q) = %q, %v; want %q", c.destination, c.rest, got, ok, c.want)
		}
	}
}

func FuzzAppendPathStaysUnderTheDestination(f *testing.F) {
	for _, destination := range []string{"https://a.example", "https://u:p@a.example:8/d/e?q#f", "ftp://a.example/d/", "tel:1"} {
		for _, rest := range []string{"x", "/b.example", `\b.example`, "@b.example", "../x", "%2e%2E/x", ".\n./x", "?#", "%", "\xff\r\n", ".. "} {
			f.Add(destination, rest)
		}
	}
	f.Add("0.http", "/b.example") // the result looks like two URLs, which does not stop a browser
	policy := newPolicy(f)
	f.Fuzz(func(t *testing.T, raw, rest string) {
		destination, err := policy.Normalize(raw)
		if err != nil || len(destination)+3*len(rest) > 30_000 {
			return
		}
		url, ok := AppendPath(destination, rest)
		if !ok {
			return
		}
		landed, err := policy.NormalizeStored(url) // as a browser reads it
		before, after := split(destination), split(landed)
		under := after.path == before.path || strings.HasPrefix(after.path, strings.TrimSuffix(before.path, "/")+"/")
		if after.path = before.path; err != nil || !under || after != before || strings.ContainsAny(url, "\r\n\x00") {
			t.Fatalf("%q and %q give %q, which leads to %q (%v)", destination, rest, url, landed, err)
		}
	})
}

func TestParametersAreDecodedUntilTheVisitorStops(t *testing.T) {
	var got []string
	Parameters("a=1&&b+c=%C3%A9+%2B&d&e==%&stop&never", func(name, value string) bool {
		got = append(got, name, value)
		return name != "stop"
	})
	if want := []string{"a", "1", "b c", "é +", "d", "", "e", "=%", "stop", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCutFlagLeavesEverythingElseAsItWas(t *testing.T) {
	for query, want := range map[string]string{"": "", "qr": "", "qr=&qr": "", "a=%20&qr&b": "a=%20&b", "qr=1": "qr=1", "a=qr&&qrs": "a=qr&&qrs"} {
		if got, found := CutFlag(query, "qr"); got != want || found != (want != query) {
			t.Errorf("CutFlag(%q) = %q, %v; want %q", query, got, found, want)
		}
	}
}
