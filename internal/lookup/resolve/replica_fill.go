package resolve

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"pith/internal/base/delay"
	"pith/internal/base/panics"
	"pith/internal/link"
)

const (
	fillPage    = 2000
	surveyEvery = 500 * time.Millisecond
	renewEvery  = 10 * time.Second
	warnEvery   = time.Minute
)

// Progress is how far the fill of a partition has come.
type Progress struct {
	// After is the last address that was read, of any partition, and Read counts the addresses up to it.
	After string
	Read  int64
	Done  bool
}

// Copy stores the targets that a partition lacks and sets its progress to To, if the partition still has
// that generation and its progress is still From.
type Copy struct {
	Partition  int
	Generation uint64
	From, To   Progress
	Targets    []*link.Target
}

// Fill is how much of the database a Replica held when it was last surveyed.
type Fill struct {
	// Full is set if a node could now start without the database, and find every key.
	Full bool
	// Keys is about how many keys have been copied.
	Keys int64
}

// filler is the state of the loop that copies the database into the Replica, and vouches for the result.
type filler struct {
	*sharedReplica
	// expected is the progress as this node last saw or left it. Any other means that another node is filling.
	expected  [Partitions]Progress
	renewedAt time.Time
	// earlier is what the node knew at the last survey, which a partition that keeps up has applied by now.
	earlier Knowledge
	// generations are the last that the surveys have found, and warnedAt is when one was last found replaced.
	generations [Partitions]uint64
	warnedAt    time.Time
}

func (f *filler) run(ctx context.Context) {
	for failed := false; ; {
		began := time.Now()
		more := false
		err := panics.Catch(func() (err error) {
			more, err = f.step(ctx)
			return err
		})
		if err != nil && !failed && ctx.Err() == nil {
			f.log.Warn("cannot copy the keys to Redis; will keep trying", "error", err)
		}
		failed = err != nil
		pause := surveyEvery/2 + rand.N(surveyEvery) // so that nodes do not take up a fill at the same moment
		if more {
			pause = time.Since(began) // leaves the database idle half of the time
		}
		if delay.For(ctx, pause) != nil {
			return
		}
	}
}

// step reports whether this node has copied a page, and should go on to the next.
func (f *filler) step(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, replicaTimeout)
	defer cancel()
	p := f.replica
	infos, err := p.Replica.Survey(ctx)
	down := f.follower.failing.Load()
	if down {
		p.learnFromPartitions(infos, f.follower.position.Load().cursors)
	} else {
		p.forgetOthers()
	}
	f.measure(infos)
	f.logLosses(infos)
	err = errors.Join(err, p.vouch(ctx, infos, isDue(&f.renewedAt)))
	if down {
		return false, err
	}
	more, copyErr := f.copyPage(ctx, infos)
	return more, errors.Join(err, copyErr)
}

func isDue(renewedAt *time.Time) bool {
	if time.Since(*renewedAt) < renewEvery {
		return false
	}
	*renewedAt = time.Now()
	return true
}

func (f *filler) measure(infos [Partitions]*PartitionInfo) {
	fill := Fill{Full: true}
	for partition, h := range infos {
		trusted := f.replica.trusts(partition, h)
		fill.Full = fill.Full && trusted && h.Progress.Done && h.Vouched && h.Watermark.covers(f.earlier[partition].Changes)
		if f.earlier[partition] = f.replica.known(partition); trusted {
			fill.Keys += h.Progress.Read
		}
	}
	fill.Keys /= Partitions
	f.replica.fill.Store(&fill)
}

// logLosses tells of evictions, which cause no error, though each one has every key read again.
func (f *filler) logLosses(infos [Partitions]*PartitionInfo) {
	for partition, h := range infos {
		if h == nil {
			continue
		}
		if was := f.generations[partition]; was != 0 && was != h.Generation && time.Since(f.warnedAt) >= warnEvery {
			f.warnedAt = time.Now()
			f.log.Warn("Redis has lost keys, so they will be copied again; if this repeats, raise its maxmemory")
		}
		f.generations[partition] = h.Generation
	}
}

// copyPage copies the next page for the partitions that are furthest behind. Partitions whose own place is
// on that page join them, so that one pass over the database serves all.
func (f *filler) copyPage(ctx context.Context, infos [Partitions]*PartitionInfo) (copied bool, err error) {
	var from *Progress
	var waiting []Copy
	idle := true
	for partition, h := range infos {
		if !f.replica.trusts(partition, h) || h.Progress.Done {
			continue
		}
		if from == nil || h.Progress.Read < from.Read {
			from = &h.Progress
		}
		idle = idle && (h.Progress == f.expected[partition] || h.Progress.After == "")
		f.expected[partition] = h.Progress
		waiting = append(waiting, Copy{Partition: partition, Generation: h.Generation, From: h.Progress})
	}
	if from == nil || !idle {
		return false, nil
	}

	since := f.cache.stamp()
	page, err := f.replica.Source.TargetsAfter(ctx, from.After, fillPage)
	if err == nil {
		err = f.seeCommitsSince(ctx, since)
	}
	if err != nil {
		return false, err
	}
	var targets [Partitions][]*link.Target
	to, passed := Progress{After: from.After, Read: from.Read + int64(len(page)), Done: len(page) == 0}, link.Set{from.After: true}
	for _, t := range page {
		to.After = t.Address()
		partition := PartitionOf(to.After)
		targets[partition], passed[to.After] = append(targets[partition], t), true
	}
	copies := slices.DeleteFunc(waiting, func(c Copy) bool { return !passed[c.From.After] })
	for i, c := range copies {
		copies[i].To, copies[i].Targets = to, targets[c.Partition]
	}
	if copied, err = f.replica.Replica.Copy(ctx, copies); copied {
		for _, c := range copies {
			f.expected[c.Partition] = to
		}
	}
	return copied, err
}
