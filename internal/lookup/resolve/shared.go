package resolve

import (
	"context"
	"time"

	"pith/internal/link"
)

// sharedReadTimeout is the longest that a look-up waits for a Tier or a Replica while the database answers.
const sharedReadTimeout = 50 * time.Millisecond

// sharedStore is a node's use of the store that all nodes share: a sharedTier, a sharedReplica or noSharedStore.
type sharedStore interface {
	// round brings the store up to the node's position in the feed, once.
	round(ctx context.Context)
	// run keeps the store up to date until ctx ends.
	run(ctx context.Context)
	// wakeKeeper makes run start a round now.
	wakeKeeper()
	// drain is called before run's context ends.
	drain(ctx context.Context)

	// lookUp is for while the database answers. sure is false if the database must be asked.
	lookUp(ctx context.Context, key string) (t *link.Target, sure bool)
	// offer passes on a target that was loaded or created, and was current at the stamp.
	offer(t *link.Target, at stamp)
	// edited means that this process has committed an edit.
	edited()

	// committed, skipped and lostTrack are as for a listener. committed comes before the node's cache hears
	// of the commit, and reports whether the commit calls for a round.
	committed(lane int, commit Commit) bool
	skipped(heads Cursors)
	lostTrack(rewound bool)

	stats() (hits int64, fill *Fill)
}

func newSharedStore(o Options, r *Resolver) sharedStore {
	switch {
	case r.replica != nil:
		return newSharedReplica(o, r)
	case o.Tier != nil:
		return newSharedTier(o, r)
	}
	return noSharedStore{}
}

type noSharedStore struct{}

func (noSharedStore) round(context.Context)                               {}
func (noSharedStore) run(context.Context)                                 {}
func (noSharedStore) wakeKeeper()                                         {}
func (noSharedStore) drain(context.Context)                               {}
func (noSharedStore) lookUp(context.Context, string) (*link.Target, bool) { return nil, false }
func (noSharedStore) offer(*link.Target, stamp)                           {}
func (noSharedStore) edited()                                             {}
func (noSharedStore) committed(int, Commit) bool                          { return false }
func (noSharedStore) skipped(Cursors)                                     {}
func (noSharedStore) lostTrack(bool)                                      {}
func (noSharedStore) stats() (int64, *Fill)                               { return 0, nil }
