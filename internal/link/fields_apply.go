package link

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// Empty reports whether no field is set.
func (f Fields) Empty() bool { return reflect.ValueOf(f).IsZero() }

// Sets reports whether f sets, rather than clears, one of the wanted fields of Table.
func (f *Fields) Sets(wanted func(Field) bool) bool {
	return slices.ContainsFunc(Table[:], func(field Field) bool { return field.Kind.isSet(f) && wanted(field) })
}

// fields returns the edit that gives each field of Table the value that it has in l.
func (l *Link) fields() (f Fields) {
	for _, field := range &Table {
		field.Kind.fromLink(l, &f)
	}
	return f
}

// ClearingTheRest returns the edit that also clears every field which f leaves out, except the owner.
func (f Fields) ClearingTheRest() Fields {
	l, owner := &Link{Settings: Settings{RedirectStatus: DefaultStatus}}, f.Owner
	for _, field := range &Table {
		field.Kind.toLink(&f, l)
		field.Kind.fromLink(l, &f)
	}
	f.Owner, f.Aliases, f.Password = owner, cmp.Or(f.Aliases, new([]string)), cmp.Or(f.Password, new(""))
	f.Rules, f.Variants = cmp.Or(f.Rules, new([]Rule)), cmp.Or(f.Variants, new([]Variant))
	return f
}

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
func (f *Fields) Apply(l *Link, now time.Time) error {
	ended, wasTemplate := l.lastUse(), l.Template
	var former *Link
	if f.KeepUTM {
		former = l.Clone()
	}
	for i := range Table {
		Table[i].Kind.toLink(f, l)
	}
	assign(&l.Aliases, f.Aliases)
	assign(&l.PasswordHash, f.passwordHash)
	assign(&l.Rules, f.Rules)
	assign(&l.Variants, f.Variants)
	l.dropDependents(f)
	if l.Template || wasTemplate {
		l.spellParameters()
	}
	l.TakenDown = l.TakenDown || f.TakenDown && l.Disabled
	l.Tags = Amend(l.Tags, f.AddTags, f.RemoveTags)

	l.Aliases = Amend(l.Aliases, f.AddAliases, f.RemoveAliases)
	if f.Rename != nil && *f.Rename != l.Key {
		l.Aliases = Amend(l.Aliases, []string{l.Key}, nil)
		l.SetMainKey(*f.Rename)
		l.leaveScope()
	}
	l.Aliases = Amend(l.Aliases, nil, []string{l.Key})

	if !l.lastUse().Equal(ended) {
		l.restartEnding(now)
	}
	return cmp.Or(f.applyUTM(l, former), l.CheckWhole())
}

// dropDependents clears a field along with the one that it needs, so that lifting a limit or opening a link early
// is never refused. If f itself sets the dependent field, CheckWhole refuses that instead.
func (l *Link) dropDependents(f *Fields) {
	if l.MaxClicks == 0 && f.OncePerVisitor == nil {
		l.OncePerVisitor = false
	}
	if l.StartsAt.IsZero() && f.WaitingURL == nil {
		l.WaitingURL = ""
	}
}

// lastUse returns the link's expiry, or zero if it has aliases or a fallback, which recycling would
// break.
func (l *Link) lastUse() time.Time {
	if l.FallbackURL != "" || len(l.Aliases) > 0 {
		return time.Time{}
	}
	return l.ExpiresAt
}

// restartEnding recomputes EndsAt from the link's expiry, but never to a time before now.
func (l *Link) restartEnding(now time.Time) {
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

// Stops reports whether an edit with the cleaned fields f blocks visitors, now or later.
func (f Fields) Stops(p *Policy, now time.Time) bool {
	if f.StartsAt != nil && !f.StartsAt.After(now) {
		f.StartsAt = nil
	}
	return f.Sets(func(field Field) bool { return field.Is(Restricts) }) ||
		f.Password != nil && *f.Password != "" || f.Owner != nil && p.Disabled[*f.Owner] || len(f.RemoveAliases) > 0
}

// StoredTime returns t at the precision that the store keeps.
func StoredTime(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }
