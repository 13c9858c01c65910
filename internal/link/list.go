package link

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/key/keytext"
)

// The limits on a listing.
const (
	MaxPage   = 1000
	maxSearch = 2048 // characters
	maxWords  = 16
)

// AnyState makes a Filter match deleted links too. The empty State matches all but those.
const AnyState State = "any"

// ErrCursor is the fault in a cursor that no page gave.
var ErrCursor error = fault.Bad("cursor", "must be the next_cursor of a page of the same list, in the same order")

// CheckPage says what is wrong with the size of a page.
func CheckPage(limit int) error {
	if limit < 1 || limit > MaxPage {
		return fault.Bad("limit", "must be from 1 to %d", MaxPage)
	}
	return nil
}

// Filter selects the links for which everything that is set holds.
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
	// Reach is set by the Service, from the actor.
	Reach *account.Reach
	// Named is set by the Service. It holds, for those of the Words that are short URLs, their links.
	Named map[string][]ID
}

func (f Filter) empty() bool {
	return len(f.Words())+len(f.Tags)+len(f.IDs) == 0 && f.Key+f.Owner+f.Team == "" && f.Domain == nil && f.ExternalID == "" && (f.State == "" || f.State == AnyState) &&
		f.CreatedAfter.IsZero() && f.CreatedBefore.IsZero()
}

// FilterFor returns f as a Store takes it, kept to the links that the actor may read.
func (s *Service) FilterFor(ctx context.Context, actor account.Actor, f Filter) (_ Filter, err error) {
	err = actor.Need(account.Read)
	cleanField(&err, &f.Domain, func(raw string) (string, error) { return s.DomainFor(ctx, actor, raw) })
	f.Reach, f.Domain = actor.Reach(), cmp.Or(f.Domain, actor.Domain)
	f.Owner, f.Team = strings.ToLower(f.Owner), norm.NFC.String(f.Team)
	if err = cmp.Or(err, CheckLine("owner", f.Owner, MaxTag), CheckLine("team", f.Team, MaxTag)); err != nil {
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
	if err := CheckLine("external_id", f.ExternalID, MaxExternalID); err != nil {
		return f, err
	}
	f.Named, err = s.linksNamedIn(ctx, f.Search)
	return f, err
}

// SortField is a field by which links can be listed.
type SortField string

// The sort fields.
const (
	ByCreation SortField = "created_at"
	ByClicks   SortField = "clicks"
	ByKey      SortField = "key"
)

// Sort is an order of links. Ties go by ID.
type Sort struct {
	Field      SortField
	Descending bool
}

func newestFirst() Sort { return Sort{Field: ByCreation, Descending: true} }

func parseSort(text string) (Sort, error) {
	if text == "" {
		return newestFirst(), nil
	}
	name, descending := strings.CutPrefix(text, "-")
	if field := SortField(name); field == ByCreation || field == ByClicks || field == ByKey {
		return Sort{Field: field, Descending: descending}, nil
	}
	return Sort{}, fault.Bad("sort", "must be created_at, clicks or key, with - in front for descending")
}

// Position is a link's place in a Sort.
type Position struct {
	Sort   Sort   `json:"s"`
	Number int64  `json:"n,omitempty"` // clicks, or the creation time in Unix microseconds
	Key    string `json:"k,omitempty"`
	ID     ID     `json:"i"`
}

func (s Sort) positionOf(l *Link) *Position {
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

// Merge returns the first links of two lists, each once. It stops where Store.List would.
func (s Sort) Merge(a, b []*Link, limit int) []*Link {
	all := slices.SortedFunc(slices.Values(append(a, b...)), func(x, y *Link) int {
		p, q := s.positionOf(x), s.positionOf(y)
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

// List returns a page of links, and the cursor of the next page if there is one.
func (s *Service) List(ctx context.Context, actor account.Actor, filter Filter, sort, cursor string, rows int) (links []*Link, next string, err error) {
	if err := CheckPage(rows); err != nil {
		return nil, "", err
	}
	q := Query{Limit: rows + 1, Now: s.now()}
	if q.Filter, err = s.FilterFor(ctx, actor, filter); err != nil {
		return nil, "", err
	}
	if q.Sort, err = parseSort(sort); err != nil {
		return nil, "", err
	}
	if cursor != "" {
		q.After = &Position{}
		raw, err := base64.RawURLEncoding.DecodeString(cursor)
		if err != nil || json.Unmarshal(raw, q.After) != nil || q.After.Sort != q.Sort || !isText(q.After.Key, "") {
			return nil, "", ErrCursor
		}
	}
	found, err := s.store.List(ctx, q)
	if err != nil {
		return nil, "", err
	}
	links, size := CutPage(found, rows)
	if err := cmp.Or(limit.ReserveAnswer(ctx, actor.Owner, size), s.mark(ctx, links...)); err != nil {
		return nil, "", err
	}
	if len(links) == len(found) {
		return links, "", nil
	}
	raw, err := json.Marshal(q.Sort.positionOf(links[len(links)-1]))
	return links, base64.RawURLEncoding.EncodeToString(raw), err
}
