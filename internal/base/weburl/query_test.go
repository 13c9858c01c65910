package weburl

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestVisitorParametersReplaceThoseOfTheSameName(t *testing.T) {
	type merge struct{ destination, query, want string }
	tests := []merge{
		{"https://example.com/?a+b=1&c=2&a%20b=3", "%61+b=4", "https://example.com/?c=2&%61+b=4"},
		{"https://example.com/?a%2Bb=1&A=2", "a+b&a", "https://example.com/?a%2Bb=1&A=2&a+b&a"},
		{"https://example.com/?a=1#b?a=2", "a=3", "https://example.com/?a=3#b?a=2"},
		{"https://example.com/?", "a=100%", "https://example.com/?a=100%"},
		{"https://example.com/?=1&&b", "&c", "https://example.com/?=1&&b&&c"},
		{"https://example.com/", "a=\r\n é#\"<>\x7f", "https://example.com/?a=%0D%0A%20%C3%A9%23%22%3C%3E%7F"},
		{"mailto:team@example.com", "subject=hi", "mailto:team@example.com?subject=hi"},
	}
	for _, c := range loadCases(t).Forwarded {
		tests = append(tests, merge{c.URL, c.VisitQuery, c.Location})
	}
	for _, tt := range tests {
		if got := MergeQuery(tt.destination, tt.query); got != tt.want {
			t.Errorf("MergeQuery(%q, %q) = %q, want %q", tt.destination, tt.query, got, tt.want)
		}
	}
}

func TestNothingToMergeOrDecodeCostsNoAllocation(t *testing.T) {
	if allocs := testing.AllocsPerRun(100, func() { Readable(MergeQuery(ordinaryURL, "")) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func FuzzMergeQueryChangesOnlyTheQuery(f *testing.F) {
	for _, c := range loadCases(f).Forwarded {
		f.Add(c.URL, c.VisitQuery)
	}
	f.Add("https://example.com/?a+b=1&c#d", "a%20b=#\r\n@other.example/")
	policy := newPolicy(f)
	f.Fuzz(func(t *testing.T, raw, visitorQuery string) {
		destination, err := policy.Normalize(raw)
		if err != nil {
			return
		}
		merged := MergeQuery(destination, visitorQuery)
		before, after := split(destination), split(merged)
		own, all := strings.TrimPrefix(before.query, "?"), strings.TrimPrefix(after.query, "?")
		before.query, after.query = "", ""
		if before != after || unsafeInQuery.occursIn(all) {
			t.Fatalf("%q became %q", destination, merged)
		}
		if again := MergeQuery(merged, visitorQuery); again != merged && !slices.Contains(strings.Split(visitorQuery, "&"), "") {
			t.Fatalf("merging twice turned %q into %q", merged, again)
		}

		want, ownErr := url.ParseQuery(own)
		visitor, visitorErr := url.ParseQuery(visitorQuery)
		if ownErr != nil || visitorErr != nil {
			return
		}
		for name, values := range visitor {
			want[name] = values
		}
		if got, err := url.ParseQuery(all); err != nil || got.Encode() != want.Encode() {
			t.Fatalf("a server reads %q as %v, %v; want %v", merged, got, err, want)
		}
	})
}

func BenchmarkMergeQuery(b *testing.B) {
	for b.Loop() {
		MergeQuery(ordinaryURL, "utm_source=chat&lang=de")
	}
}
