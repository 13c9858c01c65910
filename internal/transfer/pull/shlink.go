package pull

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pith/internal/transfer/source"
)

const (
	shlinkLinksPage  = 500
	shlinkVisitsPage = 5000
)

type shlinkPage[T any] struct {
	Data       []T
	Pagination struct{ PagesCount, TotalItems int }
}

type shlinkLink struct {
	ShortCode, ShortURL, LongURL, DateCreated, Domain, Title string
	Tags                                                     []string
	Meta                                                     struct {
		ValidSince, ValidUntil string
		MaxVisits              *int64
	}
	VisitsSummary    struct{ Total, NonBots int64 }
	VisitsCount      int64 // the only count in old versions
	ForwardQuery     *bool // versions that leave it out always forward
	HasRedirectRules *bool // since 4.3; rules themselves came with 4.0
}

type shlinkVisit struct {
	Referer, Date, UserAgent, RedirectURL string
	PotentialBot                          bool
	VisitLocation                         struct{ CountryCode, CityName string }
}

// shlink pages through the links by short code. Date order is not stable for links created in the
// same second.
func (p *puller) shlink() error {
	before := map[string]bool{}
	for number, done, total := 1, 0, 0; ; number++ {
		answer, err := get[struct{ ShortURLs *shlinkPage[shlinkLink] }](p, "/short-urls",
			url.Values{"page": {strconv.Itoa(number)}, "itemsPerPage": {strconv.Itoa(shlinkLinksPage)}, "orderBy": {"shortCode-ASC"}})
		page := answer.ShortURLs
		switch {
		case err != nil:
			return err
		case page == nil:
			return p.notTheAPI()
		case page.Pagination.TotalItems < total:
			return errShifted
		}
		total = page.Pagination.TotalItems
		seen := map[string]bool{}
		for _, l := range page.Data {
			if seen[l.ShortURL] = true; before[l.ShortURL] {
				continue
			}
			if err := p.shlinkLink(l); errors.Is(err, errNotFound) {
				p.Warn(fmt.Sprintf("%s: Shlink lists it, but does not give its visits", l.ShortURL))
			} else if err != nil {
				return fmt.Errorf("%s: %w", l.ShortURL, err)
			}
			done++
			p.Progress(min(done, total), total)
		}
		if before = seen; number < page.Pagination.PagesCount && len(page.Data) > 0 {
			continue
		}
		if done < total {
			p.Warn(fmt.Sprintf("Shlink has %d links and gave %d; if some were made meanwhile, run the command again", total, done))
		}
		return nil
	}
}

// route returns one of the link's subroutes. Shlink expects the slashes in a slug unescaped.
func (l shlinkLink) route(what string) (string, url.Values) {
	query := url.Values{}
	if l.Domain != "" {
		query.Set("domain", l.Domain)
	}
	return "/short-urls/" + strings.ReplaceAll(url.PathEscape(l.ShortCode), "%2F", "/") + "/" + what, query
}

func (p *puller) shlinkLink(l shlinkLink) (err error) {
	hasBotFlags := l.VisitsSummary.Total > 0
	if !hasBotFlags {
		l.VisitsSummary.Total, l.VisitsSummary.NonBots = l.VisitsCount, l.VisitsCount
	}
	out := line{
		Key: l.ShortCode, Domain: cmp.Or(l.Domain, hostIn(l.ShortURL)), URL: l.LongURL, Title: &l.Title, Tags: append([]string{}, l.Tags...),
		CreatedAt: l.DateCreated, StartsAt: &l.Meta.ValidSince, ExpiresAt: l.Meta.ValidUntil, MaxClicks: cmp.Or(l.Meta.MaxVisits, new(int64)),
		ForwardQuery: cmp.Or(l.ForwardQuery, new(true)), Clicks: l.VisitsSummary.NonBots,
	}
	if limit := l.Meta.MaxVisits; limit != nil && l.VisitsSummary.Total >= *limit && (out.Clicks < *limit || *limit == 0) {
		out.Disabled = true
		p.Warn(l.ShortURL + ": comes in disabled, since bots used up its limit, and Pith counts only people")
	}
	if out.Rules, err = p.shlinkRules(l); err != nil {
		return err
	}
	if err := p.out.Encode(out); err != nil || l.VisitsSummary.Total == 0 {
		return err
	}
	return p.shlinkVisits(l, out.Domain, hasBotFlags)
}

// shlinkVisits copies a link's visits. It sets an end date, since new visits are listed first and
// would shift the pages.
func (p *puller) shlinkVisits(l shlinkLink, host string, hasBotFlags bool) error {
	route, query := l.route("visits")
	query.Set("itemsPerPage", strconv.Itoa(shlinkVisitsPage))
	query.Set("endDate", time.Now().UTC().Add(-time.Second).Format("2006-01-02T15:04:05-07:00"))
	for number := 1; ; number++ {
		query.Set("page", strconv.Itoa(number))
		answer, err := get[struct{ Visits shlinkPage[shlinkVisit] }](p, route, query)
		if err != nil {
			return err
		}
		for _, v := range answer.Visits.Data {
			visit := source.JSONVisit{
				Domain: host, Key: l.ShortCode, At: v.Date, Destination: v.RedirectURL, Referrer: v.Referer, UserAgent: v.UserAgent,
				Country: v.VisitLocation.CountryCode, City: v.VisitLocation.CityName,
			}
			if hasBotFlags {
				visit.Bot = &v.PotentialBot
			}
			if err := p.out.Encode(visitLine{visit}); err != nil {
				return err
			}
		}
		if number >= answer.Visits.Pagination.PagesCount || len(answer.Visits.Data) == 0 {
			return nil
		}
	}
}
