package link

import (
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"pith/internal/base/weburl"
	"pith/internal/visitor/agent"
)

// Visitor is what rules and variants can depend on.
type Visitor struct {
	Address        netip.Addr
	UserAgent      string
	Agent          agent.Agent
	AcceptLanguage string
	Country, City  string
	Query          string // as sent
	Now            time.Time

	languages agent.Preferences // from AcceptLanguage, once a rule needs them
}

// anyLanguage is the rank of a rule that has no condition on the language.
const anyLanguage = math.MaxInt

// ruleFor returns the first rule that matches, or nil. A language rule is skipped if another rule
// matches a language that the visitor prefers.
func ruleFor(rules []Rule, v *Visitor) *Rule {
	var general, best *Rule // the first match with no language condition, and the first with the best language
	bestRank, generalIsFirst := anyLanguage, false
	for i := range rules {
		switch rank, holds := rules[i].rank(v); {
		case !holds:
		case rank < bestRank:
			best, bestRank, generalIsFirst = &rules[i], rank, general != nil
		case rank == anyLanguage && general == nil:
			general = &rules[i]
		}
		if bestRank == 0 || best == nil && general != nil { // no later rule can change the answer
			break
		}
	}
	if best == nil || generalIsFirst {
		return general
	}
	return best
}

// rank reports whether every condition matches, and the rank of the rule's language in the
// visitor's preferences.
func (r *Rule) rank(v *Visitor) (rank int, holds bool) {
	rank = anyLanguage
	for _, c := range r.When {
		if c.Type == "language" {
			place := v.languageRank(c.Values)
			if place == anyLanguage {
				return 0, false
			}
			rank = min(rank, place)
		} else if !c.holds(v) {
			return 0, false
		}
	}
	return rank, true
}

// languageRank returns the best rank of any of the tags in the visitor's preferences, or
// anyLanguage if none matches.
func (v *Visitor) languageRank(tags []string) int {
	if v.languages == nil {
		v.languages = agent.Preferred(v.AcceptLanguage)
	}
	best := anyLanguage
	for _, tag := range tags {
		if place := v.languages.Rank(tag); place >= 0 {
			best = min(best, place)
		}
	}
	return best
}

// inCity reports whether the visitor is in the named city. The name may include the country, as in
// reports. It may omit the district that DB-IP adds, as in "Amsterdam (Amsterdam-Centrum)".
func (v *Visitor) inCity(name string) bool {
	is := func(city string) bool {
		return strings.EqualFold(name, city) || strings.EqualFold(name, city+", "+v.Country)
	}
	city, _, hasDistrict := strings.Cut(v.City, " (")
	return is(v.City) || hasDistrict && is(city)
}

// holds evaluates a condition of any type but language.
func (c Condition) holds(v *Visitor) bool {
	if c.Type == "query" {
		found := false
		weburl.Parameters(v.Query, func(name, value string) bool {
			found = name == c.Name && (len(c.Values) == 0 || slices.Contains(c.Values, value))
			return !found
		})
		return found
	}
	return slices.ContainsFunc(c.Values, func(value string) bool {
		switch c.Type {
		case "device":
			return value == v.Agent.Device || value == v.Agent.System
		case "system":
			return value == v.Agent.System
		case "browser":
			return value == v.Agent.Browser
		case "country":
			return value == v.Country
		case "city":
			return v.inCity(value)
		case "ip":
			matches, _ := matchAddress(value, v.Address)
			return matches
		case "time":
			from, to, ok := parseSpan(value)
			return ok && !v.Now.Before(from) && (to.IsZero() || v.Now.Before(to))
		}
		return false
	})
}
