package link

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// bulkChunk links go into one transaction, so that creations never wait long behind a bulk change.
const bulkChunk = 250

// Action is something done to a link. A Bulk can edit, delete or purge.
type Action string

// The actions.
const (
	CreateAction  Action = "create"
	RestoreAction Action = "restore"
	RecycleAction Action = "recycle"
	EditAction    Action = "edit"
	DeleteAction  Action = "delete"
	PurgeAction   Action = "purge"
)

// Bulk is a change to every link that a filter matches.
type Bulk struct {
	Filter Filter
	// All must be set for an empty filter to mean every link.
	All     bool
	Action  Action
	Changes Fields
	DryRun  bool
}

// BulkResult counts what a Bulk did.
type BulkResult struct {
	Matched int64
	Changed int64
	// Skipped links were left alone because the change would break a limit, such as that on tags,
	// or is for their owner or an admin to make.
	Skipped int64
	// Stops is set by a dry run if the change erases links or turns their visitors away.
	Stops bool
}

// Bulk applies b, newest link first, a chunk to a transaction. Running it again after an
// interruption finishes the job.
func (s *Service) Bulk(ctx context.Context, actor account.Actor, b Bulk) (BulkResult, error) {
	result, err := s.bulk(ctx, actor, b)
	return result, interrupted(result, err, "run again to finish")
}

func (s *Service) bulk(ctx context.Context, actor account.Actor, b Bulk) (BulkResult, error) {
	var result BulkResult
	change, err := s.checkBulk(ctx, actor, &b)
	if err != nil {
		return result, err
	}
	if b.DryRun {
		policy, err := s.index.Policy(ctx)
		if err != nil {
			return result, err
		}
		result.Stops = b.Action != EditAction || b.Changes.Stops(policy, s.now())
		result.Matched, err = s.store.Count(ctx, b.Filter, s.now())
		return result, err
	}

	for links, err := range s.chunks(ctx, b.Filter, min(bulkChunk, 1+MaxPageBytes/(1+b.Changes.AddedSize()))) {
		if err == nil {
			links, err = s.admitChunk(ctx, actor, links, b.Changes, &result)
		}
		if err == nil {
			err = s.changeChunk(ctx, links, b.Filter, Edit{Actor: actor.Owner, Action: b.Action}, permitted(actor, change), &result)
		}
		if err == nil && b.Action == PurgeAction {
			err = s.store.SweepVisits(ctx)
		}
		if err != nil {
			return result, err
		}
	}
	if b.Action == PurgeAction { // an interrupted purge may have left visits behind
		err = s.store.SweepVisits(ctx)
	}
	return result, err
}

// chunks yields the links that match, newest first and up to rows at a time. It stops after an error.
func (s *Service) chunks(ctx context.Context, f Filter, rows int) iter.Seq2[[]*Link, error] {
	return func(yield func([]*Link, error) bool) {
		for q := (Query{Filter: f, Sort: newestFirst(), Limit: rows}); ; {
			q.Now = s.now()
			links, err := s.store.List(ctx, q)
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(links) == 0 {
				return
			}
			if q.After = q.Sort.positionOf(links[len(links)-1]); !yield(links, nil) {
				return
			}
		}
	}
}

// admitChunk leaves out the links that would capture another owner's visits.
func (s *Service) admitChunk(ctx context.Context, actor account.Actor, links []*Link, f Fields, result *BulkResult) (admitted []*Link, err error) {
	synced := false
	for _, l := range links {
		switch err := s.admitForwarding(ctx, actor, l, f, &synced); {
		case fault.Is(err, fault.Conflict):
			result.Matched++
			result.Skipped++
		case err != nil:
			return nil, err
		default:
			admitted = append(admitted, l)
		}
	}
	return admitted, nil
}

// changeChunk asks the filter again about any link that was edited after it had been listed.
func (s *Service) changeChunk(ctx context.Context, links []*Link, filter Filter, edit Edit, change func(*Link) (Verdict, error), result *BulkResult) error {
	for tries := 0; len(links) > 0; tries++ {
		if tries == 20 {
			return fault.New(fault.Unavailable, "", "other requests keep editing the same links")
		}
		listed := map[ID]int64{}
		for _, l := range links {
			listed[l.ID] = l.Version
		}
		edited, skipped := map[ID]bool{}, map[ID]bool{}
		revisions, err := s.modify(ctx, slices.Collect(maps.Keys(listed)), edit, func(l *Link) Verdict {
			if l.Version != listed[l.ID] {
				edited[l.ID] = true
				delete(skipped, l.ID)
				return Keep
			}
			verdict, err := change(l)
			if err != nil {
				skipped[l.ID] = true
			}
			return verdict
		})
		if err != nil {
			return err
		}
		result.Matched += int64(len(links) - len(edited))
		result.Changed += int64(len(revisions))
		result.Skipped += int64(len(skipped))
		if filter.IDs = slices.Collect(maps.Keys(edited)); len(edited) == 0 {
			break
		}
		links = nil
		for chunk, err := range s.chunks(ctx, filter, bulkChunk) {
			if err != nil {
				return err
			}
			links = append(links, chunk...)
		}
	}
	return nil
}

func (s *Service) checkBulk(ctx context.Context, actor account.Actor, b *Bulk) (change func(*Link) (Verdict, error), err error) {
	if err := actor.Need(account.Write); err != nil {
		return nil, err
	}
	unfiltered := b.Filter.empty() // before a token's own domain is added to it
	if b.Filter, err = s.FilterFor(ctx, actor, b.Filter); err != nil {
		return nil, fault.Within("filter", err)
	}
	if b.Filter.Key != "" && b.Filter.Domain == nil {
		b.Filter.Domain = new("") // as everywhere, a key alone is the default domain's
	}
	if unfiltered && !b.All {
		return nil, fault.Bad("filter", `is empty; to change every link, say so with "all": true`)
	}
	if b.Action != EditAction && !b.Changes.Empty() {
		return nil, fault.Bad("changes", `goes only with the action "edit"`)
	}
	switch b.Action {
	case EditAction:
		if b.Changes.Empty() {
			return nil, fault.Bad("changes", "must name at least one field to change")
		}
		if b.Changes.Rename != nil || b.Changes.Aliases != nil || len(b.Changes.AddAliases) > 0 {
			return nil, fault.Bad("changes", "cannot set key or aliases, since a key leads to one link")
		}
		b.Changes, err = s.validator.Clean(ctx, actor, b.Changes)
		return func(l *Link) (Verdict, error) {
			if l.Deleted() {
				return Keep, nil
			}
			return l.editBy(actor, b.Changes, s.now())
		}, fault.Within("changes", err)
	case DeleteAction:
		return func(l *Link) (Verdict, error) {
			if !l.Deleted() {
				l.takeDown(actor)
			}
			return l.delete(s.now()), nil
		}, nil
	case PurgeAction:
		if b.Filter.State == "" {
			b.Filter.State = AnyState // what was deleted earlier must be erased too
		}
		return func(l *Link) (Verdict, error) {
			l.takeDown(actor)
			l.delete(s.now())
			return Erase, nil
		}, nil
	}
	return nil, fault.Bad("action", "must be edit, delete or purge")
}

// interrupted adds to err how far a change came, if it had begun, and what can be done about the rest.
func interrupted(result BulkResult, err error, remedy string) error {
	if err == nil || result.Changed == 0 {
		return err
	}
	f := *fault.From(err)
	f.Message = fmt.Sprintf("stopped after changing %d links, and can be %s: %s", result.Changed, remedy, f.Message)
	return &f
}
