package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"pith/internal/analytics/click"
	"pith/internal/web/api"
)

// scopeFlags select the links, the period and the visits of a click report.
type scopeFlags struct {
	Link       string   `arg:"" optional:"" help:"A key, a short URL, or id:ID. Without it, every link."`
	Tag        []string `sep:"none" placeholder:"TAG" help:"Only the links with this tag; repeat it to require several."`
	Domain     string   `placeholder:"HOST" help:"Only this domain's links; with a key, that key's domain."`
	Owner      string   `placeholder:"USER" help:"Only this owner's links."`
	Team       string   `placeholder:"TEAM" help:"Only this team's links."`
	ExternalID string   `name:"external-id" placeholder:"ID" help:"Only the links with this external ID."`
	From       string   `placeholder:"TIME" help:"A time or the first day, in --tz or UTC. Without it, a report on many links covers 30 days."`
	To         string   `placeholder:"TIME" help:"A time or the last day, in --tz or UTC."`
	visitFilterFlags
}

// visitFilterFlags declares a flag for each dimension. The server parses their values, and describeFilter
// gives them their help.
type visitFilterFlags struct {
	Channel, Referrer, Country, City, Device, Browser, System, Language, Source, Variant, Destination, UsedKey, Outcome,
	UTMSource, UTMMedium, UTMCampaign, UTMTerm, UTMContent []string `group:"Filters" sep:"none" placeholder:"VALUE"`
}

func filterFlagName(d click.Dimension) string { return strings.ReplaceAll(d.String(), "_", "-") }

// describeFilter copies a dimension's help to flag, if that is one of visitFilterFlags.
func describeFilter(flag *kong.Flag) {
	for d := range click.DimensionCount {
		if flag.Group != nil && flag.Group.Key == "Filters" && flag.Name == filterFlagName(d) {
			flag.Help = d.Info().Help
			flag.Group.Description = "Repeat a filter for any of its values. '!VALUE' excludes one, and '" + click.None + "' is the empty value."
		}
	}
}

// visitFilter returns the filter flags that were given, as query parameters.
func (in *invocation) visitFilter() (url.Values, error) {
	query := url.Values{}
	for _, flag := range in.parsed.Flags() {
		for d := range click.DimensionCount {
			values, _ := flag.Target.Interface().([]string)
			if flag.Name != filterFlagName(d) || len(values) == 0 {
				continue
			}
			if query[d.String()] = values; slices.Contains(values, "") {
				return nil, fmt.Errorf("--%s is empty; leave it out to match any, or write '%s' for visits with no value", flag.Name, click.None)
			}
		}
	}
	return query, nil
}

func (s scopeFlags) period(in *invocation) url.Values {
	return url.Values{"from": {s.From}, "to": {s.To}, "tz": {in.reportZone().String()}}
}

// group returns the flags that select many links.
func (s scopeFlags) group() api.Filter {
	return api.Filter{Tags: s.Tag, Domain: s.Domain, Owner: s.Owner, Team: s.Team, ExternalID: s.ExternalID}
}

// route returns the route with that ending, and with the filters: for the named link, or else for a
// group of links.
func (s scopeFlags) route(in *invocation, c *client, ending string, query url.Values) (string, error) {
	filter, err := in.visitFilter()
	if err = cmp.Or(err, in.refuseEmptyFilters()); err != nil {
		return "", err
	}
	maps.Copy(query, filter)
	noteCommas(in, filter)
	if s.Link == "" {
		if err := in.refuseEmpty("domain"); err != nil {
			return "", err
		}
		maps.Copy(query, s.group().Query())
		return withQuery(ending, query), noteIfNoLinks(in, c, s.group())
	}
	if len(s.Tag) > 0 || s.Owner+s.Team+s.ExternalID != "" {
		return "", errors.New("name a link, or else choose many with --tag, --owner, --team or --external-id, not both")
	}
	ref, err := c.ref(s.Link, s.Domain)
	if err == nil && len(s.UsedKey) == 0 && !strings.Contains(ending, click.UsedKey.String()) {
		noteIfAlias(in, c, ref)
	}
	return ref.route(ending, query), err
}
