package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
	"pith/internal/web/api"
)

// A command asks how a check is going every pollEvery, or less often if that keeps the server busy.
const (
	pollEvery = 200 * time.Millisecond
	pollShare = 10
)

type checkCommand struct {
	Links []string `arg:"" optional:"" name:"link" help:"Keys, short URLs, or id:ID (default: every link that the filter matches)."`
	filterFlags
	OlderThan time.Duration `placeholder:"DURATION" help:"Leave out the destinations that were checked more recently than this, such as 7d."`
	Personal  bool          `help:"Include the links from sheets and those with an external ID, whose destination may be one person's own."`
	NoWait    bool          `help:"Only queue the links, for a running server to check."`
	Results   bool          `help:"Fetch nothing, and print what earlier checks found."`
}

func (c *checkCommand) Run(in *invocation) error {
	if err := in.refuseEmptyFilters("domain"); err != nil {
		return err
	}
	besidesDomain := c.filter()
	besidesDomain.Domain = ""
	switch {
	case len(c.Links) > 0 && (besidesDomain.Query().Encode() != "" || c.OlderThan != 0):
		return errors.New("name links, or choose them with a filter and --older-than, but not both")
	case c.Results && (c.NoWait || c.Personal || c.OlderThan != 0):
		return errors.New("--results fetches nothing, so it cannot go with --no-wait, --personal or --older-than")
	}
	return in.withClient(existing, func(client *client) (err error) {
		if len(c.Links) > 0 {
			err = c.checkNamed(in, client)
		} else {
			err = c.checkMatching(in, client)
		}
		switch {
		case err == nil, in.ctx.Err() == nil, c.Results:
			return err
		case in.isRemote():
			return errors.New("stopped waiting; the server carries on, and pith check --results prints what it has found")
		}
		return errors.New("stopped; run the command again to carry on, or leave the rest to a running server")
	})
}

func (c *checkCommand) checkNamed(in *invocation, client *client) error {
	method := http.MethodPost
	if c.Results {
		method = http.MethodGet
	}
	var checks []api.LinkCheck
	missing := in.forEach(client, c.Links, c.Domain, func(ref linkRef) error {
		found, err := exchange[api.LinkCheck](client, method, ref.route("/check", nil), nil)
		if err == nil {
			checks = append(checks, found)
		}
		return err
	})
	if missing != nil && !errors.Is(missing, errReported) {
		return missing
	}
	var broken int64
	for i := range checks {
		for checks[i].Waiting && !c.Results && !c.NoWait {
			err := delay.For(in.ctx, pollEvery)
			if err == nil {
				checks[i], err = get[api.LinkCheck](client, linkRef{key: link.IDPrefix + checks[i].ID}.route("/check", nil))
			}
			if err != nil {
				return err
			}
		}
		if healthOf(checks[i].Health) == link.Broken && !c.NoWait {
			broken++
		}
	}
	return cmp.Or((&checkPrinter{in: in, all: true}).print(checks), foundBroken(broken), missing)
}

func (c *checkCommand) checkMatching(in *invocation, client *client) error {
	var receipt api.CheckReceipt
	if !c.Results {
		var err error
		wanted := api.NewCheck{Filter: c.filter(), OlderThan: c.OlderThan.String(), Personal: c.Personal}
		if receipt, err = send[api.CheckReceipt](client, http.MethodPost, "/checks", wanted); err != nil {
			return err
		}
		if printReceipt(in, receipt); c.NoWait && in.JSON {
			return errors.Join(printJSON(in.stdout, receipt), overLimit(receipt))
		} else if c.NoWait {
			return overLimit(receipt)
		}
	}
	if receipt.Queued == 0 && c.Health == "" { // that no link has a health is a result, and not a slip
		if err := noteIfNoLinks(in, client, c.filter()); err != nil {
			return err
		}
	}
	summary, err := c.await(in, client, receipt.Queued)
	if err == nil {
		err = c.printFindings(in, client)
	}
	if err != nil {
		return err
	}
	printCheckSummary(in, summary)
	return errors.Join(overLimit(receipt), foundBroken(summary.Broken))
}

// await returns the summary once no link is waiting, or at once if none was queued.
func (c *checkCommand) await(in *invocation, client *client, queued int64) (api.CheckSummary, error) {
	bar := newProgressBar(in.stderr)
	defer bar.clear()
	for {
		asked := time.Now()
		summary, err := get[api.CheckSummary](client, withQuery("/checks/summary", c.filter().Query()))
		if err != nil || summary.Waiting == 0 || queued == 0 {
			return summary, err
		}
		queued = max(queued, summary.Waiting)
		bar.show("Checking", queued-summary.Waiting, queued)
		if err := delay.For(in.ctx, max(pollEvery, pollShare*time.Since(asked))); err != nil {
			return summary, err
		}
	}
}

// printFindings prints the links that are not well, the worst first. After a check, --health no longer says which
// links were chosen, so only with --results does it choose what is printed.
func (c *checkCommand) printFindings(in *invocation, client *client) error {
	printer, healths := &checkPrinter{in: in}, []link.Health{link.Broken, link.Failing, link.HealthUnknown}
	if c.Results && c.Health != "" {
		printer.all, healths = true, []link.Health{link.Health(c.Health)}
	}
	query := c.filter().Query()
	query.Set("limit", fmt.Sprint(link.MaxPage))
	var held []api.LinkCheck // short pages are printed together, so that their columns line up
	for _, health := range healths {
		query.Set("health", string(health))
		for cursor := new(""); cursor != nil; {
			query.Set("cursor", *cursor)
			page, err := get[api.LinkChecks](client, withQuery("/checks", query))
			if held = append(held, page.Checks...); err == nil && (page.NextCursor != nil || len(held) >= link.MaxPage) {
				err, held = printer.print(held), nil
			}
			if err != nil {
				return err
			}
			cursor = page.NextCursor
		}
	}
	return printer.print(held)
}

func foundBroken(n int64) error {
	if n == 0 {
		return nil
	}
	return fmt.Errorf("found %s", count(n, "broken link"))
}

func overLimit(r api.CheckReceipt) error {
	if r.OverLimit == 0 {
		return nil
	}
	return fmt.Errorf("left out %s, beyond your limit of checks; run the command again later, with --older-than 1d", count(r.OverLimit, "link"))
}
