// Package linkimport stores links that come from another service, a batch at a time. It adds those
// that are new and updates those that an earlier import added. Package transfer/importer reads the files.
package linkimport

import (
	"cmp"
	"context"
	"time"

	"pith/internal/account"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/link/edit"
)

// Store reads and updates many links at a time.
type Store interface {
	Domains(ctx context.Context) (link.Domains, error)
	// Targets returns the keys that were ever used among addresses, by address, without their rules and variants.
	Targets(ctx context.Context, addresses []string) (map[string]*link.Target, error)
	// Holders returns the value of each of the claims that is held.
	Holders(ctx context.Context, hashes []link.ClaimHash) (map[link.ClaimHash]int64, error)
	// Links returns the links that exist among ids, in any order.
	Links(ctx context.Context, ids []link.ID) ([]*link.Link, error)
	// SetImportedClicks replaces each link's ImportedClicks, and moves Clicks and FreeClicks by as much.
	SetImportedClicks(ctx context.Context, totals map[link.ID]int64) error
}

// Options are the parts of an Importer.
type Options struct {
	Store     Store
	Index     link.Index
	Validator *link.Validator
	Creator   *create.Creator
	Editor    *edit.Editor
	Keys      *keygen.Generator
	// Now returns the time at the precision that the store keeps.
	Now func() time.Time
}

// Importer stores the rows of imports.
type Importer struct{ Options }

// batch is one call of Import. Its Creator and Editor read keys from known.
type batch struct {
	Options
	actor    account.Actor
	mode     Mode
	known    *prefetched
	creation *create.Batch
	clicks   map[link.ID]int64 // new imported totals for existing links
	stopped  error             // by a rate limit
}

func (s *Importer) newBatch(ctx context.Context, actor account.Actor, mode Mode) (*batch, error) {
	if err := actor.Need(account.Write); err != nil {
		return nil, err
	}
	known, err := newPrefetched(ctx, s, mode)
	if err != nil {
		return nil, err
	}
	b := &batch{Options: s.Options, actor: actor, mode: mode, known: known, clicks: map[link.ID]int64{}}
	b.Creator, b.Editor = s.Creator.WithIndex(known), s.Editor.WithIndex(known)
	if b.creation, err = b.Creator.NewBatch(ctx, actor); err != nil {
		return nil, err
	}
	b.creation.KeyCheck.Synced = true // known is read straight from the store
	return b, nil
}

// Import stores the rows and returns their results in order. No two rows may share a key. If it fails
// midway, or reaches a rate limit on new links, it returns the results so far together with the error.
func (s *Importer) Import(ctx context.Context, actor account.Actor, rows []Row, mode Mode) ([]Result, error) {
	b, err := s.newBatch(ctx, actor, mode)
	if err != nil {
		return nil, err
	}
	defer b.creation.Close()
	pending := make([]*pendingRow, len(rows))
	for i, row := range rows {
		pending[i] = &pendingRow{Row: row}
		if err := pending[i].fail(b.prepare(ctx, pending[i])); err != nil {
			return nil, err
		}
	}
	if err := b.known.load(ctx, s.Store, pending); err != nil {
		return nil, err
	}
	var items []*create.Item
	covered := 0
	for i, row := range pending {
		if covered == 0 {
			covered, err = b.known.loadLinks(ctx, s.Store, pending[i:])
		}
		if covered--; row.Err == nil && err == nil {
			err = row.fail(b.plan(ctx, row))
		}
		if err != nil || b.stopped != nil {
			pending = pending[:i]
			break
		}
		if row.item != nil {
			items = append(items, row.item)
		}
	}
	if err == nil {
		err = b.creation.Commit(ctx, items)
	}
	if err == nil && len(b.clicks) > 0 && !mode.DryRun {
		err = s.Store.SetImportedClicks(ctx, b.clicks)
	}
	totalsStored := err == nil
	results := make([]Result, len(pending))
	for i, row := range pending {
		err = cmp.Or(err, row.finish(totalsStored))
		results[i] = row.Result
	}
	return results, cmp.Or(err, b.stopped)
}

// CheckFields returns the fault that fields would cause in any link of the actor's.
func (s *Importer) CheckFields(ctx context.Context, actor account.Actor, f link.Fields) error {
	_, err := s.Validator.Clean(ctx, actor, f)
	return err
}
