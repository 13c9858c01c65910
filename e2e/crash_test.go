package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// endUnderLoad has every client repeat work, and signals the server once work has succeeded often
// enough. It returns the exit status and the number of successes.
func (n *node) endUnderLoad(t *testing.T, signal os.Signal, enough int64, work func(i int) error) (status int, successes int64) {
	t.Helper()
	var clients sync.WaitGroup
	var next, done atomic.Int64
	var ending atomic.Bool
	defer clients.Wait()
	defer n.process.Process.Kill() //nolint:errcheck // it is for a test that has failed already
	for range pithtest.Clients {
		clients.Go(func() {
			err := work(int(next.Add(1)))
			for ; err == nil; err = work(int(next.Add(1))) {
				done.Add(1)
			}
			if !ending.Load() {
				t.Error(err)
			}
		})
	}
	pithtest.Eventually(t, "the clients are under way", func() bool { return done.Load() >= enough || t.Failed() })
	ending.Store(true)
	status = n.end(t, signal)
	clients.Wait()
	return status, done.Load()
}

func TestKillLosesNoAcknowledgedLinkAndRepeatsNoCounterID(t *testing.T) {
	t.Parallel()
	// With salt, an ID issued twice gives two keys, so the unique index cannot hide it.
	const salt = 6
	n := startNode(t, newSQLite(t), "--counter-order", "plain", "--counter-salt", "1,2,3,4,5,6")
	var mu sync.Mutex
	var acknowledged []api.Link
	for round := range 3 {
		n.endUnderLoad(t, os.Kill, 600, func(i int) error {
			strategy := []string{"counter", "random", "hash"}[i%3]
			l, err := n.TryCreate(pithtest.JSON{"url": fmt.Sprint(numberedURL(round), "/", i), "strategy": strategy, "tags": []string{strategy, "all"}})
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				acknowledged = append(acknowledged, l)
			}
			return err
		})
		n.start(t)
	}
	t.Logf("%d links were acknowledged", len(acknowledged))

	// Links whose answer was cut off may exist too, but then whole.
	stored, byID := n.List(t, "limit=1000"), map[string]api.Link{}
	same(t, "links with their tags", len(n.List(t, "limit=1000&tag=all")), len(stored))
	pithtest.Parallel(t, len(stored), func(i int) error { return n.TryExpect(stored[i].Key, http.StatusFound, stored[i].URL) })
	issued := map[string]string{}
	for _, l := range stored {
		if byID[l.ID] = l; l.Tags[0] != "counter" {
			continue
		}
		if other, twice := issued[l.Key[salt:]]; twice {
			t.Fatalf("%s and %s have the same counter ID", other, l.Key)
		}
		issued[l.Key[salt:]] = l.Key
	}
	for _, l := range acknowledged {
		same(t, "an acknowledged link", []string{byID[l.ID].Key, byID[l.ID].URL}, []string{l.Key, l.URL})
	}
}

func TestDeletedGeneratedKeyIsNeverReassigned(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t), "--key-alphabet", "01", "--key-length", "2", "--key-max-length", "2")
	links := n.CreateMany(t, 4, func(i int) pithtest.JSON { return pithtest.JSON{"url": numberedURL(i), "strategy": "counter"} })
	hashed := n.Create(t, pithtest.JSON{"url": numberedURL(9), "strategy": "hash"})
	n.Delete(t, links[0].Key)
	n.Delete(t, hashed.Key)
	local(n.db).run(t, "delete", "--purge", "--where-key", links[1].Key)
	n.kill(t)
	n.start(t)

	for _, c := range []cli{local(n.db), remote(n)} {
		c.fails(t, 1, "spent", "shorten", numberedURL(5))
		c.fails(t, 1, "spent", "shorten", numberedURL(5), "--strategy", "counter")
		c.run(t, "shorten", hashed.URL, "--strategy", "hash")
		for _, key := range []string{links[0].Key, links[1].Key, hashed.Key} {
			c.fails(t, 1, "deleted", "shorten", numberedURL(5), "--key", key)
			n.ExpectStatus(t, key, http.StatusGone)
		}
	}
}

func TestCleanStopLosesNoClick(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			n := startNode(t, newSQLite(t))
			l := n.Create(t, numbered(0))
			status, redirected := n.endUnderLoad(t, signal, 2000, func(int) error { return n.TryExpect(l.Key, http.StatusFound, l.URL) })
			same(t, "exit status", status, 0)
			// The last answer to each client may have been counted and then not have arrived.
			if clicks := decode[api.Stats](t, local(n.db).run(t, "stats", l.Key, "--json")).Clicks; clicks < redirected || clicks > redirected+pithtest.Clients {
				t.Errorf("%d clicks for %d redirects", clicks, redirected)
			}
		})
	}
}

func TestLinksAndClicksSurviveARestartAndAKill(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	l := n.Create(t, numbered(0))
	visit := func() {
		pithtest.Parallel(t, 100, func(int) error { return n.TryExpect(l.Key, http.StatusFound, l.URL) })
	}
	visit()
	n.restart(t)
	visit()
	pithtest.Eventually(t, "the clicks are stored", func() bool { return n.Status(t).Clicks.Queued == 0 })
	n.kill(t)
	n.start(t)
	visit()
	n.AwaitClicks(t)
	same(t, "clicks", []int64{n.Get(t, l.Key).Clicks, n.Stats(t, l.Key, "").Clicks}, []int64{300, 300})
}
