package weburl

import (
	"errors"
	"testing"
)

func TestAURLThatRunsOnIntoASecondIsRefused(t *testing.T) {
	t.Parallel()
	policy, _ := NewPolicy(nil)
	for raw, want := range map[string]error{
		"https://shop.example/nhttps://shop.example/o":               errGlued,
		"shop.example/p/7http://other.example":                       errGlued,
		"https://shop.example/https://shop.example/":                 errGlued,
		"https://shop.example/?id=5https://shop.example/?id=6":       errGlued,
		"https://web.archive.org/web/2020/https://example.com/":      nil,
		"https://web.archive.org/web/2020id_/http://a.example/":      nil,
		"https://shop.example/login?u=https://shop.example/cart":     nil,
		"https://shop.example/a%20https://b.example/":                nil,
		"https://search.example/?q=seehttps://b.example/":            nil,
		"https://registry.example/git+https://b.example/x":           nil,
		"https://shop.example/nhttps%3A//shop.example/o":             nil,
		"https://shop.example/#/go/https://shop.example/":            nil,
		"mailto:a@shop.example?body=https://a.example/https://b.org": nil,
	} {
		if _, err := policy.Normalize(raw); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", raw, err, want)
		}
		if _, err := policy.NormalizeStored(raw); err != nil {
			t.Errorf("%s is refused although it is stored: %v", raw, err)
		}
	}
}
