package resolve

import (
	"context"
	"errors"
	"time"

	"pith/internal/key/keytext"
	"pith/internal/link"
)

var errMayBeNew = errors.New("the key may be newer than the replica")

// resolveInReplica answers while the database does not. It says that there is no link only for a path
// that no key could match.
func (r *Resolver) resolveInReplica(ctx context.Context, found link.Found, path, key string, now time.Time) (link.Found, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	read := func(address string) (*link.Target, error) { return r.findInReplica(ctx, address, now) }
	var err error
	if keytext.Storable(key) {
		found.Target, err = read(link.Address(found.Domain.Name, key))
	}
	if matches := keytext.Matches(path); err == nil && found.Target == nil && len(matches) > 0 {
		if found, err = r.match(found, matches, read); err == nil && found.Target == nil {
			err = errMayBeNew
		}
	}
	if err == nil && found.Target != nil && r.mayHaveNewLink(found.Target, now) {
		err = errMayBeNew
	}
	if err != nil {
		return found, errUnavailable(err)
	}
	return found, nil
}

// mayHaveNewLink reports whether t would get 410 although a creation could have taken its key since.
func (r *Resolver) mayHaveNewLink(t *link.Target, now time.Time) bool {
	recyclable := r.recycles && !t.Custom && t.Expired(now)
	return (t.Deleted || recyclable) && !t.TakenDown() && t.Fallback() == ""
}

// findInReplica asks neither the guards nor the cache of misses, since nodes that still reach the database
// may be adding keys.
func (r *Resolver) findInReplica(ctx context.Context, key string, now time.Time) (*link.Target, error) {
	var cached *link.Target
	e, epoch := r.cache.link(key), r.cache.epoch.Load()
	if e != nil {
		// An ended link with no fallback is not worth the risk that its key has passed to a newer link.
		if t := e.target(new(link.Target)); keepsKey(t, now) || t.Fallback() != "" {
			if cached = t; r.cache.fresh(e, now) {
				r.cacheHits.Add(1)
				return cached, nil
			}
		}
	}
	t, err := r.replica.read(ctx, key)
	if err == nil && !r.cache.adopt(key, t, epoch, now) {
		err = errUncertain
	}
	if err != nil && cached != nil {
		r.cache.adopt(key, cached, e.epoch.Load(), now) // so that its next visitors do not wait for the replica too
		return cached, nil
	}
	return t, err
}
