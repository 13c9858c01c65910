package shlink

import (
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/transfer/shlinkrule"
	"pith/internal/web/compat"
)

type ruleList struct {
	DefaultLongURL string            `json:"defaultLongUrl"`
	RedirectRules  []shlinkrule.Rule `json:"redirectRules"`
}

func (c *call) rules(code string) error {
	return c.sendRules(c.Links.Get(c.Ctx, c.Actor, c.ref(code)))
}

func (c *call) setRules(code string) error {
	body, err := compat.Body[ruleList](c.Call)
	if err != nil {
		return err
	}
	if body.RedirectRules == nil {
		return fault.Bad("redirectRules", "is required; send an empty list to remove the rules")
	}
	rules := make([]link.Rule, len(body.RedirectRules))
	for i, r := range body.RedirectRules {
		rules[i].URL = r.LongURL
		for _, theirs := range r.Conditions {
			ours, ok := theirs.Pith()
			if !ok {
				return fault.Bad("redirectRules", "%.40q is not a type of condition", theirs.Type)
			}
			rules[i].When = append(rules[i].When, ours)
		}
	}
	return c.sendRules(c.Links.Edit(c.Ctx, c.Actor, c.ref(code), link.Fields{Rules: &rules}))
}

func (c *call) sendRules(l *link.Link, err error) error {
	if err != nil {
		return err
	}
	rules, ok := shlinkrule.Of(l.Rules)
	if !ok {
		return fault.New(fault.Conflict, "", "with one value to a condition, this link has more than %d rules; see them in Pith's dashboard", link.MaxRules)
	}
	return compat.Reply(c.Call, ruleList{l.URL, rules}, nil)
}
