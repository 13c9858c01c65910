package keytext

import (
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

type pathCases struct {
	Keys        []string
	Visits      []struct{ Path, Key string }
	RefusedKeys []string `json:"refused_keys"`
}

func loadPathCases(tb testing.TB) pathCases {
	tb.Helper()
	data, err := os.ReadFile("../../../testdata/cases/paths.json")
	if err != nil {
		tb.Fatal(err)
	}
	var cases pathCases
	if err := json.Unmarshal(data, &cases); err != nil {
		tb.Fatal(err)
	}
	return cases
}

func TestVisitsFindTheKeyThatWasMeant(t *testing.T) {
	cases := loadPathCases(t)
	for _, visit := range cases.Visits {
		path, _, _ := strings.Cut(visit.Path[1:], "?")
		got := ""
		for _, c := range Candidates(Decode(path)) {
			if slices.Contains(cases.Keys, c.Key) {
				got = c.Key
				break
			}
		}
		if got != visit.Key {
			t.Errorf("%s found %q, want %q", visit.Path, got, visit.Key)
		}
	}
}

func TestDecodeUnescapesOnceAndKeepsWhatIsBroken(t *testing.T) {
	for raw, want := range map[string]string{
		"a+b": "a+b", "a%2Fb%2fc": "a/b/c", "%2541": "%41", "%FF": "\xff", "e\u0301": "é",
		"100%": "100%", "%4": "%4", "%zz%41": "%zzA", "%%41": "%A",
	} {
		if got := Decode(raw); got != want {
			t.Errorf("Decode(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestCandidatesComeBestFirst(t *testing.T) {
	tests := []struct {
		path         string
		exact, lower []string
	}{
		{"", nil, nil},
		{"menu", []string{"menu"}, nil},
		{"aB3xK9z", []string{"aB3xK9z"}, []string{"ab3xk9z"}},
		{"c++", []string{"c++"}, nil},
		{"a-", []string{"a-"}, nil},
		{"v1.)", []string{"v1.)", "v1.", "v1"}, nil},
		{"Menu),", []string{"Menu),", "Menu"}, []string{"menu),", "menu"}},
		{"a_*>”", []string{"a_*>”", "a_", "a"}, nil},
		{"a~\xe2\x80", []string{"a~", "a"}, nil},
		{"a\x00\r\n", []string{"a"}, nil},
		{"a\xffb\u200B", nil, nil},
		{"\uFEFFm\u00ADe\u200Fnu", []string{"\uFEFFm\u00ADe\u200Fnu", "menu"}, nil},
		{"e\u200B\u0301", []string{"e\u200B\u0301", "é"}, nil},
		{"❤\uFE0F!", []string{"❤\uFE0F!", "❤\uFE0F", "❤"}, nil},
		{wales + "।", []string{wales + "।", wales}, nil},
		{"J\u030C", []string{"J\u030C"}, []string{"ǰ"}},
		{"A......", []string{"A......", "A.....", "A....", "A"}, []string{"a......", "a.....", "a....", "a"}},
		{"A" + strings.Repeat(")", 64<<10), []string{"A"}, []string{"a"}},
		{strings.Repeat("a", MaxLength+1), nil, nil},
	}
	for _, tt := range tests {
		var want []Candidate
		for _, key := range tt.exact {
			want = append(want, Candidate{Key: key})
		}
		for _, key := range tt.lower {
			want = append(want, Candidate{Key: key, CustomOnly: true})
		}
		if got := Candidates(tt.path); !slices.Equal(got, want) {
			t.Errorf("Candidates(%+.40q) = %+v, want %+v", tt.path, got, want)
		}
	}
}

func FuzzCandidatesAreFewSafeAndOrdered(f *testing.F) {
	for _, visit := range loadPathCases(f).Visits {
		f.Add(visit.Path[1:])
	}
	f.Add("Menu" + strings.Repeat("._~)", 50))
	f.Add("menu" + strings.Repeat(".", 20))
	f.Fuzz(func(t *testing.T, rawPath string) {
		decoded := Decode(rawPath)
		if plain, err := url.PathUnescape(rawPath); err == nil && decoded != norm.NFC.String(plain) {
			t.Fatalf("decoded to %+q, but net/url says %+q", decoded, plain)
		}
		list := Candidates(decoded)
		if len(list) > maxCandidates {
			t.Fatalf("%d candidates", len(list))
		}
		if Storable(decoded) && list[0] != (Candidate{Key: decoded}) {
			t.Fatalf("the exact key is not first in %+v", list)
		}
		seen := map[string]bool{}
		for i, c := range list {
			if seen[c.Key] || !Storable(c.Key) {
				t.Fatalf("%+q is repeated or unstorable in %+v", c.Key, list)
			}
			seen[c.Key] = true
			if i > 0 && list[i-1].CustomOnly && !c.CustomOnly {
				t.Fatalf("a lower-case form comes too early in %+v", list)
			}
		}
		if tidy := strings.TrimRightFunc(dropStrays(decoded), isJunk); Storable(tidy) {
			if !seen[tidy] || !seen[norm.NFC.String(strings.ToLower(tidy))] {
				t.Fatalf("%+q or its lower-case form is missing from %+v", tidy, list)
			}
		}
	})
}

func BenchmarkDecodeAndCandidates(b *testing.B) {
	for _, bench := range []struct{ name, path string }{
		{"plain", "aB3xK9z"},
		{"64KiB of dots", "A" + strings.Repeat(".", 64<<10)},
		{"64KiB of marks", "A" + strings.Repeat("\u0301\u200B\u0323", 64<<10/7)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				Candidates(Decode(bench.path))
			}
		})
	}
}
