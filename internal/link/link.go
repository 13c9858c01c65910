// Package link is the model of a short link: the types that the store, the redirect and the handlers
// share, and the checks on them. The operations are in the packages below it; see package services.
package link

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"time"

	"pith/internal/key/keygen"
)

// ID identifies a link permanently. A key may pass to another link; an ID never does.
type ID int64

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Origin says how a link's first key came about: Custom, or the name of a strategy.
type Origin string

// The origins that get special treatment.
const (
	Custom Origin = "custom"
	Hashed        = Origin(keygen.Hash)
)

// Link is a short link, live or not.
type Link struct {
	ID      ID
	Domain  string // "" is the first domain, whatever its name is at present
	Key     string
	Aliases []string
	Origin  Origin
	// Generated is the original generated key. It is set when the link is first renamed.
	Generated string
	Owner     string
	Team      string // the team that the link is shared with, if any
	Title     string
	Notes     string
	Settings

	// Scope names the narrower reuse claim that the link holds besides the general one.
	Scope string
	// Version rises with each change. It starts above the version of any tombstone whose key the
	// link took.
	Version   int64
	CreatedAt time.Time
	// Token is the name of the token that the link was created with, if any.
	Token     string
	DeletedAt time.Time
	// EndsAt is when the link was deleted or finally expires, which starts the wait for recycling
	// its key. Unlike ExpiresAt it cannot be backdated.
	EndsAt time.Time

	Clicks    int64
	BotClicks int64
	// ImportedClicks is the total from another service. Clicks and FreeClicks include it.
	ImportedClicks int64
	// ErasedImports is what ImportedClicks was when the visits were erased. FreeClicks still
	// includes it, until the next import replaces it.
	ErasedImports int64
	// Spent counts the visitors admitted under a click limit. Unlike Clicks it never lags.
	Spent int64
	// FreeClicks counts the people who reached the destination while there was no limit.
	FreeClicks   int64
	FirstClickAt time.Time
	LastClickAt  time.Time

	// Findings are the results of checks, and Health is their worst. Neither is part of a version.
	Findings Findings
	Health   Health

	// Blocked is not stored. Policy.Mark sets it after the link is read.
	Blocked Block
}

// ClicksLeft is what remains of MaxClicks. Clicks from before the limit was set count against it.
func (l *Link) ClicksLeft() int64 { return max(0, l.MaxClicks-l.Spent-l.FreeClicks) }

// Deleted reports whether the link has been deleted.
func (l *Link) Deleted() bool { return !l.DeletedAt.IsZero() }

// Clone returns a copy whose fields can be replaced, and its lists added to, without changing l.
func (l *Link) Clone() *Link {
	c := *l
	c.Tags, c.Aliases = slices.Clone(l.Tags), slices.Clone(l.Aliases)
	return &c
}

// Keys returns the keys that lead to l, the main one first. A deleted link has none.
func (l *Link) Keys() []string {
	if l.Deleted() {
		return nil
	}
	return append([]string{l.Key}, l.Aliases...)
}

// SetMainKey replaces Key, and remembers in Generated the key that was generated for the link, if one was.
func (l *Link) SetMainKey(key string) {
	if key != l.Key && l.Origin != Custom {
		l.Generated = cmp.Or(l.Generated, l.Key)
	}
	l.Key = key
}

func (l *Link) isCustom(key string) bool {
	return l.Origin == Custom || key != cmp.Or(l.Generated, l.Key)
}

// KeyRecord is all that is stored under a key.
type KeyRecord struct {
	*Target
	// RecyclableFrom is when the wait for recycling the key starts, or zero if it never does.
	RecyclableFrom time.Time
}

// Record returns what key should hold at now: the link if it has that key, or else a bare tombstone.
func (l *Link) Record(key string, now time.Time) KeyRecord {
	t := &Target{Domain: l.Domain, Key: key, Version: l.Version, LinkID: l.ID, Owner: l.Owner, Custom: l.isCustom(key)}
	r := KeyRecord{Target: t, RecyclableFrom: l.EndsAt}
	if t.Deleted = l.Deleted() || key != l.Key && !slices.Contains(l.Aliases, key); !t.Deleted {
		t.URL, t.ExpiresAt, t.Status, t.ForwardQuery = l.URL, l.ExpiresAt, l.RedirectStatus, l.ForwardQuery
		if !l.IsPlain() {
			t.Controls = new(l.Controls)
		}
	} else if l.TakesPaths() {
		t.Controls = &Controls{ForwardPath: true} // otherwise a link with a shorter key would capture the paths
	}
	if t.Deleted && !l.Deleted() {
		r.RecyclableFrom = now
	}
	if t.Custom {
		r.RecyclableFrom = time.Time{}
	}
	if l.TakenDown {
		r.TakeDown()
	}
	return r
}

// Target returns what the link's main key leads to.
func (l *Link) Target() *Target { return l.Record(l.Key, time.Time{}).Target }

// Destinations yields the field name and the URL of each destination that the link can send
// visitors to.
func (l *Link) Destinations() iter.Seq2[string, string] {
	return func(yield func(field, url string) bool) {
		more := true
		for _, field := range &Table {
			if field.Is(Destination) {
				if url := field.Kind.(Text).Of(l); url != "" || field.Is(Required) {
					more = more && yield(field.Name, url)
				}
			}
		}
		for _, rule := range l.Rules {
			more = more && yield("rules", rule.URL)
		}
		for _, variant := range l.Variants {
			more = more && yield("variants", variant.URL)
		}
	}
}

// AnyDestination reports whether test holds for any of the link's destinations.
func (l *Link) AnyDestination(test func(url string) bool) bool {
	for _, url := range l.Destinations() {
		if test(url) {
			return true
		}
	}
	return false
}
