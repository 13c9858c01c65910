package source

import (
	"strings"

	"pith/internal/base/fault"
)

// checkStatuses tells an HTTP status from a link's state, and both from any other status.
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

// holdsStates wants words under the name Status, where 0 and 1 could each mean active.
func (p *profile) holdsStates() bool {
	return !p.most(func(v string) bool {
		_, err := hasEnded(v)
		return err != nil || p.word == "status" && isDigits(v)
	})
}

// statusDoubt returns the fault of a file whose status may be that of a customer or an order, or nil.
// The fault applies once a row's status would disable its link.
func (l *layout) statusDoubt() error {
	p := l.best(fieldStatus)
	people := l.where(func(p *profile) bool {
		return (strings.Contains(p.word, "mail") || p.word == "address") && p.most(mailLike.MatchString)
	})
	if p == nil || p.chosen() || len(people) == 0 && len(l.holding(keyFields[:]...)) > 0 {
		return nil
	}
	return fault.Bad("map", "%v would disable links, but may be about something else; pass --map status=%s if it is the link's, or --map status= to leave it out", p, p.ref())
}
