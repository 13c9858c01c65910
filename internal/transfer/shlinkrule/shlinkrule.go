// Package shlinkrule translates the conditions of redirect rules between Shlink's terms and Pith's,
// for the Shlink API and for the importer.
package shlinkrule

import (
	"slices"
	"strings"

	"pith/internal/link"
)

// Rule is a redirect rule as Shlink's API has it.
type Rule struct {
	LongURL    string      `json:"longUrl"`
	Priority   int         `json:"priority"`
	Conditions []Condition `json:"conditions"`
}

// Condition is a Shlink condition. It has one value, where Pith's can have several.
type Condition struct {
	Type       string  `json:"type"`
	MatchKey   *string `json:"matchKey"`
	MatchValue *string `json:"matchValue"`
}

// Shlink's condition types that need more than renaming.
const (
	beforeDate = "before-date"
	afterDate  = "after-date"
	withValue  = "query-param"
	noValue    = "valueless-query-param"
	anyValue   = "any-value-query-param"
)

type typePair struct{ shlink, pith string }

func typePairs() []typePair {
	return []typePair{
		{"device", "device"}, {"device", "system"}, {"browser", "browser"}, {"language", "language"}, {"ip-address", "ip"},
		{"geolocation-country-code", "country"}, {"geolocation-city-name", "city"},
	}
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// Pith converts the condition to Pith's form. It reports false if Pith has no equivalent.
func (c Condition) Pith() (_ link.Condition, ok bool) {
	key, value := text(c.MatchKey), text(c.MatchValue)
	switch {
	case c.Type == "device" && value == "mobile": // Shlink counts tablets as mobile
		return link.Condition{Type: "device", Values: []string{"mobile", "tablet"}}, true
	case c.Type == beforeDate:
		return link.Condition{Type: "time", Values: []string{"/" + value}}, true
	case c.Type == afterDate:
		return link.Condition{Type: "time", Values: []string{value + "/"}}, true
	case c.Type == withValue:
		return link.Condition{Type: "query", Name: key, Values: []string{value}}, true
	case c.Type == noValue:
		return link.Condition{Type: "query", Name: key, Values: []string{""}}, true
	case c.Type == anyValue:
		return link.Condition{Type: "query", Name: key}, true
	}
	for _, t := range typePairs() {
		if t.shlink == c.Type {
			return link.Condition{Type: t.pith, Values: []string{value}}, true
		}
	}
	return link.Condition{}, false
}

// Of converts rules to Shlink's form, with one rule for each combination of values. It reports
// false if that exceeds link.MaxRules, since a client could not save them back.
func Of(rules []link.Rule) (_ []Rule, ok bool) {
	all := []Rule{}
	for _, rule := range rules {
		combinations := [][]Condition{nil}
		for _, c := range rule.When {
			var longer [][]Condition
			for _, start := range combinations {
				for _, way := range ways(c) {
					if longer = append(longer, slices.Concat(start, way)); len(all)+len(longer) > link.MaxRules {
						return nil, false
					}
				}
			}
			combinations = longer
		}
		for _, conditions := range combinations {
			all = append(all, Rule{LongURL: rule.URL, Priority: len(all) + 1, Conditions: conditions})
		}
	}
	return all, true
}

// ways returns c as alternatives: c matches if all the Shlink conditions of any one alternative do.
func ways(c link.Condition) (all [][]Condition) {
	if len(c.Values) == 0 {
		return [][]Condition{{{Type: anyValue, MatchKey: &c.Name}}}
	}
	for _, value := range c.Values {
		var way []Condition
		switch i := slices.IndexFunc(typePairs(), func(t typePair) bool { return t.pith == c.Type }); {
		case c.Type == "device" && value == "tablet" && slices.Contains(c.Values, "mobile"):
			continue
		case i >= 0:
			way = append(way, Condition{Type: typePairs()[i].shlink, MatchValue: &value})
		case c.Type == "time":
			from, to, _ := strings.Cut(value, "/")
			way = slices.Concat(bound(afterDate, from), bound(beforeDate, to))
		case value == "":
			way = append(way, Condition{Type: noValue, MatchKey: &c.Name})
		default:
			way = append(way, Condition{Type: withValue, MatchKey: &c.Name, MatchValue: &value})
		}
		all = append(all, way)
	}
	return all
}

func bound(kind, date string) []Condition {
	if date == "" || date == ".." {
		return nil
	}
	return []Condition{{Type: kind, MatchValue: &date}}
}
