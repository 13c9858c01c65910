package pull

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"pith/internal/link"
	"pith/internal/transfer/shlinkrule"
)

func (p *puller) shlinkRules(l shlinkLink) ([]link.Rule, error) {
	rules := []link.Rule{}
	if l.HasRedirectRules != nil && !*l.HasRedirectRules {
		return rules, nil
	}
	route, query := l.route("redirect-rules")
	answer, err := get[struct{ RedirectRules []shlinkrule.Rule }](p, route, query)
	if errors.Is(err, errNotFound) {
		if l.HasRedirectRules != nil {
			p.Warn(l.ShortURL + ": comes in without its rules, which Shlink does not give")
		}
		return rules, nil
	}
	slices.SortStableFunc(answer.RedirectRules, func(a, b shlinkrule.Rule) int { return cmp.Compare(a.Priority, b.Priority) })
	for _, r := range answer.RedirectRules {
		rule := link.Rule{URL: r.LongURL}
		for _, c := range r.Conditions {
			condition, ok := c.Pith()
			if !ok {
				p.Warn(fmt.Sprintf("%s: comes in without its rule %d, since Pith has no condition like %.40q", l.ShortURL, r.Priority, c.Type))
				rule.When = nil
				break
			}
			rule.When = append(rule.When, condition)
		}
		if rule.When != nil { // in Shlink too, a rule with no conditions never matches
			rules = append(rules, rule)
		}
	}
	return rules, err
}
