package bulk

import (
	"context"
	"iter"
	"maps"
	"slices"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// chunkSize links go into one transaction, so that creations never wait long behind a bulk change.
const chunkSize = 250

// chunks yields the links that match, newest first and up to rows at a time. It stops after an error.
func (s *Changer) chunks(ctx context.Context, f link.Filter, rows int) iter.Seq2[[]*link.Link, error] {
	return func(yield func([]*link.Link, error) bool) {
		for q := (link.Query{Filter: f, Sort: link.NewestFirst(), Limit: rows}); ; {
			q.Now = s.Now()
			links, err := s.Store.List(ctx, q)
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(links) == 0 {
				return
			}
			if q.After = q.Sort.PositionOf(links[len(links)-1]); !yield(links, nil) {
				return
			}
		}
	}
}

// admitChunk leaves out the links that would capture another owner's visits.
func (s *Changer) admitChunk(ctx context.Context, actor account.Actor, links []*link.Link, f link.Fields, result *Result) (admitted []*link.Link, err error) {
	check := s.KeyRights.NewCheck(actor)
	for _, l := range links {
		switch err := check.Forwarding(ctx, l, f); {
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
func (s *Changer) changeChunk(ctx context.Context, links []*link.Link, filter link.Filter, how link.Edit, change func(*link.Link) (link.Verdict, error), result *Result) error {
	for tries := 0; len(links) > 0; tries++ {
		if tries == 20 {
			return fault.New(fault.Unavailable, "", "other requests keep editing the same links")
		}
		listed := map[link.ID]int64{}
		for _, l := range links {
			listed[l.ID] = l.Version
		}
		edited, skipped := map[link.ID]bool{}, map[link.ID]bool{}
		revisions, err := s.Editor.Modify(ctx, slices.Collect(maps.Keys(listed)), how, func(l *link.Link) link.Verdict {
			if l.Version != listed[l.ID] {
				edited[l.ID] = true
				delete(skipped, l.ID)
				return link.Keep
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
		for chunk, err := range s.chunks(ctx, filter, chunkSize) {
			if err != nil {
				return err
			}
			links = append(links, chunk...)
		}
	}
	return nil
}
