package cli

import (
	"errors"
	"fmt"
	"net/url"

	"pith/internal/web/api"
)

// scopeFlags select the links and the period of a click report.
type scopeFlags struct {
	Link   string `arg:"" optional:"" help:"A key, a short URL, or id:ID. Without it, every link."`
	Tag    string `help:"Only the links with this tag."`
	Domain string `placeholder:"HOST" help:"Only this domain's links; with a key, that key's domain."`
	From   string `placeholder:"TIME" help:"An RFC 3339 time, or the first day. Without it, a report on many links covers 30 days."`
	To     string `placeholder:"TIME" help:"An RFC 3339 time, or the last day."`
	Zone   string `name:"tz" default:"UTC" help:"An IANA time zone."`
}

func (s scopeFlags) period() url.Values {
	return url.Values{"from": {s.From}, "to": {s.To}, "tz": {s.Zone}}
}

// route returns the route with that ending: for the named link, or else for a group of links.
func (s scopeFlags) route(c *client, ending string, query url.Values) (string, error) {
	if s.Link == "" {
		query["tag"], query["domain"] = []string{s.Tag}, []string{s.Domain}
		return withQuery(ending, query), nil
	}
	if s.Tag != "" {
		return "", errors.New("name a link or a tag, not both")
	}
	ref, err := c.ref(s.Link, s.Domain)
	return ref.route(ending, query), err
}

type statsCommand struct {
	scopeFlags
	Interval string `placeholder:"STEP" help:"hour, day, week or month."`
	Limit    int    `placeholder:"N" help:"Most values in each list (default: 5; 100 with --json or --by-link)."`
	ByLink   bool   `help:"Count each link's clicks instead."`
	CSV      bool   `name:"csv" help:"Print, as CSV, the clicks of every link that had any in the period."`
}

func (c *statsCommand) Run(in *invocation) error {
	query := c.period()
	if in.typed("limit") {
		query.Set("limit", fmt.Sprint(c.Limit))
	}
	return in.withClient(existing, func(client *client) error {
		if c.ByLink || c.CSV {
			return c.rank(in, client, query)
		}
		if query.Set("interval", c.Interval); !in.JSON && !query.Has("limit") {
			query.Set("limit", "5")
		}
		route, err := c.route(client, "/stats", query)
		if err != nil {
			return err
		}
		stats, err := get[api.Stats](client, route)
		if err != nil {
			return err
		}
		if in.JSON {
			return printJSON(in.stdout, stats)
		}
		for c.From == "" && len(stats.Series) > 1 && stats.Series[0].Clicks == 0 {
			stats.Series = stats.Series[1:]
		}
		return printStats(in.stdout, stats)
	})
}

func (c *statsCommand) rank(in *invocation, client *client, query url.Values) error {
	if c.Link != "" {
		return errors.New("--by-link and --csv are for many links; for one link's visits as CSV, use pith visits")
	}
	if c.CSV {
		query.Set("format", "csv")
	}
	route, err := c.route(client, "/stats/links", query)
	if err != nil {
		return err
	}
	if c.CSV {
		return client.copy(in.stdout, route)
	}
	ranking, err := get[api.Ranking](client, route)
	if err != nil {
		return err
	}
	if len(ranking.Links) == 0 {
		fmt.Fprintln(in.stderr, "No link had clicks in the period; --from and --to choose another.")
	}
	return printRows(in, ranking.Links, []string{"SHORT URL", "CLICKS", "VISITORS", "BOTS", "DESTINATION"}, func(l api.RankedLink) []string {
		return []string{l.ShortURL, number(l.Clicks), number(l.DailyVisitors), number(l.BotClicks), l.URL}
	})
}
