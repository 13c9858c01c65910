package keytext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

const wales = "🏴\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F"

func TestCheckAcceptsWordsAndEmojiOfAnyScript(t *testing.T) {
	keys := loadPathCases(t).Keys
	keys = append(keys,
		"a-b_c.d~e+f", "...", "API", "apis", "x/api", "-x", "é-é",
		"हिन्दी", "ที่นี่", "二〇二五", "٣٤", "コーヒー", "葛\U000E0100",
		"می\u200Cروم", "क्\u200Dष", "র\u200D্যাব",
		"❤\uFE0F", "👍🏽", "🇩🇪", wales, "1\uFE0F\u20E3", "1\u20E3", "ℹ\uFE0F", "\U0001FAE9",
		"👩🏽\u200D💻", "🏳\uFE0F\u200D🌈", "👨\u200D👩\u200D👧", "🏴\u200D☠\uFE0F",
		strings.Repeat("🍕", MaxLength),
	)
	for _, key := range keys {
		if got, err := Check(key); err != nil || got != key {
			t.Errorf("Check(%+q) = %+q, %v", key, got, err)
		}
	}
}

func TestCheckComposesBeforeItCounts(t *testing.T) {
	got, err := Check(strings.Repeat("e\u0301", MaxLength))
	if want := strings.Repeat("é", MaxLength); err != nil || got != want {
		t.Errorf("Check = %q, %v; want %q", got, err, want)
	}
}

func TestCheckRefusesAndSaysWhy(t *testing.T) {
	for reason, keys := range map[string][]string{
		"":            loadPathCases(t).RefusedKeys,
		"empty":       {""},
		"UTF-8":       {"a\xff"},
		"128":         {strings.Repeat("a", MaxLength+1), strings.Repeat("é", MaxLength+1), strings.Repeat("a", 1<<20)},
		"reserved":    {"yourls-api.php", "favicon.ico", ".well-known/x", "api/" + strings.Repeat("x", 100)},
		"slash":       {"a/", "/"},
		"browsers":    {"a/./b", "a/.."},
		"not allowed": {"a%20", "a\x00", "a:b", "a\\b", "a\u00A0b", "a。", "\uFFFD", "\u2800", "#\uFE0F\u20E3", "*\uFE0F\u20E3"},
		"out of place": {
			"\u0301a", "a/\u0301", "-\u0301", "\uFE0F", "a\uFE0F", "a\uFE00", "1\uFE0F", "❤\uFE0F\uFE0F", "a\u20E3",
			"a\u200Bb", "a\u202Eb", "a\u00ADb", "\u3164", "a\u115F", "a\uFFA0", "a\u034F",
			"\u200Dم", "م\u200D", "م\u200C/م", "م\u200C\u200Cم", "a\u200Db", "🍕\u200D", "🍕\u200Da", "🍕\u200C🍕",
			"🏽", "a🏽", "a\U000E0067", "🏴\U000E0067", "🏴\U000E007F", "🍕\U000E0067\U000E007F",
		},
	} {
		for _, key := range keys {
			_, err := Check(key)
			if err == nil || !strings.Contains(err.Error(), reason) || len(err.Error()) > 100 {
				t.Errorf("Check(%+.40q) = %v; want a short error with %q", key, err, reason)
			}
		}
	}
}

func TestASCIIKeysCostNoAllocation(t *testing.T) {
	allocs := testing.AllocsPerRun(100, func() {
		if _, err := Check(Decode("docs/aB3-x_Z")); err != nil {
			t.Fatal(err)
		}
	})
	if allocs != 0 {
		t.Errorf("Decode and Check allocate %v times", allocs)
	}
}

func TestAlphabetTakesOnlyCharactersThatStandAlone(t *testing.T) {
	for _, r := range "aZ0-_.~+éж안中🍕" {
		if err := CheckAlphabetRune(r); err != nil {
			t.Errorf("%U: %v", r, err)
		}
	}
	for _, r := range append([]rune("/ #%\x00\u0301\u093E\u200D\uFE0F\u3164\u212B\u1161\u11A8🏽🇩"), -1, 0xD800) {
		if CheckAlphabetRune(r) == nil {
			t.Errorf("%U was accepted", r)
		}
	}
}

func TestAnyStringOfAlphabetRunesIsAKeyAsItStands(t *testing.T) {
	var alphabet []rune
	for r := range rune(0x20000) {
		if CheckAlphabetRune(r) == nil && !unicode.Is(unicode.Han, r) {
			alphabet = append(alphabet, r)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		key := "k" + string(rapid.SliceOfN(rapid.SampledFrom(alphabet), 1, 16).Draw(t, "digits"))
		if got, err := Check(key); err != nil || got != key {
			t.Fatalf("Check(%+q) = %+q, %v", key, got, err)
		}
	})
}

func TestStorableKeepsOutOnlyWhatADatabaseCannotTake(t *testing.T) {
	for s, want := range map[string]bool{
		"a b?": true, "api": true, "\uFFFD": true, strings.Repeat("🍕", MaxLength): true,
		"": false, "a\x00": false, "a\n": false, "a\x7f": false, "a\u0085": false, "a\xe2\x80": false,
		strings.Repeat("a", MaxLength+1): false,
	} {
		if got := Storable(s); got != want {
			t.Errorf("Storable(%+q) = %v", s, got)
		}
	}
}

func FuzzAcceptedKeysAreFoundFirst(f *testing.F) {
	for _, seed := range []string{"docs/v1.", "Cafe\u0301", wales, "👩🏽\u200D💻", "می\u200Cروم"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		key, err := Check(input)
		if err != nil {
			if !utf8.ValidString(err.Error()) || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("unsafe message %q", err)
			}
			return
		}
		if again, err := Check(key); err != nil || again != key || norm.NFC.String(key) != key {
			t.Fatalf("%+q is not stable: %+q, %v", key, again, err)
		}
		for _, path := range []string{key, key + "/", key + ")\u200B"} {
			found := Candidates(Decode(path))
			if len(found) > 1 && path != key && found[0].Key == path {
				found = found[1:]
			}
			if len(found) == 0 || found[0] != (Candidate{Key: key}) {
				t.Fatalf("%+q leads to %+v, not first to %+q", path, found, key)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		_, _ = Check("aB3xK9z")
	}
}
