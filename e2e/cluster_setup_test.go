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
	// On a busy machine, a node that opens many database connections at once may miss a visit's deadline.
	visitors := pithtest.Size(4, pithtest.Clients)
	pithtest.Parallel(t, visitors, func(visitor int) (err error) {
		for i := visitor; i < len(links)*len(nodes) && err == nil; i += visitors {
			l := links[i/len(nodes)]
			err = nodes[i%len(nodes)].TryExpect(l.Key, http.StatusFound, l.URL)
		}
		return err
	})
}
