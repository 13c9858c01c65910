package dashboard

import (
	"slices"
	"testing"
)

func TestListsAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string][]string{
		"":                        nil,
		" a ,b,, c d ,":           {"a", "b", "c d"},
		`Berlin, "London, GB" ,x`: {"Berlin", "London, GB", "x"},
		`""`:                      {""},
		`"big" sale, 12", 'a'`:    {`"big" sale`, `12"`, "'a'"},
		`"open, shut`:             {`"open`, "shut"},
	} {
		if got := splitList(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzListsSurviveTheirField(f *testing.F) {
	f.Add("London, GB", "", ` "a\ `)
	f.Add(`"`, `a"`, "\u00a0b")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		items := []string{a, b, c}
		if got := splitList(joinList(items)); !slices.Equal(got, items) {
			t.Errorf("%q became %q", items, got)
		}
	})
}
