package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/web/api"
)

// noteIfNoLinks says so if no link matches, since a mistyped tag would look like one without clicks.
func noteIfNoLinks(in *invocation, c *client, f api.Filter) error {
	query := f.Query()
	query.Del("domain")
	var conditions []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[name] {
			conditions = append(conditions, fmt.Sprintf("the %s %q", conditionName(name), value))
		}
	}
	if conditions == nil {
		return nil
	}
	links, err := someLinks(c, f, 1)
	if err != nil || len(links) > 0 {
		return err
	}
	where := ""
	if f.Domain != "" {
		where = " on " + f.Domain
	}
	in.note("No link%s has %s.", where, strings.Join(conditions, " and "))
	for _, tag := range f.Tags {
		if similar := tagInOtherCase(c, tag); similar != "" {
			in.note("Case matters in tags; did you mean %q?", similar)
		}
	}
	return nil
}

func conditionName(parameter string) string {
	switch parameter {
	case "q":
		return "words"
	case "external_id":
		return "external ID"
	case "created_after", "created_before":
		return "creation time " + strings.TrimPrefix(parameter, "created_")
	}
	return parameter
}

// someLinks includes deleted links, as a report does, unless the filter names a state.
func someLinks(c *client, f api.Filter, limit int) ([]*api.Link, error) {
	query := f.Query()
	if query.Set("limit", fmt.Sprint(limit)); f.State == "" {
		query.Set("state", "any")
	}
	page, err := get[api.Page](c, withQuery("/links", query))
	return page.Links, err
}

// tagInOtherCase returns a tag in use that differs from tag only in case, or "". A search ignores case.
func tagInOtherCase(c *client, tag string) (similar string) {
	const sample = 200
	links, _ := someLinks(c, api.Filter{Search: tag}, sample) // a failure only loses the hint
	for _, l := range links {
		for _, other := range l.Tags {
			if other == tag {
				return ""
			} else if link.FoldCase(other) == link.FoldCase(tag) {
				similar = other
			}
		}
	}
	return similar
}

// noteIfAlias says so if ref is an alias, since its report is that of the whole link.
func noteIfAlias(in *invocation, c *client, ref linkRef) {
	l, _ := get[api.Link](c, ref.route("", nil)) // the command's own request reports any failure
	if alias := link.AliasNamed(l.Key, l.Aliases, ref.key); alias != "" {
		in.note("%s is an alias of %s, so this covers all the link's keys. For this one alone, add --used-key %s", alias, l.Key, alias)
	}
}

// noteCommas warns of a value that looks like a list. The server cannot refuse it, since a comma may be part of a value.
func noteCommas(in *invocation, filter map[string][]string) {
	for d := range click.DimensionCount {
		for _, value := range filter[d.String()] {
			if d.Info().OfLink && d != click.Destination && strings.Contains(value, ",") {
				in.note("--%s %q is taken as one value; repeat the filter for several.", filterFlagName(d), value)
			}
		}
	}
}
