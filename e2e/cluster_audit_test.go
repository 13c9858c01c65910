package e2e_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"pith/internal/testkit/pithtest"
)

// await lets the load run until it has had n more of each answer.
func (l *clusterLoad) await(n int, answers ...loadAnswer) {
	l.t.Helper()
	count := func() map[loadAnswer]int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return maps.Clone(l.seen)
	}
	before := count()
	pithtest.Eventually(l.t, fmt.Sprintf("the load has had %d more of each of %v", n, answers), func() bool {
		if l.t.Failed() {
			l.t.FailNow()
		}
		now := count()
		return !slices.ContainsFunc(answers, func(a loadAnswer) bool { return now[a] < before[a]+n })
	})
}

// awaitService lets the load run until every kind of request has succeeded many times.
func (l *clusterLoad) awaitService() {
	l.t.Helper()
	l.await(pithtest.Size(15, 500),
		loadAnswer{cachedVisit, http.StatusFound}, loadAnswer{otherVisit, http.StatusFound}, loadAnswer{unknownVisit, http.StatusNotFound},
		loadAnswer{linkCreation, http.StatusCreated}, loadAnswer{linkEdit, http.StatusOK})
}

// endure lets the load run for a time, through which each node must account for its clicks.
func (l *clusterLoad) endure(d time.Duration) {
	l.t.Helper()
	for began := time.Now(); time.Since(began) < d; {
		l.await(20, loadAnswer{cachedVisit, http.StatusFound})
		if c := l.pick().Status(l.t).Clicks; c.Accepted != c.Stored+c.Queued+c.Dropped {
			l.t.Errorf("the clicks do not add up: %+v", c)
		}
	}
}

// awaitDatabase ends an outage once every node reads and writes again. From then on, 503 is a mistake.
func (l *clusterLoad) awaitDatabase() {
	l.t.Helper()
	began := time.Now()
	for _, n := range l.nodes {
		pithtest.Eventually(l.t, "a node reads and writes again", func() bool {
			_, err := n.TryCreate(pithtest.JSON{"url": pageURL("probe", 0)})
			return err == nil && n.TryExpect("unknown", http.StatusNotFound, "") == nil
		})
	}
	l.outage.Store(false)
	l.t.Logf("every node read and wrote again after %v", time.Since(began).Round(time.Millisecond))
}

// awaitRedisHits waits until every node reads from Redis.
func (l *clusterLoad) awaitRedisHits() {
	l.t.Helper()
	began, before := time.Now(), map[*node]int64{}
	for _, n := range l.nodes {
		before[n] = n.Status(l.t).RedisHits
	}
	for _, n := range l.nodes {
		pithtest.Eventually(l.t, "a node reads from Redis", func() bool { return n.Status(l.t).RedisHits > before[n] })
	}
	l.t.Logf("every node read from Redis after %v", time.Since(began).Round(time.Millisecond))
}

func (l *clusterLoad) redirectsBy(n *node) map[string]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.redirects[n])
}

// audit stops the load, adds a node, and compares what all hold with what the clients were told.
// Of a dead node's redirects, those in owed must have been counted, and the rest may have been.
func (l *clusterLoad) audit(owed map[string]int64) {
	l.t.Helper()
	l.stop()
	l.report()
	alive := slices.DeleteFunc(slices.Clone(l.nodes), func(n *node) bool { return n == l.dead.Load() })
	l.auditClicks(alive, owed)

	if stored := alive[0].List(l.t, "limit=1000&tag=created"); len(stored) != len(l.created) {
		l.t.Errorf("%d links are stored, and %d were acknowledged", len(stored), len(l.created))
	}
	l.nodes = slices.Concat(alive, []*node{l.newNode(l.t)})
	expectLinksOn(l.t, l.created, l.nodes...)
	for _, n := range l.nodes {
		n.Sync(l.t)
		for _, e := range l.edited {
			n.ExpectRedirect(l.t, e.key, pageURL(e.key, int(e.acknowledged.Load())))
		}
	}
}

func (l *clusterLoad) auditClicks(alive []*node, owed map[string]int64) {
	l.t.Helper()
	served := map[string]int64{}
	for _, n := range alive {
		var total int64
		for key, clicks := range l.redirects[n] {
			served[key] += clicks
			total += clicks
		}
		n.AwaitClicks(l.t)
		if c := n.Status(l.t).Clicks; c.Accepted != total || c.Stored != total || c.Dropped != 0 {
			l.t.Errorf("%s served %d redirects, and reports %+v", n.Base, total, c)
		}
	}
	var lost int64
	for _, link := range alive[0].List(l.t, "limit=1000") {
		least, all := served[link.Key]+owed[link.Key], served[link.Key]+l.redirects[l.dead.Load()][link.Key]
		if lost += max(0, all-link.Clicks); link.Clicks < least || link.Clicks > all+l.cutOff[link.Key] {
			l.mistake("%s has %d clicks, want from %d to %d", link.Key, link.Clicks, least, all+l.cutOff[link.Key])
		}
	}
	if lost > 0 {
		l.t.Logf("%d clicks were lost", lost)
	}
}

// report logs what the clients saw.
func (l *clusterLoad) report() {
	l.t.Helper()
	for _, kind := range slices.Sorted(maps.Keys(l.slowest)) {
		var counts []string
		for answer, n := range l.seen {
			if answer.kind == kind {
				counts = append(counts, fmt.Sprintf("%d: %d times", answer.status, n))
			}
		}
		slices.Sort(counts)
		l.t.Logf("%s: %s; the slowest took %v", kind, strings.Join(counts, ", "), l.slowest[kind].Round(time.Millisecond))
	}
}
