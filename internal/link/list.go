package link

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/key/keytext"
)

// The limits on a listing.
const (
	MaxPage   = 1000
	maxSearch = 2048 // characters
	maxWords  = 16
)

// AnyState makes a Filter match deleted links too. The empty State matches all but deleted links.
const AnyState State = "any"

// ErrCursor is the error for a cursor that did not come from a page of the same list.
var ErrCursor error = fault.Bad("cursor", "must be the next_cursor of a page of the same list, in the same order")

// CheckPage returns an error if limit is not a valid page size.
func CheckPage(limit int) error {
	if limit < 1 || limit > MaxPage {
		return fault.Bad("limit", "must be from 1 to %d", MaxPage)
	}
	return nil
}

// Filter selects the links that match every field that is set.
type Filter struct {
	IDs           []ID
	Search        string
	Key           string // the main one
	Domain        *string
	Tags          []string
	ExternalID    string
	State         State
	CreatedAfter  time.Time
	CreatedBefore time.Time
	Owner, Team   string
	// Reach is set by find.Finder.FilterFor, from the actor.
	Reach *account.Reach
	// Named is set by find.Finder.FilterFor. It maps each search word that is a short URL to the
	// IDs of its links.
	Named map[string][]ID
}

// Empty reports whether the filter has no conditions.
func (f Filter) Empty() bool {
	return len(f.Words())+len(f.Tags)+len(f.IDs) == 0 && f.Key+f.Owner+f.Team == "" && f.Domain == nil && f.ExternalID == "" && (f.State == "" || f.State == AnyState) &&
		f.CreatedAfter.IsZero() && f.CreatedBefore.IsZero()
}

// Clean returns f with its text normalised, or the first validation error.
func (f Filter) Clean() (_ Filter, err error) {
	f.Owner, f.Team = strings.ToLower(f.Owner), norm.NFC.String(f.Team)
	if err = cmp.Or(CheckLine("owner", f.Owner, MaxTag), CheckLine("team", f.Team, MaxTag)); err != nil {
		return f, err
	}
	if len(f.IDs) > MaxPage {
		return f, fault.Bad("ids", "can name at most %d links", MaxPage)
	}
	if f.Tags, err = CleanTags("tag", f.Tags); err != nil {
		return f, err
	}
	if err := CheckLine("q", f.Search, maxSearch); err != nil {
		return f, err
	}
	f.Key = norm.NFC.String(f.Key)
	if err := CheckLine("key", f.Key, keytext.MaxLength); err != nil {
		return f, err
	}
	if len(f.Words()) > maxWords {
		return f, fault.Bad("q", "has more than the limit of %d words", maxWords)
	}
	if !slices.Contains([]State{"", Active, Scheduled, Expired, UsedUp, Disabled, DeletedState, AnyState}, f.State) {
		return f, fault.Bad("state", "must be active, scheduled, expired, used_up, disabled, deleted or any")
	}
	return f, CheckLine("external_id", f.ExternalID, MaxExternalID)
}

// SortField is a field by which links can be listed.
type SortField string

// The sort fields.
const (
	ByCreation SortField = "created_at"
	ByClicks   SortField = "clicks"
	ByKey      SortField = "key"
)

// Sort is an order of links. Ties are broken by ID.
type Sort struct {
	Field      SortField
	Descending bool
}

// NewestFirst is the default order.
func NewestFirst() Sort { return Sort{Field: ByCreation, Descending: true} }

// Position is a link's place in a Sort.
type Position struct {
	Sort   Sort   `json:"s"`
	Number int64  `json:"n,omitempty"` // clicks, or the creation time in Unix microseconds
	Key    string `json:"k,omitempty"`
	ID     ID     `json:"i"`
}

// PositionOf returns a link's place in the order.
func (s Sort) PositionOf(l *Link) *Position {
	p := &Position{Sort: s, ID: l.ID}
	switch s.Field {
	case ByCreation:
		p.Number = l.CreatedAt.UnixMicro()
	case ByClicks:
		p.Number = l.Clicks
	case ByKey:
		p.Key = l.Key
	}
	return p
}

// CursorAfter returns the cursor of the page that follows l.
func (s Sort) CursorAfter(l *Link) string {
	raw, _ := json.Marshal(s.PositionOf(l)) // texts and numbers cannot fail
	return base64.RawURLEncoding.EncodeToString(raw)
}

// ParseCursor undoes CursorAfter. It refuses the cursor of another order.
func (s Sort) ParseCursor(cursor string) (*Position, error) {
	p := &Position{}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(raw, p) != nil || p.Sort != s || !isText(p.Key, "") {
		return nil, ErrCursor
	}
	return p, nil
}

// Merge returns the first links of two lists in order, without duplicates. It applies the same row
// and size limits as the store's List.
func (s Sort) Merge(a, b []*Link, limit int) []*Link {
	all := slices.SortedFunc(slices.Values(append(a, b...)), func(x, y *Link) int {
		p, q := s.PositionOf(x), s.PositionOf(y)
		if s.Descending {
			p, q = q, p
		}
		return cmp.Or(cmp.Compare(p.Number, q.Number), cmp.Compare(p.Key, q.Key), cmp.Compare(p.ID, q.ID))
	})
	seen := map[ID]bool{}
	all = slices.DeleteFunc(all, func(l *Link) bool {
		again := seen[l.ID]
		seen[l.ID] = true
		return again
	})
	page, _ := CutPage(all, limit)
	return all[:min(len(all), len(page)+1, limit)]
}

// Query asks a Store for a page of links.
type Query struct {
	Filter Filter
	Sort   Sort
	After  *Position
	Limit  int
	Now    time.Time
}
