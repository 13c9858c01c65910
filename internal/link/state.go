package link

import "time"

// State says whether a link redirects, and if not, why.
type State string

// The states. A link is in the first that applies.
const (
	DeletedState State = "deleted"
	Disabled     State = "disabled"
	Expired      State = "expired"
	UsedUp       State = "used_up"
	Scheduled    State = "scheduled"
	Active       State = "active"
)

// State returns the link's state at now.
func (l *Link) State(now time.Time) State {
	return stateAt(now, l.Deleted(), l.Blocked == OwnerBlocked, l.MaxClicks > 0 && l.ClicksLeft() == 0, l.ExpiresAt, &l.Controls)
}

// State returns the target's state at now, leaving out what a target does not hold: whether its owner
// is disabled, and whether its clicks are used up.
func (t *Target) State(now time.Time) State {
	return stateAt(now, t.Deleted, false, false, t.ExpiresAt, t.Controls)
}

// Expired reports whether the target's expiry has passed, even if it is disabled or deleted too.
func (t *Target) Expired(now time.Time) bool { return expired(t.ExpiresAt, now) }

func expired(expiresAt, now time.Time) bool { return !expiresAt.IsZero() && !now.Before(expiresAt) }

// stateAt is the rule for states. To filter lists, the store has the same rule in SQL, and a test compares the two.
func stateAt(now time.Time, deleted, ownerDisabled, usedUp bool, expiresAt time.Time, c *Controls) State {
	switch {
	case deleted:
		return DeletedState
	case ownerDisabled, c != nil && (c.Disabled || c.TakenDown):
		return Disabled
	case expired(expiresAt, now):
		return Expired
	case usedUp:
		return UsedUp
	case c != nil && now.Before(c.StartsAt):
		return Scheduled
	}
	return Active
}
