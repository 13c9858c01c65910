package click

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"pith/internal/base/yield"
)

const (
	// flushBytes is roughly how much one transaction writes. It is large because each transaction
	// of a flush may have to wait for another, long one.
	flushBytes = 4 << 20
	// maxSpareBytes limits the buffers kept for reuse, which avoid garbage during a traffic spike.
	maxSpareBytes = 2 << 20
	// idleBytes is the largest buffer that a part keeps after a flush interval with no clicks.
	idleBytes = 16 << 10
	// maxQueueBytes bounds the queue when visitors' headers are long and all different.
	maxQueueBytes = 256 << 20
	// maxMisses is how many distinct unknown keys are recorded between two flushes. The rest are
	// only counted.
	maxMisses = 64
)

// Journal is where clicks become durable.
type Journal interface {
	// AppendClicks stores one writer's batches, given in order. It skips batches that it has stored
	// before, even if they have been folded since. It does not retain their data.
	AppendClicks(ctx context.Context, batches []Batch) error
}

// Counts account for every click that a Queue was given: Accepted = Stored + Queued + Dropped.
type Counts struct {
	Accepted, Stored, Queued, Dropped int64
}

// Queue holds clicks until they are in the journal.
type Queue struct {
	journal Journal
	limit   int64

	flushing sync.Mutex // never taken by Add

	mu         sync.Mutex
	last       BatchID
	open       [parts]packer // by part
	sealed     []Batch
	bytes      int // of the sealed batches
	scratch    []byte
	spare      [][]byte
	spareBytes int
	misses     map[miss]*Click
	counts     Counts
}

type miss struct{ domain, path string }

// NewQueue returns a Queue that holds at most limit clicks, and drops and counts any more.
func NewQueue(journal Journal, limit int64) *Queue {
	return &Queue{journal: journal, limit: limit, last: BatchID{Writer: rand.Int64()}, misses: map[miss]*Click{}}
}

// Add records a click. It never waits for the store.
func (q *Queue) Add(c Click) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.counts.Accepted++
	if q.counts.Queued >= q.limit || q.bytes >= maxQueueBytes {
		q.counts.Dropped++
		return
	}
	q.counts.Queued++
	q.pack(&c)
}

func (q *Queue) pack(c *Click) {
	part := PartOf(c.Link)
	p := &q.open[part]
	p.label.Part = part
	if p.add(c); p.full() {
		q.seal(p)
	}
}

// addMiss counts misses outside the queue, so that a scanner cannot fill the queue and displace
// clicks.
func (q *Queue) addMiss(domain, path string, at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	m := q.misses[miss{domain, path}]
	if m == nil && len(q.misses) >= maxMisses {
		m, path = q.misses[miss{domain, ""}], ""
	}
	if m == nil {
		m = &Click{Flags: missed, At: at, Domain: domain, Key: strings.Clone(path)}
		q.misses[miss{domain, m.Key}] = m
	}
	m.Visitor++
}

// seal closes an open batch and gives it a sequence number, which makes resending it idempotent.
func (q *Queue) seal(p *packer) {
	if len(p.records) == 0 {
		if cap(p.records) > idleBytes {
			p.records = nil
		}
		return
	}
	q.last.Seq++
	b := p.take(q.last, q.scratch)
	var buffer []byte
	if n := len(q.spare) - 1; n >= 0 {
		buffer, q.spare[n] = q.spare[n], nil
		q.spare, q.spareBytes = q.spare[:n], q.spareBytes-cap(buffer)
	}
	q.scratch, b.Data = b.Data, append(buffer, b.Data...)
	q.sealed, q.bytes = append(q.sealed, b), q.bytes+len(b.Data)
}

// Flush writes all that was added before the call. Batches that fail stay queued for the next
// Flush.
func (q *Queue) Flush(ctx context.Context) error {
	q.flushing.Lock()
	defer q.flushing.Unlock()
	// While the store is failing, the open batches are left to fill rather than sealed at each try.
	if err := q.sendSealed(ctx); err != nil {
		return err
	}
	q.locked(func() {
		for _, m := range q.misses {
			q.pack(m)
		}
		clear(q.misses)
	})
	task := yield.From(ctx)
	for i := range q.open {
		q.locked(func() { q.seal(&q.open[i]) })
		task.Yield()
	}
	return q.sendSealed(ctx)
}

// locked unlocks even after a panic, since every redirect needs the lock.
func (q *Queue) locked(work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	work()
}

func (q *Queue) sendSealed(ctx context.Context) error {
	q.mu.Lock()
	waiting := slices.Clone(q.sealed)
	q.mu.Unlock()
	for len(waiting) > 0 {
		n := 0
		for bytes := 0; n < len(waiting) && bytes < flushBytes; n++ {
			bytes += len(waiting[n].Data)
		}
		batches := waiting[:n]
		waiting = waiting[n:]
		if err := q.journal.AppendClicks(ctx, batches); err != nil {
			return err
		}
		q.mu.Lock()
		q.sealed = slices.Delete(q.sealed, 0, len(batches))
		for _, b := range batches {
			q.bytes -= len(b.Data)
			q.counts.Queued -= b.Clicks
			q.counts.Stored += b.Clicks
			if q.spareBytes+cap(b.Data) <= maxSpareBytes {
				q.spare, q.spareBytes = append(q.spare, b.Data[:0]), q.spareBytes+cap(b.Data)
			}
		}
		q.mu.Unlock()
	}
	return nil
}

// Counts returns the totals so far.
func (q *Queue) Counts() Counts {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.counts
}
