package archivestore

import (
	"context"
	"encoding/json"
	"errors"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
	"pith/internal/lookup/resolve"
	"pith/internal/store/auditstore"
	"pith/internal/store/changefeed"
	"pith/internal/store/linkstore"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
	"pith/internal/store/webhookstore"
	"pith/internal/transfer/archive"
)

// restoreSetting, followed by a file's digest, is the name of the setting that holds the file's Progress.
const restoreSetting = "restore:"

var errDryRun = errors.New("a dry run commits nothing")

// BeginRestore returns the progress of a file's import. If the import has not begun, BeginRestore starts
// it.
func (s *Store) BeginRestore(ctx context.Context, o archive.Opening) (p archive.Progress, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		if _, err := settingstore.Lease(ctx, tx, settingstore.AccountsCounter, 1, 1); err != nil {
			return err
		}
		begun := false
		if p, begun, err = progressOf(ctx, tx, o.File); begun || err != nil {
			return err
		}
		if p, err = openRestore(ctx, tx, o); err == nil && o.DryRun {
			return errDryRun
		}
		return err
	})
	if errors.Is(err, errDryRun) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	return p, changefeed.SyncSubscriber(ctx, s.db, changefeed.Webhooks, webhookstore.WantLinkEvents)
}

// openRestore leases one block of IDs for all the file's links and one for its visits, so that they cannot
// collide with IDs that a running process holds.
func openRestore(ctx context.Context, tx *sqldb.Tx, o archive.Opening) (p archive.Progress, err error) {
	if o.Whole { // one of its users may have the name that is being handed on, and would lose their links to the heir
		if err := refuseDuringHandOver(ctx, tx.Session); err != nil {
			return p, err
		}
	}
	firstLink, err := settingstore.Lease(ctx, tx, settingstore.LinkIDCounter, 1, o.LinkIDs)
	if err != nil {
		return p, err
	}
	firstVisit, err := settingstore.Lease(ctx, tx, settingstore.VisitCounter, 1, o.VisitIDs)
	if err != nil {
		return p, err
	}
	p = archive.Progress{File: o.File, Exact: o.Whole && firstLink == 1, LinkShift: firstLink - 1, VisitShift: firstVisit - 1}
	if firstLink == 1 { // with no links there are no visits, although visits to unknown keys may have used up IDs
		p.VisitShift = 0
		if _, err := tx.Exec(ctx, "UPDATE counters SET high = ? WHERE name = ?", max(o.VisitIDs, firstVisit-1), settingstore.VisitCounter); err != nil {
			return p, err
		}
	}
	here, err := readInstance(ctx, tx.Session, true)
	if err != nil {
		return p, err
	}
	additions, err := o.Additions(here, p.Exact)
	if err != nil {
		return p, err
	}
	pending := linkstore.ChangeSet{Keys: []resolve.Change{{Key: resolve.DomainsKey}, {Key: resolve.PolicyKey}, {Key: resolve.AccountsKey}}}
	if err := addInstance(ctx, tx, additions, &pending); err != nil {
		return p, err
	}
	if err := auditstore.Write(ctx, tx, o.Entry); err != nil {
		return p, err
	}
	if err := saveProgress(ctx, tx, p); err != nil {
		return p, err
	}
	return p, linkstore.Publish(ctx, tx, pending)
}

func progressOf(ctx context.Context, tx *sqldb.Tx, file string) (p archive.Progress, begun bool, err error) {
	text, err := sqldb.First(ctx, tx.Session, sqldb.Scalar[string], "SELECT value FROM settings WHERE name = ?"+tx.ForUpdate(), restoreSetting+file)
	if p.File = file; text == "" || err != nil {
		return p, false, err
	}
	err = json.Unmarshal([]byte(text), &p)
	return p, true, err
}

func saveProgress(ctx context.Context, tx *sqldb.Tx, p archive.Progress) error {
	text, err := json.Marshal(p)
	if err == nil {
		err = settingstore.Set(ctx, tx, restoreSetting+p.File, string(text))
	}
	return err
}

// RestoreRows commits rows together with the Progress, so that a resumed import stores no row twice.
func (s *Store) RestoreRows(ctx context.Context, p archive.Progress, upTo int64, rows []archive.Row, own ...audit.Entry) error {
	return s.db.WriteInBackground(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		stored, _, err := progressOf(ctx, tx, p.File)
		if err != nil {
			return err
		}
		if stored != p {
			return fault.New(fault.Conflict, "", "the same file is being imported already; let that import finish")
		}
		var pending linkstore.ChangeSet
		if err := RestoreKeys(ctx, tx, rows, &pending); err != nil {
			return err
		}
		if err := restoreRelatedRows(ctx, tx, p, rows); err != nil {
			return err
		}
		if err := restoreAuditLog(ctx, tx, rows, own); err != nil {
			return err
		}
		stored.Done = upTo
		if err := saveProgress(ctx, tx, stored); err != nil {
			return err
		}
		return linkstore.Publish(ctx, tx, pending) // even with no keys, so that the commit can be confirmed if its reply is lost
	})
}
