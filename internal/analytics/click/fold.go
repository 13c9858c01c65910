package click

import (
	"cmp"
	"context"
	"slices"

	"pith/internal/link"
	"pith/internal/visitor/agent"
)

const (
	// passBatches bounds the memory of a pass. A longer journal takes several.
	passBatches = 1 << 18
	// foldPage batches are read at a time.
	foldPage = 64
	// A fold takes no further batch past any of these bounds, since they set the length of its transaction.
	foldVisits = 16384
	foldLinks  = 512
	foldBytes  = 8 << 20
)

// Visit is a Click as it is kept.
type Visit struct {
	// ID rises in the order in which visits become visible, on all nodes together.
	ID int64
	Click
	agent.Agent
}

// Load is some batches of the journal, unpacked.
type Load struct {
	Batches []Label
	// Visits are in the order of their links, and then of their times.
	Visits []*Visit
	misses []Click
}

// Ledger is where the journal is folded to.
type Ledger interface {
	// JournalLabels lists the journal in the order of writer and number.
	JournalLabels(ctx context.Context, limit int) ([]Label, error)
	// JournalBatches returns, in the same order, those of the batches that are still there.
	JournalBatches(ctx context.Context, labels []Label) ([]Batch, error)
	// FoldClicks removes the batches and stores all that comes of them, in one transaction. If
	// another process has removed any of the batches, it does nothing and reports false. It keeps no hold on the load.
	FoldClicks(ctx context.Context, load *Load) (bool, error)
}

// Fold goes through the journal once, and moves its clicks into visits and roll-ups.
// Any number of processes may run it at once: one that is overtaken leaves the rest to the other.
// A batch that cannot be read stays in the journal, and is reported once the rest is done.
func Fold(ctx context.Context, ledger Ledger) error { return (&Folder{Ledger: ledger}).Fold(ctx) }

// Folder remembers where a pass was cut short. If each began anew, a long rush would keep the journal's
// last parts waiting until it was over.
type Folder struct {
	Ledger Ledger
	rest   []Label
}

// Midway reports whether a pass has been cut short.
func (f *Folder) Midway() bool { return len(f.rest) > 0 }

// Fold ends the pass that was cut short, or else makes a whole one.
func (f *Folder) Fold(ctx context.Context) (unreadable error) {
	if !f.Midway() {
		labels, err := f.Ledger.JournalLabels(ctx, passBatches)
		if err != nil {
			return err
		}
		slices.SortStableFunc(labels, func(a, b Label) int { return cmp.Compare(a.Part, b.Part) })
		f.rest = labels
	}
	u := newUnpacker()
	for page := range slices.Chunk(f.rest, foldPage) {
		batches, err := f.Ledger.JournalBatches(ctx, page)
		if err != nil {
			return err
		}
		for i, b := range batches {
			if u.fullBefore(b.Part) {
				if folded, err := f.store(ctx, u, f.rest[slices.Index(f.rest, b.Label):]); !folded {
					return err
				}
			}
			unreadable = cmp.Or(u.add(&batches[i]), unreadable)
		}
	}
	_, err := f.store(ctx, u, nil)
	return cmp.Or(err, unreadable)
}

// store folds what has been gathered, which leaves rest of the pass.
func (f *Folder) store(ctx context.Context, u *unpacker, rest []Label) (folded bool, err error) {
	if len(u.load.Batches) > 0 {
		folded, err = f.Ledger.FoldClicks(ctx, u.take())
	}
	if folded {
		f.rest = rest
	} else if err == nil {
		f.rest = nil
	}
	return folded, err
}

// unpacker gathers as many batches as suit one transaction.
type unpacker struct {
	load   Load
	bytes  int
	links  map[link.ID]bool
	agents map[string]agent.Agent
	room   []Visit // for the load's visits
}

func newUnpacker() *unpacker {
	return &unpacker{links: map[link.ID]bool{}, agents: map[string]agent.Agent{}}
}

// fullBefore is sooner between parts, so that a part's links are not written twice. Within one it puts up with
// more links, whose rows the part's remaining clicks would otherwise write again.
func (u *unpacker) fullBefore(part uint8) bool {
	taken := u.load.Batches
	if len(taken) == 0 {
		return false
	}
	visits, links := foldVisits, 2*foldLinks
	if taken[len(taken)-1].Part != part {
		visits, links = foldVisits/4, foldLinks
	}
	return len(u.load.Visits) >= visits || len(u.links) >= links || u.bytes >= foldBytes
}

// add takes all of a batch or none.
func (u *unpacker) add(b *Batch) error {
	before := u.load
	bytes, err := u.unpack(b)
	if err != nil {
		u.load = before
		return err
	}
	u.load.Batches, u.bytes = append(u.load.Batches, b.Label), u.bytes+bytes
	return nil
}

func (u *unpacker) unpack(b *Batch) (int, error) {
	if n := int(min(b.Clicks, foldVisits)); n > cap(u.room)-len(u.room) {
		u.room = make([]Visit, 0, n+len(u.load.Visits)*9/8)
	}
	return b.each(func(c *Click) {
		if c.IsMiss() {
			u.load.misses = append(u.load.misses, *c)
			return
		}
		a, known := u.agents[c.UserAgent]
		if !known {
			a = agent.Parse(c.UserAgent)
			u.agents[c.UserAgent] = a
		}
		a.Bot = c.Flags&Prefetch != 0 || a.Bot && c.Flags&Confirmed == 0
		u.room = append(u.room, Visit{Click: *c, Agent: a})
		u.load.Visits, u.links[c.Link] = append(u.load.Visits, &u.room[len(u.room)-1]), true
	})
}

// take returns the load, and starts the next in the same room.
func (u *unpacker) take() *Load {
	load := u.load
	u.load, u.bytes, u.room = Load{}, 0, u.room[:0]
	clear(u.links)
	clear(u.agents)
	load.sort()
	return &load
}

func (l *Load) sort() {
	type key struct {
		link  link.ID
		at    int64
		index int
	}
	keys, visits := make([]key, len(l.Visits)), slices.Clone(l.Visits)
	for i, v := range visits {
		keys[i] = key{v.Link, v.At.UnixMicro(), i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.link != b.link {
			return cmp.Compare(a.link, b.link)
		}
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.index, b.index))
	})
	for i, k := range keys {
		l.Visits[i] = visits[k.index]
	}
}
