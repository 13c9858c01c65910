package resolve

import (
	"context"
	"errors"
	"time"

	"pith/internal/key/keytext"
	"pith/internal/link"
)

// Resolve returns what a request's Host and raw path lead to, live or not. An error means that the
// answer is unknown, not that the link is missing. In the functions that Resolve calls, "key"
// always means a link.Address. The target may be put in scratch, which saves a cache hit an allocation.
func (r *Resolver) Resolve(ctx context.Context, host, path string, now time.Time, scratch *link.Target) (link.Found, error) {
	found := link.Found{Domain: r.domains.get().For(host, r.defaultHost), Policy: r.policy.get()}
	if path == "" {
		return found, nil
	}
	key := keytext.Decode(path)
	if e := r.cache.link(link.Address(found.Domain.Name, key)); e != nil && r.cache.fresh(e, now) {
		// Compare Key too: a path that contains a line feed could equal another domain's address.
		if t := e.target(scratch); t.Key == key && keepsKey(t, now) {
			r.cacheHits.Add(1)
			found.Target = t
			return found, nil
		}
	}

	if r.replica == nil {
		return r.resolveInDatabase(ctx, found, host, path, key, now)
	}
	if !r.feed.failing.Load() {
		// When the database stalls, a visit times out before its poll is known to have failed.
		found, err := r.resolveInDatabase(ctx, found, host, path, key, now)
		if err == nil || !r.feed.failing.Load() && !errors.Is(err, errPollStalled) {
			return found, err
		}
	}
	return r.resolveInReplica(ctx, found, path, key, now)
}

// resolveInDatabase is Resolve for a path that is not the key of a live link in the cache.
func (r *Resolver) resolveInDatabase(ctx context.Context, found link.Found, host, path, key string, now time.Time) (link.Found, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	if keytext.Storable(key) {
		var err error
		if found.Target, err = r.find(ctx, link.Address(found.Domain.Name, key), now); err != nil || found.Target != nil && keepsKey(found.Target, now) {
			return found, err
		}
	}
	matches := keytext.Matches(path)
	if len(matches) == 0 {
		return found, nil
	}

	// Every remaining answer depends on no live link existing, so wait for a poll that starts after
	// the request arrived.
	redirects := found.Target != nil && found.Target.Fallback() != ""
	if redirects && r.feed.failing.Load() {
		return found, nil
	}
	caughtUp, err := r.feed.sync(ctx, 1)
	if err != nil && redirects {
		return found, nil
	} else if err != nil {
		return found, err
	}
	find := r.find
	if !caughtUp {
		find = r.findDirectly
	}
	found = link.Found{Domain: r.domains.get().For(host, r.defaultHost), Policy: r.policy.get()}
	return r.match(found, matches, func(address string) (*link.Target, error) { return find(ctx, address, now) })
}

// match gives found the target of the first match that has one.
func (r *Resolver) match(found link.Found, matches []keytext.Match, read func(address string) (*link.Target, error)) (link.Found, error) {
	search := link.Search{Alphabet: r.alphabet, DefaultKeys: found.Domain.DefaultKeys, Read: read}
	for _, m := range matches {
		if t, err := search.Find(found.Domain.Name, m); err != nil {
			return found, err
		} else if t != nil {
			return found.Matched(t, m), nil
		}
	}
	return found, nil
}

// keepsKey reports whether t is live or yet to start. Its key cannot have passed to a newer link, so its
// visitors need not wait for a poll.
func keepsKey(t *link.Target, now time.Time) bool {
	state := t.State(now)
	return state == link.Active || state == link.Scheduled
}

// find looks one key up, as of the last poll or later.
func (r *Resolver) find(ctx context.Context, key string, now time.Time) (*link.Target, error) {
	if e := r.cache.link(key); e != nil {
		if r.cache.fresh(e, now) {
			r.cacheHits.Add(1)
			return e.target(new(link.Target)), nil
		}
		return r.refresh(ctx, e)
	}
	switch {
	case r.guards.presence(key) == link.Absent:
		r.ruledOut.Add(1)
	case r.cache.missing(key, now):
		r.missHits.Add(1)
	default:
		return r.load(ctx, key)
	}
	return nil, nil
}

// refresh reloads a stale entry, and returns the stale target if the database does not answer.
func (r *Resolver) refresh(ctx context.Context, e *entry) (*link.Target, error) {
	if r.feed.failing.Load() {
		r.cacheHits.Add(1)
		return e.target(new(link.Target)), nil
	}
	key, brief := e.target(new(link.Target)).Address(), ctx
	if r.cache.inCurrentEpoch(e) {
		var cancel context.CancelFunc
		brief, cancel = context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
	}
	if t, err := r.load(brief, key); err == nil {
		return t, nil
	}
	// The feed may have evicted the entry meanwhile, which leaves nothing to fall back on.
	if e = r.cache.link(key); e == nil {
		return r.load(ctx, key)
	}
	return e.target(new(link.Target)), nil
}

// findDirectly bypasses the caches and the guards. It is used while the follower is behind the
// feed.
func (r *Resolver) findDirectly(ctx context.Context, key string, _ time.Time) (*link.Target, error) {
	return r.query(ctx, key, true)
}
