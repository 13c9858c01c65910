package link

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// Fields are values for a link's editable fields. A nil one is left as it is; a pointer to the
// zero value clears it.
type Fields struct {
	URL            *string
	Title          *string
	Notes          *string
	Tags           *[]string
	AddTags        []string
	RemoveTags     []string
	ExternalID     *string
	ExpiresAt      *time.Time
	RedirectStatus *int
	ForwardQuery   *bool
	Owner          *string
	Team           *string

	// Rename gives the link another main key. The old one becomes an alias.
	Rename        *string
	Aliases       *[]string
	AddAliases    []string
	RemoveAliases []string

	StartsAt    *time.Time
	Disabled    *bool
	FallbackURL *string
	MaxClicks   *int64
	Password    *string
	ForwardPath *bool
	Rules       *[]Rule
	Variants    *[]Variant
	// TakenDown carries a takedown over in an admin's import. It goes with Disabled.
	TakenDown bool

	passwordHash *string
	exempt       exempt
}

// Empty reports whether no field is set.
func (f Fields) Empty() bool { return reflect.ValueOf(f).IsZero() }

// GivenKeys returns the keys that f gives the link.
func (f Fields) GivenKeys() (keys []string) {
	if f.Rename != nil {
		keys = append(keys, *f.Rename)
	}
	if f.Aliases != nil {
		keys = append(keys, *f.Aliases...)
	}
	return append(keys, f.AddAliases...)
}

// Apply writes cleaned fields into l.
func (f Fields) Apply(l *Link, now time.Time) error {
	ended := l.lastUse()
	assign(&l.URL, f.URL)
	assign(&l.Owner, f.Owner)
	assign(&l.Team, f.Team)
	assign(&l.Title, f.Title)
	assign(&l.Notes, f.Notes)
	assign(&l.Tags, f.Tags)
	assign(&l.ExternalID, f.ExternalID)
	assign(&l.ExpiresAt, f.ExpiresAt)
	assign(&l.RedirectStatus, f.RedirectStatus)
	assign(&l.ForwardQuery, f.ForwardQuery)
	assign(&l.Aliases, f.Aliases)
	assign(&l.StartsAt, f.StartsAt)
	assign(&l.Disabled, f.Disabled)
	assign(&l.FallbackURL, f.FallbackURL)
	assign(&l.MaxClicks, f.MaxClicks)
	assign(&l.PasswordHash, f.passwordHash)
	assign(&l.ForwardPath, f.ForwardPath)
	assign(&l.Rules, f.Rules)
	assign(&l.Variants, f.Variants)
	l.TakenDown = l.TakenDown || f.TakenDown && l.Disabled
	l.Tags = Amend(l.Tags, f.AddTags, f.RemoveTags)

	l.Aliases = Amend(l.Aliases, f.AddAliases, f.RemoveAliases)
	if f.Rename != nil && *f.Rename != l.Key {
		if l.Origin != Custom {
			l.Generated = cmp.Or(l.Generated, l.Key)
		}
		l.Key, l.Aliases, l.Scope = *f.Rename, Amend(l.Aliases, []string{l.Key}, nil), ""
	}
	l.Aliases = Amend(l.Aliases, nil, []string{l.Key})

	if !l.lastUse().Equal(ended) {
		l.RestartEnding(now)
	}
	return l.CheckWhole()
}

// lastUse is the link's expiry, unless it has keys or a fallback that recycling would take away.
func (l *Link) lastUse() time.Time {
	if l.FallbackURL != "" || len(l.Aliases) > 0 {
		return time.Time{}
	}
	return l.ExpiresAt
}

// RestartEnding sets EndsAt from the link's expiry, but never to a time before now.
func (l *Link) RestartEnding(now time.Time) {
	if l.EndsAt = l.lastUse(); !l.EndsAt.IsZero() && l.EndsAt.Before(now) {
		l.EndsAt = now
	}
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// Amend returns a copy of list without remove, and then with add.
func Amend(list, add, remove []string) (amended []string) {
	for _, item := range list {
		if !slices.Contains(remove, item) {
			amended = append(amended, item)
		}
	}
	for _, item := range add {
		if !slices.Contains(amended, item) {
			amended = append(amended, item)
		}
	}
	return amended
}

// Stops reports whether an edit with the cleaned fields f turns visitors away, at once or later.
func (f Fields) Stops(p *Policy, now time.Time) bool {
	return f.Disabled != nil && *f.Disabled ||
		f.ExpiresAt != nil && !f.ExpiresAt.IsZero() ||
		f.StartsAt != nil && f.StartsAt.After(now) ||
		f.MaxClicks != nil && *f.MaxClicks > 0 ||
		f.Password != nil && *f.Password != "" ||
		f.Owner != nil && p.Disabled[*f.Owner] ||
		len(f.RemoveAliases) > 0
}

// StoredTime returns t at the precision that the store keeps.
func StoredTime(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }
