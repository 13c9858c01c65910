package modeltest

import (
	"net/http"
	"slices"
	"time"
)

const (
	// spreadTime is how long other nodes may take to learn of a change.
	spreadTime = time.Second
	// cachedWait is the longest that a cached link's visitor waits, for an old entry to be read again.
	cachedWait = 100 * time.Millisecond
)

// judgeVisits checks the visits of a step, whose request the model has taken in. Redirects are counted first,
// since any of them may have taken a link's last click before another visitor was turned away.
func (w *world) judgeVisits() {
	for _, v := range w.seen {
		w.account(v)
	}
	for _, v := range w.seen {
		w.count("visits")
		if v.Status != 0 || v.from.alive.Err() == nil {
			w.judge(v)
			w.judgeCached(v)
		}
	}
	w.seen = nil
}

// account adds a visit to the ledgers.
func (w *world) account(v visit) {
	for _, l := range w.history(v.key).links() {
		if v.Status == 0 {
			l.most++
		}
		if v.unknown() || w.writes.lastedPast(v.asked.at) {
			l.wasted++
		}
	}
	l := w.byURL[v.Location()]
	if l == nil {
		return
	}
	if w.clicks = append(w.clicks, click{l, v.from, v.came.at}); l.limit > 0 && (!l.once || !l.known[v.visitor]) {
		l.admitted++
		l.known[v.visitor] = true
		w.check(exactLimits, l.admitted <= l.limit, "%q has admitted %d with a limit of %d", v.key, l.admitted, l.limit)
		// With once, a visit that a fault cut off may have got its visitor a place.
		w.check(exactLimits, !l.usedUp || l.once, "%q has admitted a visitor after it was said to be used up", v.key)
	}
}

// links returns each link that has, or has had, the key.
func (h *history) links() (links []*ledger) {
	states := slices.Clone(h.maybe)
	for _, f := range h.past {
		states = append(states, f.state)
	}
	for _, s := range states {
		if s.link != nil && !slices.Contains(links, s.link) {
			links = append(links, s.link)
		}
	}
	return links
}

func (w *world) judge(v visit) {
	h := w.history(v.key)
	if v.unknown() {
		limited := slices.ContainsFunc(h.links(), func(l *ledger) bool { return l.limit > 0 })
		excused := v.from.reads.since(v.asked.at) || limited && w.writes.since(v.asked.at)
		w.check(redirectsFirst, v.Status != 0 && excused, "%s answered %q with %d, which no fault explains", v.from.name, v.key, v.Status)
		return
	}
	stale := slices.ContainsFunc(h.cachedFor(v), func(f former) bool {
		if v.Status != http.StatusFound && v.asked.tick > f.until.tick && (f.unused() || f.until.tick <= h.created && f.link.unlimited()) {
			return false // such an answer is checked against the feed, so a creation must show at once
		}
		// A link that has been purged has no clicks to give.
		return v.fits(f.state) || v.Status == http.StatusGone && !f.link.unlimited() && h.mayHaveLost(f.link)
	})
	fitting := slices.DeleteFunc(slices.Clone(h.maybe), func(s state) bool { return !v.fits(s) })
	w.check(h.promiseFor(v), stale || len(fitting) > 0, "%s answered %q with %d %s, but it holds one of %v", v.from.name, v.key, v.Status, v.Location(), h.maybe)
	if !stale {
		w.narrow(h, fitting)
		if len(fitting) == 1 && v.turnedAwayByLimit(fitting[0]) {
			fitting[0].link.usedUp = true
		}
	} else if len(fitting) == 0 {
		w.count("outcomes: a stale answer in time")
	}
}

func (l *ledger) unlimited() bool { return l == nil || l.limit == 0 }

// mayHaveLost reports whether l may have been deleted, or have given up the key.
func (h *history) mayHaveLost(l *ledger) bool {
	return slices.ContainsFunc(h.maybe, func(s state) bool { return s.link != l || s.deleted })
}

// turnedAwayByLimit reports whether nothing in s but its limit could explain the answer.
func (v visit) turnedAwayByLimit(s state) bool {
	return v.Status == http.StatusGone && s.present() && !s.link.unlimited() && !s.disabled && !s.expired(v.came.clock)
}

// promiseFor returns the promise that a visit bears on most.
func (h *history) promiseFor(v visit) string {
	switch {
	case v.turnedAwayByLimit(h.maybe[0]):
		return exactLimits
	case len(h.past) > 0 && h.past[len(h.past)-1].until.tick < v.from.born:
		return durable
	case len(h.past) > 0 && h.past[len(h.past)-1].until.tick > h.created:
		return fresh
	}
	return noFalseAnswer
}

// cachedFor returns the former states from which the node may have answered a visit.
func (h *history) cachedFor(v visit) (allowed []former) {
	p, current := v.from, v.asked.at
	if p.reads.since(v.asked.at) && p.reads.latestBegan().Before(current) {
		current = p.reads.latestBegan()
	}
	for _, f := range slices.Backward(h.past) {
		if f.by == p && f.until.tick < v.asked.tick {
			break
		}
		// A node that has lost track of the feed has only its old entries to fall back on in an outage.
		if current.Before(f.until.at.Add(spreadTime)) || p.mayLoseTrack && p.reads.since(v.asked.at) {
			allowed = append(allowed, f)
		}
	}
	return allowed
}

// fits reports whether a node that believed in s could have given the answer.
func (v visit) fits(s state) bool {
	switch l := s.link; {
	case s.unused():
		return v.Status == http.StatusNotFound
	case s.deleted || s.disabled:
		return v.Status == http.StatusGone
	case v.Status == http.StatusFound:
		return v.Location() == s.url && !s.expired(v.asked.clock)
	case v.Status != http.StatusGone:
		return false
	case s.expired(v.came.clock):
		return true
	default:
		return l.limit > 0 && l.admitted+l.wasted >= l.limit && (!l.once || !l.known[v.visitor])
	}
}

// judgeCached checks that a link which the node must have in its cache redirects without waiting, whatever
// has happened to the database, and notes the links that it must have.
func (w *world) judgeCached(v visit) {
	p, h := v.from, w.history(v.key)
	s, sure := w.certain(v.key)
	if !sure || !v.exact || !s.present() || s.disabled || s.expired(v.came.clock) || s.link.limit > 0 || p.mayLoseTrack || p.options.cacheEntries < 1000 {
		return
	}
	if c, cached := p.cached[v.key]; cached && c.requests == h.requests && c.since < v.asked.tick {
		took := v.came.at.Sub(v.asked.at)
		w.check(redirectsFirst, v.Status == http.StatusFound && took <= cachedWait, "%s had %q in its cache, and answered %d after %v", p.name, v.key, v.Status, took)
		if w.writes.since(v.asked.at) {
			w.count("outcomes: a cached redirect during a fault")
		}
	}
	outdated := slices.ContainsFunc(h.cachedFor(v), func(f former) bool { return !f.unused() || v.asked.tick < f.until.tick })
	if v.Status == http.StatusFound && !outdated && !p.reads.since(v.asked.at) {
		p.cached[v.key] = cachedLink{v.came.tick, h.requests}
	}
}
