package restore

import (
	"context"
	"slices"

	"pith/internal/account"
	"pith/internal/link"
)

// laterTakedowns returns the links that an admin took down after the backup. It looks at their keys, since
// a purge leaves nothing else. held has the backup's rows for the keys in page.
func (r *reconciliation) laterTakedowns(page []link.KeyRecord, held map[string]link.KeyRecord) (ids []link.ID) {
	for _, inReplaced := range page {
		inBackup := held[inReplaced.Address()]
		if !r.related || !inReplaced.TakenDown() || inBackup.Target == nil || inBackup.TakenDown() || inReplaced.LinkID != inBackup.LinkID || inReplaced.Version <= inBackup.Version {
			continue
		}
		// An alias that was removed during a takedown keeps the mark after an admin has lifted it.
		if !r.notTakenDown[inBackup.LinkID] && !slices.Contains(ids, inBackup.LinkID) {
			ids = append(ids, inBackup.LinkID)
		}
	}
	return ids
}

// takeDown disables and marks links, as an edit in their history that an admin can undo.
func (r *reconciliation) takeDown(ctx context.Context, ids []link.ID) error {
	revisions, err := r.store.Modify(ctx, ids, link.Edit{Actor: account.Operator, Action: link.EditAction}, func(l *link.Link) link.Verdict {
		if l.TakenDown {
			return link.Keep
		}
		l.TakenDown, l.Disabled = true, l.Disabled || !l.Deleted()
		return link.Save
	})
	r.TakedownsKept += int64(len(revisions))
	return err
}
