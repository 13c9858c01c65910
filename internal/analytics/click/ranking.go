package click

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"pith/internal/link"
)

// rankingChunk is how many links are read at a time. It is small because each may have 128 KiB of
// rules.
const rankingChunk = 50

// Ranking is the links that had clicks in a period, most first.
type Ranking struct {
	Period
	records Records
	order   []link.ID
	totals  map[link.ID]Totals
}

// Rank orders a scope's links by their clicks.
func (r Reports) Rank(ctx context.Context, scope Scope, p Period) (*Ranking, error) {
	p, err := p.complete(scope, r.Now())
	if err != nil {
		return nil, err
	}
	totals := map[link.ID]Totals{}
	for _, span := range p.ranges() {
		err := r.Records.LinkTotals(ctx, scope, span, func(id link.ID, t Totals) {
			t.Add(totals[id])
			totals[id] = t
		})
		if err != nil {
			return nil, err
		}
	}
	order := slices.SortedFunc(maps.Keys(totals), func(a, b link.ID) int {
		x, y := totals[a], totals[b]
		return cmp.Or(cmp.Compare(y.Clicks, x.Clicks), cmp.Compare(y.BotClicks, x.BotClicks), cmp.Compare(a, b))
	})
	return &Ranking{Period: p, records: r.Records, order: order, totals: totals}, nil
}

// Len is the number of links.
func (r *Ranking) Len() int { return len(r.order) }

// Each calls visit for the top limit links, deleted ones included.
func (r *Ranking) Each(ctx context.Context, limit int, visit func(*link.Link, Totals) error) error {
	for ids := range slices.Chunk(r.order[:min(limit, len(r.order))], rankingChunk) {
		links, err := r.records.Links(ctx, ids)
		byID := map[link.ID]*link.Link{}
		for _, l := range links {
			byID[l.ID] = l
		}
		for _, id := range ids {
			if l := byID[id]; l != nil && err == nil {
				err = visit(l, r.totals[id])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
