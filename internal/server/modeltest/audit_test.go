package modeltest

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pith/internal/base/weburl"
	"pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// eraseTime is how long purged text may stay in SQLite's files.
const eraseTime = time.Minute

// audit ends the faults, and compares every stored link with the model. promise is the one that a lost or
// changed link would break.
func (w *world) audit(promise string) {
	w.heal()
	if len(w.running()) == 0 {
		w.node(0)
	}
	if w.plan.holdsAll {
		w.awaitDead()
		time.Sleep(time.Second) // for their spools to be adopted
	}
	time.Sleep(time.Second) // for the clicks to be stored and counted, and for changes to spread
	for _, c := range w.clicks {
		if c.link.most++; c.by.clicksSafeUntil.IsZero() || c.at.Before(c.by.clicksSafeUntil) {
			c.link.least++
		}
	}
	w.clicks = nil

	listed, holders := map[*ledger]*api.Link{}, map[string]*ledger{}
	page := servertest.Decode[api.Page](w.t, w.running()[0].expect(http.MethodGet, "/links?state=any&limit=1000", nil).Body)
	for _, stored := range page.Links {
		l := w.byURL[stored.URL]
		w.check(promise, l != nil && listed[l] == nil && w.histories[stored.Key] != nil, "nobody made %q, to %s", stored.Key, stored.URL)
		if listed[l] = stored; stored.DeletedAt == nil {
			holders[stored.Key] = l
		}
		w.auditCounts(l, stored)
	}
	for _, key := range w.keys {
		h := w.history(key)
		fitting := slices.DeleteFunc(slices.Clone(h.maybe), func(s state) bool { return !s.isStoredAs(key, listed[s.link], holders[key]) })
		w.check(promise, len(fitting) > 0, "%q is held by %v, but should hold one of %v; stored: %+v", key, holders[key], h.maybe, listed[h.maybe[0].link])
		w.narrow(h, fitting)
	}
}

// isStoredAs compares s with its link in the list, or nil, and with the link that holds its key, or nil.
func (s state) isStoredAs(key string, stored *api.Link, holder *ledger) bool {
	if s.link == nil || s.purged || stored == nil {
		return (s.link == nil || s.purged) && stored == nil && holder == nil
	}
	sameExpiry := stored.ExpiresAt == nil && s.expires.IsZero() || stored.ExpiresAt != nil && stored.ExpiresAt.Equal(s.expires)
	if stored.Key != key || stored.URL != s.url || stored.Disabled != s.disabled || !sameExpiry {
		return false
	}
	if s.deleted {
		return holder == nil
	}
	return holder == s.link && stored.TakenDown == s.takenDown
}

func (w *world) auditCounts(l *ledger, stored *api.Link) {
	clicks := int(stored.Clicks)
	w.check(clicksAddUp, l.least <= clicks && clicks <= l.most, "%q has %d clicks, and should have from %d to %d", stored.Key, clicks, l.least, l.most)
	if l.least, l.most = clicks, clicks; l.limit == 0 {
		return
	}
	w.check(exactLimits, stored.ClicksLeft != nil, "%q has lost its limit", stored.Key)
	spent := l.limit - int(*stored.ClicksLeft)
	w.check(exactLimits, l.admitted <= spent && spent <= l.admitted+l.wasted, "%q has spent %d clicks on %d redirects and %d faults", stored.Key, spent, l.admitted, l.wasted)
	w.check(exactLimits, !l.usedUp || spent == l.limit, "%q turned a visitor away, and has spent %d of %d clicks", stored.Key, spent, l.limit)
	l.wasted = spent - l.admitted
}

// auditReport compares the counters that an audit has just checked with a report, which is stored apart from
// them. Every other seed adds a filter, so that the report reads the visits and not their sums.
func (w *world) auditReport(p *process) {
	const margin = 100 * 24 * time.Hour // more than the clock can have jumped
	path := "/stats/links?limit=1000&from=" + w.now().Add(-margin).Format(time.DateOnly) + "&to=" + w.now().Add(margin).Format(time.DateOnly)
	if w.plan.seed%2 == 0 {
		path += "&browser=Chrome"
	}
	reported := map[*ledger]int{}
	for _, row := range servertest.Decode[api.Ranking](w.t, p.expect(http.MethodGet, path, nil).Body).Links {
		reported[w.byURL[row.URL]] = int(row.Clicks)
	}
	for _, key := range w.keys {
		if s, _ := w.certain(key); s.present() {
			w.check(clicksAddUp, reported[s.link] == s.link.least, "%q has %d clicks, and %d in a report", key, s.link.least, reported[s.link])
		}
	}
}

// overstep sends input that is past a limit.
func (w *world) overstep(p *process) {
	a := p.call(w.memberToken, http.MethodPost, "/links", servertest.Object{"url": servertest.SomeURL + strings.Repeat("a", weburl.MaxLength)})
	named := a.Status == http.StatusUnprocessableEntity && strings.Contains(a.Problem().Detail, fmt.Sprint(weburl.MaxLength>>10, " KiB"))
	w.check(bounded, named, "a destination past the limit got %d", a.Status)
}

func (w *world) lastAudit() {
	w.audit(durable)
	w.auditReport(w.running()[0])
	w.overstep(w.running()[0])
	for _, p := range w.running() {
		c := servertest.Decode[api.Status](w.t, p.expect(http.MethodGet, "/status", nil).Body).Clicks
		w.check(clicksAddUp, c.Accepted == c.Stored && c.Queued == 0 && c.Dropped == 0, "%s counts %+v", p.name, c)
		for _, key := range w.keys {
			w.visit(p, key, key)
		}
	}
	w.judgeVisits()

	stored := w.db.contents()
	w.check(private, !hasAddress(stored) && !w.sentAddress.Load(), "a visitor's address has reached the database")
	w.check(private, !hasAddress([]byte(w.traced())), "a visitor's address is in the log")
	if w.plan.redis {
		w.check(private, !w.redis.sawAddress.Swap(false), "a visitor's address was sent to Redis")
	}
	for _, l := range w.links {
		if !l.purged || w.db.remote() {
			continue
		}
		remains := func(url string) bool { return bytes.Contains(stored, []byte(url)) }
		for until := time.Now().Add(eraseTime); slices.ContainsFunc(l.urls, remains) && time.Now().Before(until); stored = w.db.contents() {
			time.Sleep(time.Second)
		}
		w.check(private, !slices.ContainsFunc(l.urls, remains), "the purged %v is still in the files after %v", l, eraseTime)
	}
}
