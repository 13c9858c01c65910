package e2e_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
)

// The statements of a look-up and of a poll of the change feed, as the database records them.
const (
	lookupStatement = "SELECT % FROM link_keys_v2 k % WHERE k.link_key = %"
	pollStatement   = "SELECT % FROM feed_lanes_v2 WHERE head > %"
)

var generatingStrategies = []string{"random", "hash", "counter"}

// rounds runs round concurrently, for every ordered pair of nodes in turn.
func (c *cluster) rounds(t *testing.T, round func(i int, a, b *node) error) {
	t.Helper()
	pithtest.Parallel(t, pithtest.Size(48, 500), func(i int) error { return round(i, c.node(i), c.node(i+1+i/clusterSize%2)) })
}

func createThenVisit(a, b *node, fields pithtest.JSON) error {
	l, err := a.TryCreate(fields)
	if err != nil {
		return err
	}
	return b.TryExpect(l.Key, http.StatusFound, fields["url"].(string))
}

func checkNewLinksResolveElsewhere(t *testing.T, c *cluster) {
	for _, strategy := range generatingStrategies {
		t.Run(strategy, func(t *testing.T) {
			c.rounds(t, func(i int, a, b *node) error {
				return createThenVisit(a, b, pithtest.JSON{"url": pageURL("new-"+strategy, i), "strategy": strategy})
			})
		})
	}
}

func checkMissedKeysResolve(t *testing.T, c *cluster) {
	c.rounds(t, func(i int, a, b *node) error {
		key := fmt.Sprint("missed-", i)
		if err := b.TryExpect(key, http.StatusNotFound, ""); err != nil {
			return err
		}
		return createThenVisit(a, b, pithtest.JSON{"url": pageURL("missed", i), "key": key})
	})
}

func checkLooseMatchesGiveWay(t *testing.T, c *cluster) {
	for name, loosen := range map[string]func(string) string{
		"case":        strings.ToUpper,
		"punctuation": func(key string) string { return key + "_" },
	} {
		t.Run(name, func(t *testing.T) {
			c.rounds(t, func(i int, a, b *node) error {
				key, url := fmt.Sprint(name, i), pageURL("loose-"+name, i)
				if _, err := a.TryCreate(pithtest.JSON{"url": url, "key": key}); err != nil {
					return err
				}
				if err := b.TryExpect(loosen(key), http.StatusFound, url); err != nil {
					return err
				}
				return createThenVisit(a, b, pithtest.JSON{"url": pageURL("exact-"+name, i), "key": loosen(key)})
			})
		})
	}
}

// checkChangesSpread asks only for a cached link, since a visit to any other would make the node poll.
func checkChangesSpread(t *testing.T, c *cluster) {
	var slowest time.Duration
	for i, l := range createPages(t, c.node(0), "before", pithtest.Size(3, 30)) {
		taker, was := c.node(i), l.URL
		spreads := func(status int, location string) {
			if err := taker.TryExpect(l.Key, status, location); err != nil {
				t.Fatalf("on the node that took the change: %v", err)
			}
			changed := map[*node]bool{}
			spent := promptTime(t, c.node(i+1), func() bool {
				for _, n := range c.nodes {
					if r := n.Visit(t, l.Key); r.Status == status && r.Location() == location {
						changed[n] = true
					} else if changed[n] || r.Location() != was {
						t.Fatalf("%s gave %v, going from %s to %d %s", l.Key, r, was, status, location)
					}
				}
				return len(changed) == len(c.nodes)
			})
			if slowest, was = max(slowest, spent), location; spent > time.Second {
				t.Fatalf("after a second, only %d nodes answer %s with %d %s", len(changed), l.Key, status, location)
			}
		}
		for _, n := range c.nodes {
			n.ExpectRedirect(t, l.Key, l.URL)
		}
		taker.Patch(t, l.Key, pithtest.JSON{"url": pageURL("after", i)})
		spreads(http.StatusFound, pageURL("after", i))
		taker.Delete(t, l.Key)
		spreads(http.StatusGone, "")
	}
	t.Logf("the slowest change took %v", slowest.Round(time.Millisecond))
}

func checkFloodIsBounded(t *testing.T, c *cluster) {
	n := c.node(0)
	count := func(like string) int64 { return c.sql.Statements(t, c.db, like) }

	// Only the database knows a link that a local command made, so a visit must show in the count.
	key := keyOf(local(c.db).run(t, "shorten", pageURL("counted", 0)))
	lookups := count(lookupStatement)
	n.ExpectRedirect(t, key, pageURL("counted", 0))
	pithtest.Eventually(t, "the database has counted a look-up", func() bool { return count(lookupStatement) > lookups })

	// Many clients share their polls. One alone needs a poll for each request.
	c.flood(t, pithtest.Clients, pithtest.Size(50, 1500))
	c.flood(t, 1, pithtest.Size(300, 5000))
}

func (c *cluster) flood(t *testing.T, clients, each int) {
	count := func(like string) int64 { return c.sql.Statements(t, c.db, like) }
	counting := time.Now()
	all, lookups, polls := count("%"), count(lookupStatement), count(pollStatement)
	flooding := time.Now()
	pithtest.Parallel(t, clients, func(int) (err error) {
		for i := 0; i < each && err == nil; i++ {
			// Upper case and punctuation each give a visit more keys to try.
			key := rand.Text()[:12]
			err = c.node(0).TryExpect([]string{strings.ToLower(key), key, key + ".", key + "_/"}[i%4], http.StatusNotFound, "")
		}
		return err
	})
	seconds := time.Since(flooding).Seconds()
	polls, lookups, all = count(pollStatement)-polls, count(lookupStatement)-lookups, count("%")-all
	t.Logf("%d × %d requests in %.2f s: %d look-ups, %d polls, %d statements in all", clients, each, seconds, lookups, polls, all)

	// Every node also polls and runs its jobs by the clock, even while statements are being counted.
	idle := clusterSize * time.Since(counting).Seconds()
	if lookups*100 > int64(3*clients*each) {
		t.Errorf("%d look-ups, want at most 3 for 100 requests", lookups)
	}
	if polls < int64(each/2) || float64(polls) > 1000*seconds+5*idle+float64(clients/32*each) {
		t.Errorf("%d polls, want at most 1,000 a second besides one for each 32 requests, and enough to show that they are counted", polls)
	}
	// An idle node makes about 25 statements a second, and a flooded one about 110, since it stores and folds its
	// misses. The rest is for a round of tidying, and is too small to hide one for each of many clients' requests.
	if others := all - lookups - polls; float64(others) > 1500+70*idle {
		t.Errorf("%d other statements, want only those of the background jobs", others)
	}
}
