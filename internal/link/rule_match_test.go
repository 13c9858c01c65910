package link_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pith/internal/link"
)

// choose takes rules such as "language=de country=AT", each of which leads to its own text.
func choose(v link.Visitor, rules ...string) string {
	target := link.Target{Controls: &link.Controls{}}
	for _, text := range rules {
		rule := link.Rule{URL: text}
		for condition := range strings.SplitSeq(text, " & ") {
			kind, value, _ := strings.Cut(condition, "=")
			rule.When = append(rule.When, link.Condition{Type: kind, Values: strings.Split(value, "|")})
		}
		target.Controls.Rules = append(target.Controls.Rules, rule)
	}
	url, _ := target.Choose(&v)
	return url
}

func TestTheVisitorsMostPreferredLanguageWins(t *testing.T) {
	t.Parallel()
	var cases struct {
		Languages struct {
			Rules  []string
			Visits []struct {
				Header string `json:"accept_language"`
				Rule   string
			}
		}
	}
	data, err := os.ReadFile("../../testdata/cases/visitors.json")
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases.Languages.Visits) == 0 {
		t.Fatalf("no cases were read: %v", err)
	}
	var rules []string
	for _, tag := range cases.Languages.Rules {
		rules = append(rules, "language="+strings.ToLower(tag))
	}
	for _, c := range cases.Languages.Visits {
		if got := choose(link.Visitor{AcceptLanguage: c.Header}, rules...); strings.TrimPrefix(got, "language=") != strings.ToLower(c.Rule) {
			t.Errorf("%s gets %q, want %q", c.Header, got, c.Rule)
		}
	}
}

func TestLanguageRulesKeepTheirPlaceAmongOtherRules(t *testing.T) {
	t.Parallel()
	visitor := link.Visitor{AcceptLanguage: "en;q=0.9,ja", Country: "JP"}
	for _, c := range []struct {
		rules []string
		want  int
	}{
		{[]string{"country=JP", "language=ja"}, 0},
		{[]string{"language=ja", "country=JP"}, 0},
		{[]string{"language=en", "country=JP"}, 0},
		{[]string{"language=en", "country=JP", "language=ja"}, 1},
		{[]string{"language=en", "language=ja & country=US"}, 0},
		{[]string{"language=en", "language=de|ja", "language=ja"}, 1},
		{[]string{"language=en & language=ja", "language=ja"}, 0},
	} {
		if got := choose(visitor, c.rules...); got != c.rules[c.want] {
			t.Errorf("of %q, got %q", c.rules, got)
		}
	}
}

func TestACityRuleTakesInTheCitysDistricts(t *testing.T) {
	t.Parallel()
	visitor := link.Visitor{City: "Amsterdam (Amsterdam-Centrum)", Country: "NL"}
	for name, want := range map[string]bool{
		"amsterdam": true, "Amsterdam, NL": true, visitor.City: true, visitor.City + ", NL": true,
		"Amsterdam, US": false, "Amster": false, "Amsterdam (Amsterdam-Zuid)": false,
	} {
		if got := choose(visitor, "city="+name) != ""; got != want {
			t.Errorf("a rule for %s holds: %v", name, got)
		}
	}
}
