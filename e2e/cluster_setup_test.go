package e2e_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

const (
	clusterSize = 3
	clusterURL  = "https://sho.rt"
)

// cluster is three nodes on one database.
type cluster struct {
	db    string
	sql   *testserver.SQL         // nil if the database is not one server of ours
	redis *testserver.RedisServer // nil without a single Redis
	flags []string
	nodes []*node
}

// onEachEngine starts one server of each engine for test.
func onEachEngine(t *testing.T, test func(*testing.T, *testserver.SQL)) {
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, testserver.Postgres(t))
	})
	t.Run("mysql", func(t *testing.T) {
		t.Parallel()
		test(t, testserver.MySQL(t))
	})
}

// withAndWithoutRedis gives test two clusters in turn, which have not been started.
func withAndWithoutRedis(t *testing.T, server *testserver.SQL, test func(*testing.T, *cluster)) {
	t.Run("without redis", func(t *testing.T) { test(t, newCluster(t, server)) })
	t.Run("with redis", func(t *testing.T) { test(t, newCluster(t, server).withRedis(t)) })
}

func newCluster(t *testing.T, server *testserver.SQL) *cluster {
	return &cluster{db: server.NewDatabase(t), sql: server}
}

func (c *cluster) withRedis(t *testing.T) *cluster {
	c.redis = testserver.Redis(t)
	return c.with("--redis", c.redis.URL)
}

func (c *cluster) with(flags ...string) *cluster {
	c.flags = append(c.flags, flags...)
	return c
}

// start starts all nodes at the same moment, and returns once their filters have loaded.
func (c *cluster) start(t *testing.T) *cluster {
	t.Helper()
	c.nodes = make([]*node, clusterSize)
	var starts sync.WaitGroup
	for i := range c.nodes {
		starts.Go(func() { c.nodes[i] = c.newNode(t) })
	}
	if starts.Wait(); slices.Contains(c.nodes, nil) {
		t.FailNow() // a start that fails has said why, but has ended only its own goroutine
	}
	return c
}

// newNode starts a node that is not among c.nodes. Whatever the test then does to it, it must
// never log a password.
func (c *cluster) newNode(t *testing.T) *node {
	t.Helper()
	n := startNode(t, c.db, slices.Concat([]string{"--public-url", clusterURL, "--log-level", "debug"}, c.flags)...)
	t.Cleanup(func() { c.expectNoPassword(t, n.log.String()) })
	n.AwaitFilter(t)
	return n
}

// node counts round the cluster, so that i and i+1 are always different nodes.
func (c *cluster) node(i int) *node { return c.nodes[i%len(c.nodes)] }

var passwordInURL = regexp.MustCompile(`://[^:@]*:([^@]+)@`)

func (c *cluster) expectNoPassword(t *testing.T, output string) {
	t.Helper()
	for _, match := range passwordInURL.FindAllStringSubmatch(c.db+" "+strings.Join(c.flags, " "), -1) {
		password, _ := url.PathUnescape(match[1])
		// A test server's password ends in a random word, which no quoting changes.
		if word := password[strings.LastIndex(password, " ")+1:]; len(word) >= 10 && strings.Contains(output, word) {
			t.Errorf("the password %q is in:\n%s", password, output)
		}
	}
}

// createPages creates n links to pages under name.
func createPages(t *testing.T, on *node, name string, n int) []api.Link {
	t.Helper()
	return on.CreateMany(t, n, func(i int) pithtest.JSON { return pithtest.JSON{"url": pageURL(name, i)} })
}

func pageURL(name string, i int) string { return fmt.Sprintf("https://example.com/%s/%d", name, i) }

func expectLinksOn(t *testing.T, links []api.Link, nodes ...*node) {
	t.Helper()
	pithtest.Parallel(t, len(links)*len(nodes), func(i int) error {
		l := links[i/len(nodes)]
		return nodes[i%len(nodes)].TryExpect(l.Key, http.StatusFound, l.URL)
	})
}

// promptTime repeats try until it succeeds or a second has passed, and returns how long that was.
// Each turn includes a read of the database through n, and counts for 50 ms at most: time for which
// the machine did not run the node or its database is left out, and time that the node let pass is not.
func promptTime(t *testing.T, n *node, try func() bool) (spent time.Duration) {
	t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for began := time.Now(); spent <= time.Second && !try(); began = time.Now() {
		n.Status(t)
		<-tick.C
		spent += min(time.Since(began), 50*time.Millisecond)
	}
	return spent
}
