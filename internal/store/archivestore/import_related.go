package archivestore

import (
	"context"
	"database/sql"
	"hash/fnv"
	"maps"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
	"pith/internal/store/abusestore"
	"pith/internal/store/clickstore"
	"pith/internal/store/limitstore"
	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
	"pith/internal/transfer/archive"
)

// restoreRelatedRows writes what belongs to links: history, claims, visits, counters and roll-ups.
func restoreRelatedRows(ctx context.Context, tx *sqldb.Tx, p archive.Progress, rows []archive.Row) error {
	domainOf, err := lockSubjects(ctx, tx, rows)
	if err != nil {
		return err
	}
	history, seconds := tableRows{Table: linkstore.HistoryTable()}, tableRows{Table: clickstore.ImportedVisitsTable()}
	journal := tableRows{Table: clickstore.JournalTable()}
	var visits []*click.Visit
	var pending []*click.Click
	var claims []link.Claim
	var spenders []link.Spender
	var totals []*click.Counter
	var sums []*rollup.Rollup
	for _, r := range rows {
		var domain click.Subject
		if id := r.LinkID(); id != nil {
			if domain = domainOf[*id]; domain == 0 {
				continue
			}
		}
		switch l := r.Link; {
		case l != nil && !p.Exact && (l.BotClicks > 0 || !l.FirstClickAt.IsZero()):
			totals = append(totals, &click.Counter{Subject: domain, Clicks: l.Clicks - l.ImportedClicks, BotClicks: l.BotClicks,
				FreeClicks: l.FreeClicks - l.ImportedClicks - l.ErasedImports, First: l.FirstClickAt, Last: l.LastClickAt})
		case r.Total != nil:
			totals = append(totals, r.Total)
		case r.Change != nil:
			history.add(linkstore.HistoryRow(r.Change.Link, r.Change.Event)...)
		case r.Second != nil:
			seconds.add(int64(r.Second.Link), r.Second.At, r.Second.Visits)
		case r.Abuse != nil:
			if err := abusestore.SaveCase(ctx, tx, r.Abuse); err != nil {
				return err
			}
		case r.Spender != nil:
			spenders = append(spenders, *r.Spender)
		case r.Visit != nil:
			visits = append(visits, r.Visit)
		case r.Pending != nil:
			pending = append(pending, r.Pending)
		case r.Claim != nil:
			claims = append(claims, *r.Claim)
		case r.Rollup != nil:
			if r.Rollup.Domain, sums = domain, append(sums, r.Rollup); !p.Exact {
				ofDomain := *r.Rollup
				ofDomain.Subject, ofDomain.Domain = domain, 0
				sums = append(sums, &ofDomain)
			}
		}
	}
	if len(pending) > 0 {
		writer := fnv.New64a()
		_, _ = writer.Write([]byte(p.File)) // cannot fail
		b := click.NewBatch(click.BatchID{Writer: int64(writer.Sum64() >> 1), Seq: p.Done + 1}, pending)
		journal.add(clickstore.JournalRow(b)...)
	}
	for _, total := range totals { // one at a time, since a statement may not update a row twice
		if err := clickstore.AddCounters(ctx, tx, []*click.Counter{total}); err != nil {
			return err
		}
	}
	if _, err := linkstore.TakeClaims(ctx, tx, claims); err != nil {
		return err
	}
	if err := limitstore.InsertSpenders(ctx, tx, spenders); err != nil {
		return err
	}
	if err := clickstore.AddRollups(ctx, tx, sums); err != nil {
		return err
	}
	if err := clickstore.InsertVisits(ctx, tx, visits); err != nil {
		return err
	}
	if err := restoreBulkChanges(ctx, tx, rows); err != nil {
		return err
	}
	return insertAll(ctx, tx, history, seconds, journal)
}

// lockSubjects locks the counter row of each link whose visits or roll-ups are among the rows, which keeps
// the link from being purged. It returns the domain of each link that exists.
func lockSubjects(ctx context.Context, tx *sqldb.Tx, rows []archive.Row) (map[link.ID]click.Subject, error) {
	ids, subjects := map[link.ID]bool{}, map[click.Subject]bool{}
	anyCounts := false
	for _, r := range rows {
		id, counts := r.LinkID(), r.Rollup != nil || r.Visit != nil
		if anyCounts = anyCounts || counts; id != nil {
			if ids[*id] = true; counts {
				subjects[click.LinkSubject(*id)] = true
			}
		}
	}
	if anyCounts {
		if err := clickstore.LockVisits(ctx, tx); err != nil {
			return nil, err
		}
	}
	domainOf := map[link.ID]click.Subject{}
	err := tx.EachIn(ctx, func(rows *sql.Rows) error {
		var id link.ID
		var domain string
		err := rows.Scan(&id, &domain)
		domainOf[id] = click.DomainSubject(domain)
		return err
	}, "SELECT id, domain FROM links WHERE id IN (?)", sqldb.Int64s(slices.Collect(maps.Keys(ids))))
	if err != nil {
		return nil, err
	}
	exists, err := linkstore.LockCounters(ctx, tx, slices.Sorted(maps.Keys(subjects)))
	maps.DeleteFunc(domainOf, func(id link.ID, _ click.Subject) bool {
		return subjects[click.LinkSubject(id)] && !exists[click.LinkSubject(id)]
	})
	return domainOf, err
}
