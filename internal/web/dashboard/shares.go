package dashboard

import (
	"net/http"

	"pith/internal/account"
	"pith/internal/analytics/sharing"
	"pith/internal/base/fault"
	"pith/internal/link"
)

const sharesPath = "/settings/shares"

func shareRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: sharesPath, handle: func(c *request) error { return c.sharesPage("", nil) }},
		{method: http.MethodPost, pattern: sharesPath, handle: (*request).addShare},
		{method: http.MethodPost, pattern: sharesPath + "/{id}/end", handle: (*request).endShare},
		{method: http.MethodGet, pattern: sharedPattern() + "{secret}", handle: (*request).sharedReport, public: true},
	}
}

type shareRow struct {
	sharing.Share
	Links []string
}

type sharesView struct {
	Shares []shareRow
	// Chosen are the parameters with which a Share button has chosen links, and Links describes those links.
	Chosen []parameter
	Links  []string
	// NoLinks is a warning, if the chosen conditions match no link.
	NoLinks string
	// URL is set only for a share that has just been made.
	URL string
}

// chosenLinks reads the links that a Share button has chosen.
func (c *request) chosenLinks() (r sharing.Request, chosen []parameter) {
	r.Filter, chosen = c.narrowing()
	if r.All = c.form.Has("all"); r.All {
		chosen = append(chosen, parameter{"all", "1"})
	}
	if id := c.form.Get("link"); id != "" {
		r.Link, chosen = &link.Ref{Name: link.IDPrefix + id}, append(chosen, parameter{"link", id})
	}
	return r, chosen
}

// shareAddress returns the page that shares the links which some parameters choose, or else all.
func (c *request) shareAddress(narrowing []parameter) string {
	if len(narrowing) == 0 {
		narrowing = []parameter{{"all", "1"}}
	}
	return withParameters(c.path(sharesPath), narrowing...)
}

// describeLinks returns a phrase for one link, or for each condition of a filter.
func (c *request) describeLinks(one *link.Ref, f link.Filter) (phrases []string, _ error) {
	if one != nil {
		l, err := c.Links.Get(c.ctx, c.user.Actor, *one)
		if fault.Is(err, fault.NotFound) {
			return []string{c.t("shares.links.gone")}, nil
		} else if err != nil {
			return nil, err
		}
		return []string{c.shortURL(l)}, nil
	}
	add := func(key, value string) {
		if value != "" {
			phrases = append(phrases, c.t(key, value))
		}
	}
	for _, tag := range f.Tags {
		add("shares.links.tag", tag)
	}
	if f.Domain != nil {
		add("shares.links.domain", c.Links.HostOf(*f.Domain))
	}
	add("shares.links.owner", f.Owner)
	add("shares.links.team", f.Team)
	add("shares.links.external_id", f.ExternalID)
	add("shares.links.key", f.Key)
	add("shares.links.url", f.URL)
	add("shares.links.search", f.Search)
	add("shares.links.state", string(f.State))
	add("shares.links.health", string(f.Health))
	if f.Clicked != nil {
		phrases = append(phrases, map[bool]string{true: c.t("links.clicked"), false: c.t("links.unclicked")}[*f.Clicked])
	}
	if f.Blocked != nil {
		phrases = append(phrases, map[bool]string{true: c.t("link.blocked"), false: c.t("links.unblocked")}[*f.Blocked])
	}
	if !f.CreatedAfter.IsZero() {
		add("shares.links.after", c.format(f.CreatedAfter, "layout.moment"))
	}
	if !f.CreatedBefore.IsZero() {
		add("shares.links.before", c.format(f.CreatedBefore, "layout.moment"))
	}
	if phrases == nil {
		phrases = []string{c.t("shares.links.all")}
	}
	return phrases, nil
}

func (c *request) sharesPage(madeURL string, refused error) error {
	shares, err := c.Shares.List(c.ctx, c.user.Actor)
	if err != nil {
		return err
	}
	v := sharesView{URL: madeURL}
	if wanted, chosen := c.chosenLinks(); chosen != nil && madeURL == "" && c.user.Can(account.Write) {
		v.Chosen = chosen
		if v.Links, err = c.describeLinks(wanted.Link, wanted.Filter); err != nil {
			return err
		}
		if v.NoLinks, err = c.noLinksNotice(wanted.Filter); fault.Is(err, fault.Invalid) {
			v.NoLinks = c.t("narrow.no_links") // sending the form says what is wrong with it
		} else if err != nil {
			return err
		}
	}
	for _, s := range shares {
		row, one := shareRow{Share: s}, (*link.Ref)(nil)
		if s.Link != 0 {
			one = new(s.Link.Ref())
		}
		if row.Links, err = c.describeLinks(one, s.Filter); err != nil {
			return err
		}
		v.Shares = append(v.Shares, row)
	}
	return c.showForm("settings-shares", v, refused)
}

func (c *request) addShare() (err error) {
	wanted, _ := c.chosenLinks()
	wanted.Name = c.form.Get("name")
	if wanted.ExpiresAt, err = c.expiryInDays(); err != nil {
		return c.sharesPage("", err)
	}
	made, err := c.Shares.Add(c.ctx, c.user.Actor, wanted)
	if err != nil {
		return c.sharesPage("", err)
	}
	return c.sharesPage(c.Home.String()+account.SharePath+made.Secret, nil)
}

func (c *request) endShare() error {
	if err := c.Accounts.EndShare(c.ctx, c.user.Actor, c.r.PathValue("id")); err != nil {
		return err
	}
	return c.done(sharesPath, c.t("shares.ended"))
}
