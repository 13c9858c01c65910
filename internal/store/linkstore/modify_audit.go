package linkstore

import (
	"context"

	"pith/internal/account/audit"
	"pith/internal/link"
	"pith/internal/store/auditstore"
	"pith/internal/store/sqldb"
)

// recordTakedowns writes the audit entries for the links whose takedown an edit begins or ends: one for
// each link or, in a change of many, one that counts them.
func recordTakedowns(ctx context.Context, tx *sqldb.Tx, edit link.Edit, changes []linkChange) error {
	var entries []audit.Entry
	for _, action := range []audit.Action{audit.Takedown, audit.TakedownLift} {
		var affected []linkChange
		for _, c := range changes {
			if c.old.TakenDown != c.now.TakenDown && c.now.TakenDown == (action == audit.Takedown) {
				affected = append(affected, c)
			}
		}
		switch {
		case len(affected) == 0 || edit.By == audit.Actor{}:
		case edit.Change != nil:
			entries = append(entries, withLinks(edit.Change.Entry.Part(action), affected).Counting(int64(len(affected))))
		default:
			for _, c := range affected {
				entries = append(entries, edit.By.Did(action).OnLink(int64(c.now.ID)))
			}
		}
	}
	return auditstore.Write(ctx, tx, entries...)
}

// withLinks names the first few links. Only a job's first chunk decides its entry's details.
func withLinks(e audit.Entry, changes []linkChange) audit.Entry {
	var ids []string
	for _, c := range changes[:min(len(changes), audit.MaxListed)] {
		ids = append(ids, c.now.ID.String())
	}
	return e.With("link_ids", ids...)
}

// recordJob adds the links that are new to a change to its audit entry. The entry of a purge names a few,
// since nothing else will.
func recordJob(ctx context.Context, tx *sqldb.Tx, c *link.Change, links []linkChange, added int64) error {
	e := c.Entry.Counting(added)
	if e.Action == audit.PurgeLinks {
		e = withLinks(e, links)
	}
	return auditstore.Write(ctx, tx, e)
}
