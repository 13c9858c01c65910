package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

// awaitInRedis waits until Redis has an entry for each link.
func (c *cluster) awaitInRedis(t *testing.T, links []api.Link) {
	t.Helper()
	pithtest.Eventually(t, "Redis has the links", func() bool {
		names := c.redis.Do(t, "KEYS", "*") + "\n"
		return !slices.ContainsFunc(links, func(l api.Link) bool { return !strings.Contains(names, ":"+l.Key+"\n") })
	})
}

// awaitRedisInUse waits until each node finds in Redis a whole batch of links that another has
// made, which is large enough to lie on every server of a Redis Cluster.
func (c *cluster) awaitRedisInUse(t *testing.T) {
	t.Helper()
	for i, n := range c.nodes {
		var links []api.Link
		pithtest.Eventually(t, "a node finds all new links in Redis", func() bool {
			before := n.Status(t).RedisHits
			for _, l := range links {
				n.ExpectRedirect(t, l.Key, l.URL)
			}
			if hits := n.Status(t).RedisHits - before; hits > 0 && hits == int64(len(links)) {
				return true
			}
			links = createPages(t, c.node(i+1), "shared", 64)
			return false
		})
	}
}

// checkFreshNodeIsWarm takes a few tries, each with links that nobody has visited, since a node
// rightly turns to the database when a busy machine keeps Redis from answering in time.
func checkFreshNodeIsWarm(t *testing.T, c *cluster) {
	c.start(t)
	for range 5 {
		links := createPages(t, c.node(0), "warm", pithtest.Size(100, 2000))
		c.awaitInRedis(t, links)
		fresh := c.newNode(t)
		before := c.sql.Statements(t, c.db, lookupStatement)
		for _, l := range links {
			fresh.ExpectRedirect(t, l.Key, l.URL)
		}
		lookups, hits := c.sql.Statements(t, c.db, lookupStatement)-before, fresh.Status(t).RedisHits
		if lookups == 0 && hits == int64(len(links)) {
			return
		}
		t.Logf("%d visits made %d look-ups in the database and %d hits in Redis", len(links), lookups, hits)
	}
	t.Error("no fresh node did without the database")
}

func checkRedisHoldsNoAddress(t *testing.T, c *cluster) {
	const address, packed = "127.83.61.47", "\x7f\x53\x3d\x2f"
	c.with("--counter-source", "redis").start(t)
	var links []api.Link
	for i, n := range c.nodes {
		creator, visitor := n.From(address), c.node(i+1).From(address)
		l := creator.Create(t, pithtest.JSON{"url": pageURL("private", i), "strategy": "counter"})
		visitor.ExpectRedirect(t, l.Key, l.URL)
		visitor.ExpectStatus(t, "unknown", http.StatusNotFound)
		creator.Close()
		visitor.Close()
		links = append(links, l)
	}
	c.awaitInRedis(t, links)

	for _, n := range c.nodes {
		n.AwaitClicks(t)
	}
	var kept strings.Builder
	for name := range strings.SplitSeq(c.redis.Do(t, "KEYS", "*"), "\n") {
		kept.WriteString(name + c.redis.Do(t, "GET", name))
	}
	if text := kept.String(); !strings.Contains(text, links[0].URL) {
		t.Error("the test cannot read what Redis holds")
	} else if strings.Contains(text, address) || strings.Contains(text, packed) {
		t.Errorf("the client's address is in Redis: %q", text)
	}
}

func TestClusterDoesWithoutRedis(t *testing.T) {
	t.Parallel()
	onOneEngine(t, onPostgres, func(t *testing.T, server *testserver.SQL) {
		for _, check := range []clusterCheck{
			{"nodes start while it is down", checkStartWhileRedisIsDown},
			{"visits wait only briefly while it stalls", checkStalledRedisDelaysLittle},
			{"old data hides no change when it returns", checkOldRedisHidesNothing},
			{"old data hides no change from nodes that start later", checkOldRedisMisleadsNoNewNode},
		} {
			t.Run(check.name, func(t *testing.T) { check.run(t, newCluster(t, server).withRedis(t)) })
		}
	})
}

func checkStartWhileRedisIsDown(t *testing.T, c *cluster) {
	c.redis.Kill()
	c.start(t)
	expectLinksOn(t, createPages(t, c.node(0), "early", 10), c.nodes...)
	c.redis.Restart()
	c.awaitRedisInUse(t)
}

// checkStalledRedisDelaysLittle judges first visits, since a node stops asking once it has noticed,
// and the quicker of two, since a busy machine may hold one up.
func checkStalledRedisDelaysLittle(t *testing.T, c *cluster) {
	c.start(t).awaitRedisInUse(t)
	links := createPages(t, c.node(0), "cold", 1)
	c.redis.Stall()
	waits := make([]time.Duration, 2)
	pithtest.Parallel(t, len(waits), func(i int) error {
		began := time.Now()
		defer func() { waits[i] = time.Since(began) }()
		return c.node(i+1).TryExpect(links[0].Key, http.StatusFound, links[0].URL)
	})
	if slices.Min(waits) > 750*time.Millisecond {
		t.Errorf("the visits took %v", waits)
	}
	fresh := c.newNode(t)
	expectLinksOn(t, links, fresh)
	fresh.stop(t)
}

// changeWhileRedisIsAway leaves Redis down, with a snapshot from before it edited a third of the
// links and deleted another. A deleted link has no URL in the result.
func changeWhileRedisIsAway(t *testing.T, c *cluster) []api.Link {
	links := createPages(t, c.node(0), "old", pithtest.Size(30, 600))
	c.awaitInRedis(t, links)
	c.redis.Do(t, "SAVE")
	c.redis.Kill()
	for i, l := range links {
		switch i % 3 {
		case 1:
			links[i] = c.node(0).Patch(t, l.Key, pithtest.JSON{"url": pageURL("edited", i)})
		case 2:
			c.node(0).Delete(t, l.Key)
			links[i].URL = ""
		}
	}
	return links
}

func expectChangesOn(t *testing.T, links []api.Link, n *node) {
	t.Helper()
	pithtest.Parallel(t, len(links), func(i int) error {
		if links[i].URL == "" {
			return n.TryExpect(links[i].Key, http.StatusGone, "")
		}
		return n.TryExpect(links[i].Key, http.StatusFound, links[i].URL)
	})
}

// checkOldRedisHidesNothing has every visit go past the node's own cache.
func checkOldRedisHidesNothing(t *testing.T, c *cluster) {
	links := changeWhileRedisIsAway(t, c.with("--cache-age", "1ms").start(t))
	for _, n := range c.nodes {
		n.Sync(t)
	}
	c.redis.Restart()
	if c.redis.Do(t, "DBSIZE") == "0" {
		t.Fatal("Redis came back without its old data")
	}
	pithtest.Eventually(t, "every node reads from Redis again", func() bool {
		reading := true
		for _, n := range c.nodes {
			before := n.Status(t).RedisHits
			expectChangesOn(t, links, n)
			reading = reading && n.Status(t).RedisHits > before
		}
		return reading
	})
	expectChangesOn(t, links, c.newNode(t))
}

// checkOldRedisMisleadsNoNewNode leaves no process alive that saw the changes being made.
func checkOldRedisMisleadsNoNewNode(t *testing.T, c *cluster) {
	links := changeWhileRedisIsAway(t, c.start(t))
	for _, n := range c.nodes {
		n.kill(t)
	}
	c.redis.Restart()
	c.awaitInRedis(t, links)
	for _, n := range c.start(t).nodes {
		expectChangesOn(t, links, n)
	}
	c.awaitRedisInUse(t)
}
