package health

import (
	"context"
	"slices"
	"strings"
	"time"

	"pith/internal/base/weburl"
	"pith/internal/link"
)

// Skip is why a link, or one of its destinations, is not fetched. The names are public.
type Skip string

// The reasons.
const (
	SkipGuarded  Skip = "guarded"
	SkipTemplate Skip = "template"
	SkipInactive Skip = "inactive"
	SkipPersonal Skip = "personal"
	SkipBlocked  Skip = "blocked"
	SkipNotWeb   Skip = "not_web"
	SkipPrivate  Skip = "private"
	SkipOwn      Skip = "own"
)

// Text describes the reason in English.
func (s Skip) Text() string {
	return map[Skip]string{
		SkipGuarded:  "a password, a click limit or a confirmation, so the destination may work only once",
		SkipTemplate: "a template",
		SkipInactive: "disabled, expired, deleted or not yet started",
		SkipPersonal: "an external ID or a row of a sheet, so a request might count as that person's visit",
		SkipBlocked:  "a blocked host",
		SkipNotWeb:   "not an http or https URL, or one with a user name",
		SkipPrivate:  Private.Text(0),
		SkipOwn:      "a short link of this instance",
	}[s]
}

// scope decides what may be fetched, at one moment.
type scope struct {
	service *Service
	policy  *link.Policy
	domains link.Domains
	now     time.Time
}

func (s *Service) scope(ctx context.Context) (sc scope, err error) {
	sc = scope{service: s, now: s.now()}
	if sc.policy, err = s.Index.Policy(ctx); err == nil {
		sc.domains, err = s.Index.Domains(ctx)
	}
	return sc, err
}

// skipURL returns "" for a URL that may be fetched, as a destination or after a redirect.
func (sc scope) skipURL(url string) Skip {
	switch {
	case !link.IsPageURL(url):
		return SkipNotWeb
	case sc.policy.Bars(url):
		return SkipBlocked
	case sc.isOwn(url): // a request would count as a click, and the link is checked in its own right
		return SkipOwn
	case sc.service.Client.Check(link.OriginOf(url)) != nil:
		return SkipPrivate
	}
	return ""
}

func (sc scope) isOwn(url string) bool {
	base := sc.service.Base
	if domain := sc.domains.Named(weburl.HostOf(url), base.Host()); domain != nil {
		base = base.On(domain.Name)
	}
	_, within := base.Within(url)
	return within
}

// places returns the link's destinations that are in use, or else why it has none.
func (sc scope) places(l *link.Link) ([]link.Place, Skip) {
	places := l.PlacesInUse(sc.now)
	switch {
	case l.Template:
		return nil, SkipTemplate
	case !l.Fetchable():
		return nil, SkipGuarded
	case len(places) == 0, sc.policy.Disabled[l.Owner]:
		return nil, SkipInactive
	}
	return places, ""
}

// urls returns the link's URLs that may be fetched, or else the first reason why there are none.
func (sc scope) urls(l *link.Link) (urls map[link.Digest]string, skip Skip) {
	places, skip := sc.places(l)
	urls = map[link.Digest]string{}
	for _, p := range slices.Backward(places) {
		if skip = sc.skipURL(p.URL); skip == "" {
			urls[link.DigestOf(p.URL)] = p.URL
		}
	}
	if len(urls) > 0 {
		return urls, ""
	}
	return nil, skip
}

// hostOf gives the spellings of a host one name. It leaves out the port, since one machine serves them all.
func hostOf(url string) string { return strings.TrimRight(weburl.HostOf(url), ".") }
