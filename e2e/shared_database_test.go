package e2e_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"pith/internal/testkit/pithtest"
)

func TestLinkMadeByTheCLIResolvesAtOnceThoughJustAskedFor(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"with the filter": nil, "without": {"--filter-mib", "0"}} {
		t.Run(name, func(t *testing.T) {
			n := startNode(t, newSQLite(t), flags...)
			n.AwaitFilter(t)
			for i := range 5 {
				key := fmt.Sprint("menu", i)
				n.ExpectStatus(t, key, http.StatusNotFound)
				local(n.db).run(t, "shorten", numberedURL(i), "--key", key)
				n.ExpectRedirect(t, key, numberedURL(i))
			}
		})
	}
}

// Nothing here asks the server to sync: its own polling must bring the news.
func TestEditAndDeletionByTheCLIReachACachedLink(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	n.Create(t, pithtest.JSON{"url": numberedURL(0), "key": "menu"})
	n.ExpectRedirect(t, "menu", numberedURL(0))

	local(n.db).run(t, "edit", "menu", "--url", numberedURL(1))
	pithtest.Eventually(t, "the edit arrives", func() bool { return n.Visit(t, "menu").Location() == numberedURL(1) })
	local(n.db).run(t, "delete", "menu")
	pithtest.Eventually(t, "the deletion arrives", func() bool { return n.Visit(t, "menu").Status == http.StatusGone })
	local(n.db).run(t, "shorten", numberedURL(2), "--key", "menu")
	n.ExpectRedirect(t, "menu", numberedURL(2))
}

func TestManyProcessesCanOpenANewDatabaseAtOnce(t *testing.T) {
	t.Parallel()
	for range 3 {
		db, outcomes := newSQLite(t), make([]outcome, 12)
		var commands sync.WaitGroup
		t.Cleanup(commands.Wait)
		for i := range outcomes {
			commands.Go(func() { outcomes[i] = local(db).try(t, "shorten", numberedURL(i), "--strategy", "counter") })
		}
		n := startNode(t, db)
		commands.Wait()
		for i, o := range outcomes {
			if o.status != 0 {
				t.Fatal(o)
			}
			n.ExpectRedirect(t, keyOf(lines(o.stdout)[0]), numberedURL(i))
		}
		n.stop(t)
	}
}
