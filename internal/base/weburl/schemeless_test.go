package weburl

import "testing"

func TestTextWithNoSchemeMustLookLikeAHost(t *testing.T) {
	t.Parallel()
	policy, err := NewPolicy(nil)
	if err != nil {
		t.Fatal(err)
	}
	type verdict struct{ typed, imported bool }
	for want, texts := range map[verdict][]string{
		{true, true}: {
			"e.com", "E.CO.ZA./a.pdf", "//e.com", "пример.рф/a", "me.github.io", "10.0.0.1/a", "[::1]/a", "localhost/a", "wiki.corp:8080", "wiki.internal/a",
			"https://wiki.corp/a", "https://menu.pdf", "mailto:a@e.com", "tel:1",
		},
		{true, false}:  {"n.a.", "t.b.d", "wiki.corp/a", "Leták.odt"},
		{false, false}: {"Brochure.pdf", "index.html#top", "index.php?id=1", "index.php/a"},
	} {
		for _, text := range texts {
			_, err := policy.Normalize(text)
			if got := (verdict{err == nil, CheckBareHost(text) == nil}); got != want {
				t.Errorf("%s: got %+v, want %+v", text, got, want)
			}
		}
	}
}
