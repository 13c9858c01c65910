package dashboard

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/visitor/agent"
	"pith/internal/web/wire"
)

// draft is the editor's rules and variants, not yet validated. Its controls are named like the
// fields in validation errors, such as rules[0].url.
type draft struct {
	Rules    []link.Rule
	Variants []draftVariant
}

type draftVariant struct{ Name, URL, Weight string }

func draftOf(l *link.Link) draft {
	return draft{l.Rules, wire.List(l.Variants, func(v link.Variant) draftVariant {
		return draftVariant{v.Name, v.URL, strconv.FormatInt(v.Weight, 10)}
	})}
}

func ruleName(i int) string         { return fmt.Sprintf("rules[%d].", i) }
func conditionName(i, j int) string { return fmt.Sprintf("rules[%d].when[%d].", i, j) }
func variantName(i int) string      { return fmt.Sprintf("variants[%d].", i) }

// readDraft reads up to one item over each limit, so that validation rejects an overlong list
// instead of its being truncated.
func readDraft(form url.Values) (d draft) {
	for i := 0; i <= link.MaxRules && form.Has(ruleName(i)+"url"); i++ {
		rule := link.Rule{URL: form.Get(ruleName(i) + "url")}
		for j := 0; j <= link.MaxConditions && form.Has(conditionName(i, j)+"type"); j++ {
			name := conditionName(i, j)
			condition := link.Condition{Type: form.Get(name + "type"), Values: splitList(form.Get(name + "values"))}
			if condition.Type == "query" {
				condition.Name = form.Get(name + "name")
			}
			rule.When = append(rule.When, condition)
		}
		d.Rules = append(d.Rules, rule)
	}
	for i := 0; i <= link.MaxVariants && form.Has(variantName(i)+"url"); i++ {
		name := variantName(i)
		d.Variants = append(d.Variants, draftVariant{form.Get(name + "name"), form.Get(name + "url"), form.Get(name + "weight")})
	}
	return d
}

// form undoes readDraft.
func (d draft) form() url.Values {
	form := url.Values{}
	for i, rule := range d.Rules {
		form.Set(ruleName(i)+"url", rule.URL)
		for j, condition := range rule.When {
			form.Set(conditionName(i, j)+"type", condition.Type)
			form.Set(conditionName(i, j)+"name", condition.Name)
			form.Set(conditionName(i, j)+"values", joinList(condition.Values))
		}
	}
	for i, v := range d.Variants {
		form.Set(variantName(i)+"name", v.Name)
		form.Set(variantName(i)+"url", v.URL)
		form.Set(variantName(i)+"weight", v.Weight)
	}
	return form
}

func (f *formReader) variants(d draft) (variants []link.Variant) {
	for i, v := range d.Variants {
		weight, err := strconv.ParseInt(strings.TrimSpace(v.Weight), 10, 64)
		if err != nil {
			f.refuse(variantName(i)+"weight", f.t("routing.not_weight"))
		}
		variants = append(variants, link.Variant{Name: v.Name, URL: v.URL, Weight: weight})
	}
	return variants
}

// routingPart is the rules and variants section of the editor, which its buttons re-render.
type routingPart struct {
	draft
	Page  string
	Types []option
	// Examples holds an example value for each type of condition.
	Examples map[string]string
	// Focus is the name of the control that gets the keyboard focus.
	Focus string
}

func (c *request) routing(page string, d draft) routingPart {
	next := c.now().AddDate(0, 0, 1).Truncate(time.Hour)
	return routingPart{
		draft: d, Page: page, Types: c.labelled("condition.", link.ConditionTypes()...),
		Examples: map[string]string{
			"country": "DE, AT, CH", "device": joinList(agent.Devices()), "system": joinList(agent.Systems()), "browser": joinList(agent.Browsers()[:6]),
			"language": "de, pt-BR", "city": `Berlin, "London, GB"`, "query": "newsletter", "ip": "192.0.2.0/24, 198.51.*.*",
			"time": next.Format(time.RFC3339) + "/" + next.AddDate(0, 0, 7).Format(time.RFC3339),
		},
	}
}

// Step returns the URL of a button that changes the draft.
func (p routingPart) Step(step string, i, j int) string {
	return withQuery(p.Page+"/draft", "step", step, "i", strconv.Itoa(i), "j", strconv.Itoa(j))
}

// Room reports whether n rules, conditions or variants are below the limit.
func (routingPart) Room(kind string, n int) bool {
	return n < map[string]int{"rule": link.MaxRules, "condition": link.MaxConditions, "variant": link.MaxVariants}[kind]
}

// Ordinal returns index i counted from 1.
func (routingPart) Ordinal(i int) string { return strconv.Itoa(i + 1) }

// redraft adds, moves or removes a rule, a condition or a variant in the form. It saves nothing.
func (c *request) redraft() error {
	page, err := c.openLink("", account.Write)
	if err != nil {
		return err
	}
	query, d := c.r.URL.Query(), readDraft(c.form)
	i, _ := strconv.Atoi(query.Get("i")) // a non-number reads as 0
	j, _ := strconv.Atoi(query.Get("j"))
	focus := d.take(query.Get("step"), i, j, c.form.Get("url"))
	if focus == "" {
		return c.unreadable()
	}
	part := c.routing(page.Page, d)
	c.form, part.Focus = d.form(), focus
	return c.render("routing", part)
}

// take applies a step to rule or variant i, or to condition j of rule i. It returns the control to
// focus, or "" if the step is invalid.
func (d *draft) take(step string, i, j int, destination string) (focus string) {
	isRule, fresh := i >= 0 && i < len(d.Rules), link.Condition{Type: "country"}
	switch {
	case step == "add-rule":
		d.Rules = append(d.Rules, link.Rule{When: []link.Condition{fresh}})
		return conditionName(len(d.Rules)-1, 0) + "type"
	case step == "remove-rule" && isRule:
		d.Rules = slices.Delete(d.Rules, i, i+1)
		return "add-rule"
	case step == "raise-rule" && isRule && i > 0:
		d.Rules[i-1], d.Rules[i] = d.Rules[i], d.Rules[i-1]
		return conditionName(i-1, 0) + "type"
	case step == "add-condition" && isRule:
		d.Rules[i].When = append(d.Rules[i].When, fresh)
		return conditionName(i, len(d.Rules[i].When)-1) + "type"
	case step == "remove-condition" && isRule && j >= 0 && j < len(d.Rules[i].When):
		d.Rules[i].When = slices.Delete(d.Rules[i].When, j, j+1)
		return conditionName(i, 0) + "type"
	case step == "add-variant":
		if len(d.Variants) == 0 { // variants replace the destination, so keep it as variant A
			d.Variants = []draftVariant{{"A", destination, "50"}}
		}
		name := 'A'
		for slices.ContainsFunc(d.Variants, func(v draftVariant) bool { return v.Name == string(name) }) {
			name++
		}
		d.Variants = append(d.Variants, draftVariant{Name: string(name), Weight: "50"})
		return variantName(len(d.Variants)-1) + "url"
	case step == "remove-variant" && i >= 0 && i < len(d.Variants):
		d.Variants = slices.Delete(d.Variants, i, i+1)
		return "add-variant"
	}
	return ""
}
