package fold

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/base/yield"
	"pith/internal/link"
)

// A Load takes no more batches at any of these limits, which keeps its transaction short.
const (
	maxVisits = 48 << 10
	maxLinks  = 4096
	maxWeight = 8 << 20
)

// Load is a set of decoded journal batches, folded in one transaction.
type Load struct {
	Batches []click.Label
	Visits  block.Table
	Misses  []click.Click

	links map[link.ID]struct{}
	page  [foldPage]decodedBatch
	urls  URLs
	task  *yield.Task
}

var loads = sync.Pool{New: func() any { return &Load{links: map[link.ID]struct{}{}, urls: URLs{}} }}

func newLoad(task *yield.Task) *Load {
	l := loads.Get().(*Load)
	l.task = task
	return l
}

// reserve makes room for the largest load of a pass at once, since growing would leave several times as much
// garbage.
func (l *Load) reserve(pass []click.Label) {
	var parts [math.MaxUint8 + 1]int
	var all, batch int
	for _, b := range pass {
		parts[b.Part], all, batch = parts[b.Part]+int(b.Clicks), all+int(b.Clicks), max(batch, int(b.Clicks))
	}
	l.Visits.Grow(max(0, min(all, maxVisits/4+slices.Max(parts[:]), maxVisits+min(batch, maxVisits))))
}

func (l *Load) release() {
	l.reset()
	loads.Put(l)
}

func (l *Load) reset() {
	l.Batches, l.Misses = l.Batches[:0], nil
	l.Visits.Reset()
	clear(l.links)
	clear(l.urls)
}

// fullBefore reports whether to store the load before adding a batch from part. The limits are
// lower between parts than within one, because splitting a part writes its links' counters twice.
func (l *Load) fullBefore(part uint8) bool {
	if len(l.Batches) == 0 {
		return false
	}
	share := 1
	if l.Batches[len(l.Batches)-1].Part != part {
		share = 4
	}
	return l.Visits.Len() >= maxVisits/share || len(l.links) >= maxLinks/share || l.Visits.Weight() >= maxWeight
}

// decodedBatch is a batch's records, whose texts lie in buffer.
type decodedBatch struct {
	records []click.Click
	buffer  []byte
	err     error
}

// decode returns the records of up to foldPage batches, with their destinations. They are valid until the next call.
func (l *Load) decode(ctx context.Context, source URLSource, batches []click.Batch) ([]decodedBatch, error) {
	page, records := l.page[:len(batches)], make([][]click.Click, len(batches))
	for i := range page {
		d := &page[i]
		d.records = d.records[:0]
		if d.err = batches[i].Each(&d.buffer, func(c *click.Click) { d.records = append(d.records, *c) }); d.err == nil {
			records[i] = d.records
		}
		l.task.Yield()
	}
	return page, l.urls.Fill(ctx, source, records...)
}

func (l *Load) add(label click.Label, records []click.Click) {
	for i := range records {
		if c := &records[i]; c.IsMiss() {
			l.Misses = append(l.Misses, *click.Missed(strings.Clone(c.Domain), strings.Clone(click.Storable(c.Key)), c.At, c.Visitor))
		} else {
			l.Visits.AddClick(c)
			l.links[c.Link] = struct{}{}
		}
		if i%256 == 255 {
			l.task.Yield()
		}
	}
	l.Batches = append(l.Batches, label)
	l.task.Yield()
}
