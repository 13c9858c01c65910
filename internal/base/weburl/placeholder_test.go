package weburl

import (
	"strings"
	"testing"
)

func TestPlaceholdersAreFilledInAndNeverChangeTheHost(t *testing.T) {
	t.Parallel()
	urls, err := NewPolicy([]string{"app"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ template, path, want string }{
		{"https://a.example/{DOMAIN}/{ORIGINAL_PATH}", "x/caf%C3%A9", "https://a.example/sho.rt/x/caf%C3%A9"},
		{"https://a.example/old{ORIGINAL_PATH}", "", "https://a.example/old/"},
		{"https://a.example/?d={DOMAIN}&p={ORIGINAL_PATH}#{ORIGINAL_PATH}", "a&b=%20", "https://a.example/?d=sho.rt&p=%2Fa%26b%3D%2520#%2Fa%26b%3D%2520"},
		{"https://a.example/?p=%7BORIGINAL_PATH%7D", "../x", "https://a.example/?p=%2F..%2Fx"},
		{"https://a.example/{ORIGINAL_PATH}", "//b.example", "https://a.example/b.example"},
		{"https://a.example/{ORIGINAL_PATH}", `\@b.example#é`, "https://a.example/%5C@b.example%23%C3%A9"},
		{"https://a.example/{ORIGINAL_PATH}", "%7BDOMAIN%7D", "https://a.example/%7BDOMAIN%7D"},
		{"app:{ORIGINAL_PATH}", "/b.example", "app:%2F%2Fb.example"},
		{"https://a.example/{other}", "x", "https://a.example/%7Bother%7D"},
		{"https://a.example/docs/{ORIGINAL_PATH}", "%2e%2e/admin", ""},
		{"https://a.example/?{ORIGINAL_PATH}", strings.Repeat("&", MaxLength/2), ""},
	} {
		template, err := urls.Normalize(c.template)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := parseBase(t, "https://sho.rt:8443").FillIn(template, c.path); got != c.want || ok != (c.want != "") {
			t.Errorf("%s with %.40q = %q, %v; want %q", c.template, c.path, got, ok, c.want)
		}
	}
}
