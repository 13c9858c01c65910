package resolve

import "context"

// listener receives the changes that a follower reads from the feed.
type listener interface {
	committed(lane int, commit Commit)
	// skipped means that commits up to heads have not been delivered, and may have changed anything.
	skipped(heads Cursors)
	// fellBehind means that the backlog of changes will take several polls to read.
	fellBehind()
	// lostTrack means that some changes were missed and will never be delivered. If rewound is set, the
	// database has certainly lost commits. Otherwise the feed has a gap, as after a trim.
	lostTrack(rewound bool)
	// reloadStale reloads whatever the changes so far have made stale.
	reloadStale(ctx context.Context) error
}

func (r *Resolver) committed(lane int, commit Commit) {
	needsRound := r.shared.committed(lane, commit)
	for _, c := range commit.Changes {
		r.changed(c)
	}
	if needsRound {
		r.shared.wakeKeeper()
	}
}

func (r *Resolver) skipped(heads Cursors) { r.shared.skipped(heads) }

func (r *Resolver) changed(c Change) {
	if c.IsNotice() {
		r.notice(c.Key)
		return
	}
	r.guards.add(c.Key)
	r.cache.announce(c)
}

func (r *Resolver) fellBehind() { r.cache.markStale() }

func (r *Resolver) lostTrack(rewound bool) {
	r.guards.reset()
	r.cache.forget()
	r.shared.lostTrack(rewound)
	r.notice(DomainsKey, PolicyKey, AccountsKey)
	signal(r.missedChanges)
}
