package agent_test

import (
	"strings"
	"testing"

	"pith/internal/visitor/agent"
)

func TestLanguageIsTheMostPreferredOne(t *testing.T) {
	for header, want := range map[string]string{
		"de-AT,de;q=0.9,en;q=0.8":   "de",
		"en;q=0.5, FR-ca ; Q=0.7":   "fr",
		"es;q=0.8,it;q=0.8":         "es",
		"pt_BR":                     "pt",
		"fil-PH":                    "fil",
		"*,nl;q=0.1":                "nl",
		"en;q=high,sv;q=0.001":      "sv",
		"":                          "",
		"en;q=0":                    "",
		"en;q=-1,de;q=7,fr;q=0.9x":  "",
		"english,x-klingon,e1,\xff": "",
	} {
		if got := agent.Language(header); got != want {
			t.Errorf("Language(%q) = %q, want %q", header, got, want)
		}
	}
}

func TestATagTakesOnlyStronglyPreferredLanguagesThatFallUnderIt(t *testing.T) {
	for _, c := range []struct {
		header, tag string
		want        bool
	}{
		{"de-AT,fr;q=0.9,en;q=0.899", "de", true},
		{"de-AT,fr;q=0.9,en;q=0.899", "fr", true},
		{"de-AT,fr;q=0.9,en;q=0.899", "en", false},
		{"en_us", "EN-US", true},
		{"en-US;q=1.000", "en_us", true},
		{"zh-Hant-TW", "zh-hant", true},
		{"zh-Hant-TW", "zh-tw", true},
		{"zh-Hant", "zh-tw", true},
		{"zh-HK", "zh-hant", true},
		{"zh-CN", "zh-hant", false},
		{"zh-CN,zh;q=0.9", "zh-tw", false},
		{"es-MX", "es-419", true},
		{"es-ES,es;q=0.9", "es-419", false},
		{"iw-IL", "he", true},
		{"nb-NO", "no", true},
		{"pt-PT,pt;q=0.9", "pt-br", false},
		{"de-CH", "de-ch-1901", false},
		{"qq", "xx", false},
		{"en;q=high,de", "de", true},
		{"en-GB", "en-US", false},
		{"en", "en-US", false},
		{"fil", "fi", false},
		{"*", "en", false},
		{"*", "*", false},
		{"en,,", "", false},
		{"", "en", false},
		{strings.Repeat(",", 1022) + "en;q=0", "en", false},
	} {
		if got := agent.Preferred(c.header).Rank(c.tag) >= 0; got != c.want {
			t.Errorf("%q falls under %q: %v", c.header, c.tag, got)
		}
	}
}
