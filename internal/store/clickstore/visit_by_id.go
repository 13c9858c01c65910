package clickstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/reports"
	"pith/internal/link"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
)

const (
	// exportVisits is how many IDs an export looks through at a time.
	exportVisits = 16_384
	// maxRereads bounds the tries to read visits whose blocks keep being merged.
	maxRereads = 5
)

// LastVisitID returns the highest visit ID given out so far. Every later visit has a higher one.
func (s *Store) LastVisitID(ctx context.Context) (int64, error) {
	id, err := settingstore.High(ctx, s.db.Reader, settingstore.VisitCounter)
	return id, s.db.Failure(err)
}

// VisitsByID returns the selected visits with IDs in (after, upTo], in order, and no imported ones.
func (s *Store) VisitsByID(ctx context.Context, scope reports.Scope, f click.Filter, after, upTo int64) (visits []*click.Visit, err error) {
	// A stream asks several times a second, so a filter on links is applied only to those that were visited.
	selection, filtersLinks := block.Selection{}, scope.Link == nil && !scope.WholeDomains()
	if !filtersLinks {
		selection, err = s.selection(ctx, s.db.Reader, scope, nil)
	}
	selection.Without |= click.Imported
	m := newMatch(&f)
	if err == nil {
		visits, err = s.currentVisitsByID(ctx, selection.Links, after, upTo, func(r *block.Reader) []uint16 { return m.listed(r, selection) })
	}
	if filtersLinks && err == nil && len(visits) > 0 {
		visited := map[link.ID]bool{}
		for _, v := range visits {
			visited[v.Link] = true
		}
		selection, err = s.selection(ctx, s.db.Reader, scope, slices.Collect(maps.Keys(visited)))
		visits = slices.DeleteFunc(visits, func(v *click.Visit) bool { return !selection.Links.Has(v.Link) })
	}
	return visits, s.db.Failure(err)
}

// currentVisitsByID is visitsByID outside a snapshot, where a merge may move the blocks while they are read.
func (s *Store) currentVisitsByID(ctx context.Context, links block.Links, after, upTo int64, choose func(*block.Reader) []uint16) ([]*click.Visit, error) {
	for tries := 1; ; tries++ {
		visits, err := visitsByID(ctx, s.db.Reader, links, after, upTo, choose)
		if !moved(err) || tries == maxRereads {
			return visits, err
		}
	}
}

// visitsByID returns the rows with IDs in (after, upTo] that choose returns, in order.
func visitsByID(ctx context.Context, s sqldb.Session, links block.Links, after, upTo int64, choose func(*block.Reader) []uint16) (visits []*click.Visit, err error) {
	labels, err := readLabels(ctx, s, links, sqldb.Where("last_id > ? AND first_id <= ?", after, upTo))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(labels, func(a, b block.Label) int { return cmp.Compare(a.Day, b.Day) })
	err = readBlocks(ctx, s, labels, true, func(r *block.Reader) {
		for _, row := range choose(r) {
			if id := r.ID(row); id > after && id <= upTo {
				visits = append(visits, r.Visit(row))
				r.Task.Yield()
			}
		}
	})
	slices.SortFunc(visits, func(a, b *click.Visit) int { return cmp.Compare(a.ID, b.ID) })
	return visits, err
}

// EachVisit passes on every stored row of some links, in the order of IDs. With nil links it also passes on
// the rows that were erased from their links. The session must be a snapshot.
func EachVisit(ctx context.Context, s sqldb.Session, links block.Links, visit func([]*click.Visit) error) error {
	gone, err := readDays(ctx, s, "state = ?", int64(retired))
	selection := block.Selection{Links: links}
	if links != nil {
		selection.Without = click.Erased
	}
	choose := func(r *block.Reader) []uint16 {
		if slices.ContainsFunc(gone, func(d day) bool { return d.ID == r.Day }) {
			return nil
		}
		return r.Select(selection)
	}
	for after := int64(0); err == nil; after += exportVisits {
		var next int64
		if next, err = sqldb.First(ctx, s, sqldb.Scalar[int64], "SELECT COALESCE(MIN(first_id), 0) FROM visit_blocks WHERE last_id > ?", after); next == 0 {
			break
		}
		after = max(after, next-1)
		var visits []*click.Visit
		if visits, err = visitsByID(ctx, s, links, after, after+exportVisits, choose); err == nil {
			err = visit(visits)
		}
	}
	return err
}
