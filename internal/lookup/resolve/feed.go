package resolve

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"
)

// Lanes is the number of lanes in the change feed. Commits in one lane are numbered without gaps
// and become visible in order; commits in different lanes do not wait for each other.
const Lanes = 16

const (
	commitsPerRead  = 64
	replayedCommits = 4
	// changesPerPoll bounds the time for which a poll keeps visits waiting.
	changesPerPoll = 100_000
)

// Cursors hold a commit number for each lane.
type Cursors [Lanes]int64

// covers reports whether c is at least as far as other in every lane.
func (c Cursors) covers(other Cursors) bool {
	for lane := range c {
		if c[lane] < other[lane] {
			return false
		}
	}
	return true
}

// The Change.Key values of notices, which are changes to something other than a link. None of them
// is a valid link address.
const (
	DomainsKey  = ""
	PolicyKey   = "\npolicy"
	AccountsKey = "\naccounts"
)

// Change says that a key, given as its link.Address, has reached a version.
type Change struct {
	Key     string
	Version int64
}

// IsNotice reports whether the change is not to a key.
func (c Change) IsNotice() bool { return c.Key == "" || c.Key[0] == '\n' }

func (c Change) isEdit() bool { return c.Version > 1 }

// Commit is one transaction's changes.
type Commit struct {
	Seq int64
	// Mark is random, and Follows is the Mark of the lane's previous commit. Together they reveal
	// that the database has lost commits, even when new commits have reused the numbers.
	Mark, Follows int64
	Changes       []Change
}

// Heads are the number and the mark of each lane's last commit.
type Heads struct {
	Cursors
	Marks [Lanes]int64
}

// Feed is the list of recent changes to keys.
type Feed interface {
	// FeedHeads returns each lane's last commit.
	FeedHeads(ctx context.Context) (Heads, error)
	// FeedCommits returns a lane's commits after a number, in order. Old ones may have been trimmed.
	FeedCommits(ctx context.Context, lane int, after int64, limit int) ([]Commit, error)
}

// position is how far into the feed a follower has notified its listener.
type position struct {
	cursors Cursors
	marks   [Lanes]int64
	// edits holds, for each lane, the last commit that may have changed an existing key.
	edits Cursors
}

// follower polls the feed a few times a second, and immediately when a caller waits in sync.
type follower struct {
	feed     Feed
	listener listener
	log      *slog.Logger
	started  time.Time
	at       position // only run touches it

	position  atomic.Pointer[position]
	next      atomic.Pointer[poll] // has not begun yet
	wanted    chan struct{}
	batchFull chan struct{}
	polls     atomic.Int64
	failing   atomic.Bool
	behind    atomic.Bool
	// caughtUpAt is the start time of the last poll that reached the end of the feed.
	caughtUpAt atomic.Pointer[time.Time]
}

func newFollower(feed Feed, l listener, log *slog.Logger) *follower {
	f := &follower{feed: feed, listener: l, log: log, started: time.Now(), wanted: make(chan struct{}, 1), batchFull: make(chan struct{}, 1)}
	f.next.Store(&poll{done: make(chan struct{})})
	return f
}

// start takes the feed's present end as the position, and has the listener load what it mirrors.
func (f *follower) start(ctx context.Context) error {
	heads, err := f.feed.FeedHeads(ctx)
	if err != nil {
		return err
	}
	if err := f.jumpTo(ctx, heads); err != nil {
		return err
	}
	return f.listener.reloadStale(ctx)
}

// jumpTo skips ahead to heads. It still delivers the last few commits of each lane, because a
// sharded database may not show their rows yet.
func (f *follower) jumpTo(ctx context.Context, heads Heads) error {
	for lane, head := range heads.Cursors {
		if head == 0 {
			continue
		}
		commits, err := f.feed.FeedCommits(ctx, lane, max(0, head-replayedCommits), replayedCommits)
		if err != nil {
			return err
		}
		for _, commit := range commits {
			f.listener.committed(lane, commit)
		}
	}
	f.listener.skipped(heads.Cursors)
	f.at = position{cursors: heads.Cursors, marks: heads.Marks, edits: heads.Cursors}
	f.position.Store(new(f.at))
	return nil
}

func (f *follower) read(ctx context.Context) (caughtUp bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	if caughtUp, err = f.readLanes(ctx); err == nil {
		err = f.listener.reloadStale(ctx)
	}
	return caughtUp, err
}

func (f *follower) readLanes(ctx context.Context) (caughtUp bool, err error) {
	turn := int(f.polls.Add(1) % Lanes) // rotate the first lane, so that a busy lane cannot starve the others
	heads, err := f.feed.FeedHeads(ctx)
	if err != nil {
		return false, err
	}
	budget := changesPerPoll
	for i := range Lanes {
		lane := (turn + i) % Lanes
		head, cursor := heads.Cursors[lane], f.at.cursors[lane]
		intact := head > cursor || head == cursor && heads.Marks[lane] == f.at.marks[lane]
		gap := false
		for intact && f.at.cursors[lane] < head {
			if budget <= 0 {
				f.listener.skipped(heads.Cursors)
				return false, nil
			}
			commits, err := f.feed.FeedCommits(ctx, lane, f.at.cursors[lane], commitsPerRead)
			if err != nil {
				return false, err
			}
			gap = !continues(commits, f.at.cursors[lane])
			if intact = !gap && commits[0].Follows == f.at.marks[lane]; intact {
				budget -= f.apply(lane, commits)
			}
		}
		if !intact {
			f.log.Warn("lost track of the change feed; reloading the cache and the filter")
			f.behind.Store(true) // disables the shared tier while the position is out of date
			f.listener.lostTrack(!gap)
			return true, f.jumpTo(ctx, heads)
		}
	}
	return true, nil
}

func (f *follower) apply(lane int, commits []Commit) (changes int) {
	for _, commit := range commits {
		f.listener.committed(lane, commit)
		f.at.marks[lane] = commit.Mark
		if f.at.cursors[lane] = commit.Seq; slices.ContainsFunc(commit.Changes, Change.isEdit) {
			f.at.edits[lane] = commit.Seq
		}
		changes += 1 + len(commit.Changes)
	}
	f.position.Store(new(f.at))
	return changes
}

// continues reports whether commits are the ones that follow cursor, with none trimmed away.
func continues(commits []Commit, cursor int64) bool {
	n := int64(len(commits))
	return n > 0 && commits[0].Seq == cursor+1 && commits[n-1].Seq == cursor+n
}
