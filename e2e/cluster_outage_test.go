package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

const (
	outageDomain  = "go.example"
	outageBrowser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
)

func (c *cluster) holdingAll(redisURL string) *cluster {
	return c.with("--redis", redisURL, "--redis-holds", "all")
}

// nodeSpoolingTo starts a node whether or not the database is up.
func (c *cluster) nodeSpoolingTo(t *testing.T, dir string) *node {
	n := startNode(t, c.db, append([]string{"--public-url", clusterURL, "--spool-dir", dir}, c.flags...)...)
	t.Cleanup(func() { c.expectNoPassword(t, n.log.String()) })
	return n
}

func (n *node) awaitFill(t *testing.T) {
	t.Helper()
	pithtest.Eventually(t, "Redis holds every key", func() bool { return *n.Status(t).RedisFill == 100 })
}

func (n *node) awaitReady(t *testing.T) {
	t.Helper()
	pithtest.Eventually(t, "the node is whole", func() bool { return n.TryExpect("-/ready", http.StatusOK, "") == nil })
}

// furnishForOutage makes one link for each thing that a redirect depends on, before Redis is in use.
func furnishForOutage(t *testing.T, db string) (plain []api.Link) {
	n := startNode(t, db, "--public-url", clusterURL)
	defer n.stop(t)
	pithtest.Call[pithtest.JSON](t, n.Client, http.MethodPost, api.Prefix+"/domains", pithtest.JSON{"name": outageDomain, "root_url": pageURL("root", 0)})
	for _, name := range []string{"mallory", "eve"} {
		pithtest.Call[pithtest.JSON](t, n.Client, http.MethodPost, api.Prefix+"/users", pithtest.JSON{"name": name})
	}
	rule := pithtest.JSON{"url": pageURL("rule", 0), "when": []pithtest.JSON{{"type": "language", "values": []string{"de"}}}}
	for key, fields := range map[string]pithtest.JSON{
		"menu": {}, "counted": {}, "SummerSale": {}, "docs/own": {}, "scam": {"owner": "eve"}, "edited": {}, "purged": {},
		"docs": {"forward_path": true}, "ruled": {"rules": []pithtest.JSON{rule}}, "owned": {"owner": "mallory"},
		"limited": {"max_clicks": 5}, "tracked": {"track_conversions": true},
	} {
		fields["key"], fields["url"] = key, pageURL(key, 0)
		n.Create(t, fields)
	}
	n.Create(t, pithtest.JSON{"key": "menu", "domain": outageDomain, "url": pageURL("other", 0)})
	n.Create(t, pithtest.JSON{"key": "blocked", "url": "https://bad.example/x"})
	return createPages(t, n, "plain", pithtest.Size(100, 5000))
}

// changeForOutage works through commands that know nothing of Redis.
func changeForOutage(t *testing.T, db string) {
	c := local(db)
	c.run(t, "edit", "scam", "--disabled")
	c.run(t, "edit", "edited", "--url", pageURL("edited", 1))
	c.run(t, "host", "block", "bad.example")
	c.run(t, "user", "disable", "mallory")
	c.run(t, "delete", "--purge", "purged")
	c.run(t, "shorten", pageURL("new", 0), "--key", "new")
}

func expectServiceInOutage(t *testing.T, n *node) {
	t.Helper()
	for path, want := range map[string]string{
		"menu": pageURL("menu", 0), "summersale": pageURL("SummerSale", 0), "docs/own": pageURL("docs/own", 0), "docs/a/b": pageURL("docs", 0) + "/a/b",
		"ruled": pageURL("ruled", 0), "edited": pageURL("edited", 1), "new": pageURL("new", 0),
	} {
		n.ExpectRedirect(t, path, want)
	}
	n.As("Accept-Language", "de").ExpectRedirect(t, "ruled", pageURL("rule", 0))
	n.As("Host", outageDomain).ExpectRedirect(t, "menu", pageURL("other", 0))
	n.As("Host", outageDomain).ExpectRedirect(t, "", pageURL("root", 0))
	for _, key := range []string{"scam", "blocked", "owned"} {
		n.ExpectStatus(t, key, http.StatusGone)
	}
	for _, path := range []string{"unknown", "purged", "menu/x", "-/ready"} {
		n.ExpectStatus(t, path, http.StatusServiceUnavailable)
	}
	n.ExpectStatus(t, "-/health", http.StatusOK)
}

func TestClusterKeepsItsPromisesWhileRedisHoldsEveryKey(t *testing.T) {
	t.Parallel()
	onOneEngine(t, onPostgres, func(t *testing.T, server *testserver.SQL) {
		newCluster(t, server).holdingAll(testserver.Redis(t).URL).with("--filter-mib", "0").start(t).check(t)
	})
}

func TestANodeStartsAndRedirectsWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	onOneEngine(t, onPostgres, func(t *testing.T, server *testserver.SQL) {
		t.Run("single", func(t *testing.T) { checkOutage(t, newCluster(t, server).holdingAll(testserver.Redis(t).URL)) })
		t.Run("cluster", func(t *testing.T) { checkOutage(t, newCluster(t, server).holdingAll(testserver.RedisCluster(t).URL)) })
	})
}

func checkOutage(t *testing.T, c *cluster) {
	const visitorAddress = "127.83.61.47"
	plain, dir := furnishForOutage(t, c.db), t.TempDir()
	running, last := c.nodeSpoolingTo(t, dir), c.nodeSpoolingTo(t, dir)
	running.awaitFill(t)
	contains(t, remote(running).try(t, "status").stdout, "Redis holds every key.")
	changeForOutage(t, c.db)
	running.Sync(t)
	last.stop(t) // which waits for Redis to catch up
	c.sql.Kill()

	fresh := c.nodeSpoolingTo(t, t.TempDir())
	pithtest.Eventually(t, "the running node has noticed", func() bool { return running.Visit(t, "-/ready").Status != http.StatusOK })
	for _, n := range []*node{running, fresh} {
		expectServiceInOutage(t, n)
		expectLinksOn(t, plain, n)
	}
	person := fresh.As("User-Agent", outageBrowser)
	person.ExpectStatus(t, "limited", http.StatusServiceUnavailable)
	_, clickID, _ := strings.Cut(person.Visit(t, "tracked").Location(), "pith_id=")
	same(t, "the API's answer", fresh.Do(t, http.MethodGet, pithtest.LinkPath("menu"), nil).Problem().Status, http.StatusServiceUnavailable)
	remote(fresh).awaitStatus(t, 4, "FAILING database .* the server is running")

	visit := func(n *node, times int) {
		visitor := n.From(visitorAddress)
		defer visitor.Close()
		for range times {
			visitor.As("User-Agent", outageBrowser+" "+visitorAddress).ExpectRedirect(t, "counted", pageURL("counted", 0))
		}
	}
	// One node is killed and one stopped while their clicks wait. Another process stores those of the second.
	killedDir := t.TempDir()
	killed := c.nodeSpoolingTo(t, killedDir)
	visit(killed, 1)
	spooled := func(text string) bool {
		paths, _ := filepath.Glob(filepath.Join(killedDir, "*", "*", "*")) // the pattern is valid
		return slices.ContainsFunc(paths, func(path string) bool {
			data, _ := os.ReadFile(path) // the node may have deleted it
			return strings.Contains(string(data), text)
		})
	}
	pithtest.Eventually(t, "the click is on the disk", func() bool { return spooled("counted") })
	same(t, "the visitor's address on the disk", spooled(visitorAddress), false)
	killed.kill(t)
	visit(killed.start(t), 2)
	visit(last.start(t), 4)
	last.stop(t)
	visit(running, 8)

	c.sql.Restart()
	for _, n := range []*node{running, fresh, killed} {
		n.awaitReady(t)
	}
	pithtest.Eventually(t, "the clicks are counted", func() bool { return fresh.Get(t, "counted").Clicks >= 15 })
	for _, n := range []*node{running, fresh, killed} {
		n.AwaitClicks(t)
	}
	same(t, "clicks", fresh.Get(t, "counted").Clicks, 15)
	same(t, "a click left on the disk", spooled("counted"), false)
	fresh.ExpectStatus(t, "unknown", http.StatusNotFound)
	expectLinksOn(t, createPages(t, fresh, "after", 3), running, killed)
	pithtest.Call[pithtest.JSON](t, fresh.Client, http.MethodPost, api.Prefix+"/conversions", pithtest.JSON{"click_id": clickID, "event": "sale"})
}

func TestANodeWithoutTheDatabaseRefusesARedisThatMayBeOld(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t)
	c := newCluster(t, testserver.Postgres(t)).holdingAll(redis.URL)
	n := c.nodeSpoolingTo(t, t.TempDir())
	for _, key := range []string{"scam", "purged"} {
		n.Create(t, pithtest.JSON{"key": key, "url": pageURL(key, 0)})
	}
	held := func(text string) bool {
		for name := range strings.SplitSeq(redis.Do(t, "KEYS", "*}"), "\n") {
			if strings.Contains(redis.Do(t, "HVALS", name), text) {
				return true
			}
		}
		return false
	}
	n.awaitFill(t)
	pithtest.Eventually(t, "Redis has the links", func() bool { return held(pageURL("purged", 0)) })
	redis.Do(t, "SAVE")
	n.Patch(t, "scam", pithtest.JSON{"disabled": true})
	remote(n).run(t, "delete", "--purge", "purged")
	n.stop(t)
	same(t, "a purged destination in Redis", held(pageURL("purged", 0)), false)

	c.sql.Kill()
	redis.Kill()
	redis.Restart()
	fresh := c.nodeSpoolingTo(t, t.TempDir())
	fresh.ExpectStatus(t, "scam", http.StatusServiceUnavailable)
	fresh.ExpectStatus(t, "-/health", http.StatusServiceUnavailable)
	contains(t, fresh.log.String(), "may be out of date")

	c.sql.Restart()
	fresh.awaitReady(t)
	fresh.ExpectStatus(t, "scam", http.StatusGone)
	pithtest.Eventually(t, "the purge is repeated", func() bool { return !held(pageURL("purged", 0)) })
	fresh.awaitFill(t)
	redis.Flush(t)
	pithtest.Eventually(t, "the loss is logged", func() bool { return strings.Contains(fresh.log.String(), "Redis has lost keys") })
}

func TestANodeStartsWhileTheDatabaseStallsAndRedisHasFailedOver(t *testing.T) {
	t.Parallel()
	onOneEngine(t, onMySQL, func(t *testing.T, server *testserver.SQL) {
		redis := testserver.RedisCluster(t)
		c := newCluster(t, server).holdingAll(redis.URL)
		links := furnishForOutage(t, c.db)
		changeForOutage(t, c.db)
		running := c.nodeSpoolingTo(t, t.TempDir())
		running.awaitFill(t)
		pithtest.Eventually(t, "the replica has the master's data", func() bool {
			offset := func(r *testserver.RedisServer) string {
				_, rest, _ := strings.Cut(r.Do(t, "INFO", "replication"), "master_repl_offset:")
				return strings.Fields(rest)[0]
			}
			return offset(redis.Nodes[0]) == offset(redis.Nodes[3])
		})
		server.Stall()
		defer server.Resume()
		redis.Nodes[0].Kill()
		redis.AwaitHealthy(t)

		fresh := c.nodeSpoolingTo(t, t.TempDir())
		pithtest.Eventually(t, "the running node has vouched for the new master", func() bool {
			return !slices.ContainsFunc(links, func(l api.Link) bool { return fresh.TryExpect(l.Key, http.StatusFound, l.URL) != nil })
		})
		pithtest.Eventually(t, "the running node has noticed", func() bool { return running.TryExpect("docs/x", http.StatusFound, pageURL("docs", 0)+"/x") == nil })
		expectServiceInOutage(t, fresh)
	})
}

func TestANodeThatWaitsForTheDatabaseRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	c := newCluster(t, testserver.Postgres(t)).holdingAll(testserver.Redis(t).URL)
	n := c.nodeSpoolingTo(t, t.TempDir())
	n.awaitFill(t)
	n.stop(t)
	_, err := c.sql.Open(t, c.db).Exec("UPDATE schema_versions SET version = version + 1000")
	succeed(t, err)
	c.sql.Kill()
	n.start(t)
	c.sql.Restart()
	pithtest.Eventually(t, "the node has ended", func() bool { return !n.running() })
	same(t, "exit status", n.process.ProcessState.ExitCode(), 1)
	contains(t, n.log.String(), "format 1002")
}
