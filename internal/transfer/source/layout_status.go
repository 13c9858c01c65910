package source

import (
	"strings"

	"pith/internal/base/fault"
)

// checkStatuses decides whether each status column holds HTTP statuses or link states. It returns
// an error for any other kind.
func (l *layout) checkStatuses(keyed bool) error {
	for _, p := range l.where(func(p *profile) bool {
		return !p.chosen() && (p.word == "status" || p.is(fieldStatus) || p.word == "code" && keyed)
	}) {
		switch {
		case p.is(fieldKey):
		case p.holdsHTTPStatuses() || p.word == "code" && l.has("regex"):
			l.assign(p, fieldRedirectStatus)
		case p.is(fieldStatus) && !p.holdsStates():
			p.known = false
			return fault.Bad("map", "%v does not say whether a link is active or deleted; pass --map status= to leave it out, or --map status=%s if 1 or true means active", p, p.ref())
		}
	}
	return nil
}

// holdsStates reports whether the values say if a link is active. A column named Status needs
// words, since either 0 or 1 could mean active.
func (p *profile) holdsStates() bool {
	return !p.most(func(v string) bool {
		_, err := hasEnded(v)
		return err != nil || p.word == "status" && isDigits(v)
	})
}

// statusAmbiguity returns an error if the status column may describe something else, such as a customer
// or an order. The error is raised only once a row's status would disable its link.
func (l *layout) statusAmbiguity() error {
	p := l.best(fieldStatus)
	people := l.where(func(p *profile) bool {
		return (strings.Contains(p.word, "mail") || p.word == "address") && p.most(mailLike.MatchString)
	})
	if p == nil || p.chosen() || len(people) == 0 && len(l.holding(keyFields[:]...)) > 0 {
		return nil
	}
	return fault.Bad("map", "%v would disable links, but may be about something else; pass --map status=%s if it is the link's, or --map status= to leave it out", p, p.ref())
}
