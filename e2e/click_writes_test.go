package e2e_test

import (
	"database/sql"
	"strings"
	"sync"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
)

// A blocked write of clicks gives up after many seconds, and logs that. A redirect that waited for the
// write would therefore be answered only once the failure is on its way to the log.
func TestRedirectsDoNotWaitForABlockedWriteOfClicks(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	l := n.Create(t, numbered(0))
	db, err := sql.Open("sqlite3", "file:"+n.db+"?_pragma=busy_timeout(60000)")
	succeed(t, err)
	defer db.Close()
	release := sync.OnceFunc(holdLock(t, db, "BEGIN IMMEDIATE", "ROLLBACK"))
	defer release()

	// The server begins to write a click within a second, so the later visits meet that write.
	n.ExpectRedirect(t, l.Key, l.URL)
	visits, began := int64(1), time.Now()
	pithtest.Eventually(t, "visits have gone on for a second", func() bool {
		last := time.Since(began) > time.Second
		n.ExpectRedirect(t, l.Key, l.URL)
		visits++
		return last
	})
	same(t, "clicks stored while the database is locked", n.Status(t).Clicks.Stored, 0)

	release()
	n.AwaitClicks(t)
	same(t, "clicks", n.Get(t, l.Key).Clicks, visits)
	n.stop(t)
	same(t, "a write of clicks gave up before the visits were answered", strings.Contains(n.log.String(), "storing clicks"), false)
}

func TestAKillLosesNoClickOlderThanASecond(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	l := n.Create(t, numbered(0))
	var visits int64
	timeToStore := func() time.Duration {
		n.ExpectRedirect(t, l.Key, l.URL)
		visits++
		stored := func() bool { return n.Status(t).Clicks.Stored == visits }
		spent := promptTime(t, n, stored)
		pithtest.Eventually(t, "the click is stored", stored)
		return spent
	}

	// Every click after the first comes just after a write, and so has the longest wait for the next.
	// One prompt write is enough, since a busy disk may delay the others.
	timeToStore()
	for tries := 1; timeToStore() > time.Second; tries++ {
		if tries == 5 {
			t.Fatalf("%d clicks in a row each waited over a second to be stored", tries)
		}
	}
	n.kill(t)
	n.start(t).AwaitClicks(t)
	same(t, "clicks after a kill", n.Get(t, l.Key).Clicks, visits)
}
