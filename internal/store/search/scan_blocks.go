package search

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"pith/internal/base/panics"
	"pith/internal/store/sqldb"
)

// blockReader looks through blocks of text, beside the scan's other readers.
type blockReader struct {
	s     sqldb.Session
	codec blockCodec
	found []candidates
}

func (r *blockReader) read(ctx context.Context, m *matcher, numbers []int64, span Span) error {
	return r.codec.each(ctx, r.s, numbers, span, func(number int64, its Span, text []byte) {
		if ids := m.matches(number, text); len(ids) > 0 {
			r.found = append(r.found, candidates{its, ids})
		}
	})
}

// readBlocks gives each reader a share of the next blocks. The first reader works alone until the scan has proved
// long, and until the matcher is tuned, after which nothing changes it.
func (sc *Scan) readBlocks(ctx context.Context, span Span) error {
	readers := sc.readers
	if sc.queryBlocks < maxQueryBlocks || !sc.matcher.tuned {
		readers = readers[:1]
	}
	numbers := take(&sc.blocks, sc.queryBlocks*len(readers))
	sc.queryBlocks = min(4*sc.queryBlocks, maxQueryBlocks)
	var group errgroup.Group
	for i := range readers {
		if share := take(&numbers, len(numbers)/(len(readers)-i)); len(share) > 0 {
			group.Go(func() error {
				return panics.Catch(func() error { return readers[i].read(ctx, &sc.matcher, share, span) })
			})
		}
	}
	err := group.Wait()
	for i := range readers {
		sc.found, readers[i].found = append(sc.found, readers[i].found...), nil
	}
	slices.SortFunc(sc.found, func(a, b candidates) int { return sc.compare(a.Span, b.Span) })
	return err
}
