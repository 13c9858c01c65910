package clickstore

import (
	"context"
	"time"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/fold"
	"pith/internal/analytics/reports"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
	"pith/internal/webhook"
)

// FindClick returns the link's click at a time, or nil. If it is not in a block, the link's part of the journal
// is folded first.
func (s *Store) FindClick(ctx context.Context, id link.ID, at time.Time) (*click.Visit, error) {
	at = at.Truncate(time.Microsecond)
	q := reports.VisitQuery{Scope: reports.Scope{Link: &link.Link{ID: id}}, From: at, To: at.Add(time.Microsecond), Limit: 1}
	visits, err := s.Visits(ctx, q)
	if len(visits) == 0 && err == nil {
		if err = fold.Link(ctx, s, id); err == nil {
			visits, err = s.Visits(ctx, q)
		}
	}
	if len(visits) == 0 || err != nil {
		return nil, err
	}
	return visits[0], nil
}

// AddConversion stores v, sets its ID and queues its event, unless a claim is taken. It reports whether it did.
func (s *Store) AddConversion(ctx context.Context, v *click.Visit, claims []link.Claim) (added bool, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if err := LockVisits(ctx, tx); err != nil {
			return err
		}
		wanted, err := linkstore.EvictingOtherOwners(ctx, tx, claims)
		if err != nil {
			return err
		}
		holders, err := linkstore.TakeClaims(ctx, tx, wanted)
		if added = holders == nil; err != nil || !added {
			return err
		}
		var stored int
		if v.ID, stored, err = addVisits(ctx, tx, []*click.Visit{v}); err == nil && stored == 0 {
			err = fault.New(fault.NotFound, "", "the click's link has been purged")
		}
		if err != nil {
			return err
		}
		return webhookstore.Enqueue(ctx, tx, []webhook.Event{webhook.ConversionOf(v)})
	})
	return added && err == nil, err
}

// Conversion returns a link's conversion that has an ID, or nil if it has been purged or only its count remains.
func (s *Store) Conversion(ctx context.Context, of link.ID, id int64) (*click.Visit, error) {
	selection := block.Selection{Links: block.Links{of}, Without: click.Erased}
	found, err := s.currentVisitsByID(ctx, selection.Links, id-1, id, func(r *block.Reader) []uint16 { return r.Select(selection) })
	if len(found) == 0 || err != nil {
		return nil, s.db.Failure(err)
	}
	return found[0], nil
}
