package linkstore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pith/internal/link"
	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

// plan is one way to find a page, in short steps. One plan may take a thousand times as long as another, and
// statistics cannot tell which: they lag behind an import, and do not know where in an order a tag's links lie.
// So each query leaves the engine one index to read, and the plans take turns.
type plan struct {
	step  func(context.Context) (done bool, err error)
	page  []*link.Link
	spent time.Duration
}

// List returns a page of links.
func (s *Store) List(ctx context.Context, q link.Query) ([]*link.Link, error) {
	list := s.list
	if q.Filter.ChecksHosts() {
		list = s.listCheckingHosts
	}
	page, err := list(ctx, q)
	return page, s.db.Failure(err)
}

func (s *Store) list(ctx context.Context, q link.Query) ([]*link.Link, error) {
	few, err := fewLinks(ctx, s.db.Lists(), q.Filter)
	if err != nil {
		return nil, err
	} else if len(few.Terms) > 0 {
		return s.addMatches(ctx, q, nil, few)
	}
	plans, err := s.plansFor(ctx, q)
	if err != nil {
		return nil, err
	}
	for {
		next := slices.MinFunc(plans, func(a, b *plan) int { return cmp.Compare(a.spent, b.spent) })
		began := s.db.Now()
		if done, err := next.step(ctx); err != nil {
			return nil, err
		} else if done {
			return next.page, nil
		}
		next.spent += max(s.db.Now().Sub(began), 1) // a coarse clock must not give one plan every turn
	}
}

// fewLinks returns a condition that finds a filter's links directly, if the filter names them.
func fewLinks(ctx context.Context, s sqldb.Session, f link.Filter) (sqldb.Conditions, error) {
	switch {
	case len(f.IDs) > 0:
		return among(f.IDs), nil
	case f.ExternalID != "":
		return sqldb.Where("l.external_id = ?", f.ExternalID), nil
	case f.Key != "" && haveKeyRows(f):
		ids, err := sqldb.Collect(ctx, s, sqldb.Scalar[link.ID], "SELECT link_id FROM link_keys WHERE link_key = ?", f.Key)
		return among(ids), err
	}
	return sqldb.Conditions{}, nil
}

// plansFor returns at least one plan, with the likeliest first.
func (s *Store) plansFor(ctx context.Context, q link.Query) (plans []*plan, err error) {
	if search.Serves(q.Filter) {
		p, err := s.searchPlan(ctx, q)
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	if clicked := q.Filter.Clicked; clicked != nil && *clicked && q.Sort.Field != link.ByClicks {
		// Counts only rise, so from the fewest up, a link that is clicked meanwhile is not missed.
		plans = append(plans, s.sortingPlan(q, source{byClicks()}, link.Sort{Field: link.ByClicks}))
	}
	sources, err := s.sourcesOf(ctx, q.Filter)
	if err != nil {
		return nil, err
	}
	if q.Sort.Field == link.ByCreation {
		if len(sources) == 0 {
			sources = []source{{byCreation(q.Filter, "links_by_creation", sqldb.Conditions{})}}
		}
		alone := len(plans)+len(sources) == 1
		for _, src := range sources {
			plans = append(plans, s.mergingPlan(q, src, alone))
		}
		return plans, nil
	}
	alone := len(plans)+len(sources) == 0
	if order, indexed := s.inOrder(q); indexed || alone {
		plans = append(plans, s.orderedPlan(q, order, alone))
	}
	for _, src := range sources {
		plans = append(plans, s.sortingPlan(q, src, link.Sort{Field: link.ByCreation, Descending: q.Sort.Descending}))
	}
	return plans, nil
}

// isFull reports whether a page has reached its limit in rows or in bytes.
func isFull(page []*link.Link, limit int) bool {
	if len(page) >= limit {
		return true
	}
	fitting, _ := link.CutPage(page, limit)
	return len(fitting) < len(page)
}

func orderBy(sort link.Sort, columns ...string) string {
	direction := " ASC"
	if sort.Descending {
		direction = " DESC"
	}
	return " ORDER BY " + strings.Join(columns, direction+", ") + direction
}
