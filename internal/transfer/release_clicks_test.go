package transfer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/analytics/fold"
	"pith/internal/link"
	"pith/internal/store/spool"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/visitor/campaign"
)

// queueClicks passes n clicks of a link through a node's queue, a minute apart, each as edit leaves it.
func queueClicks(t *testing.T, store *sqlstore.Store, to click.Journal, key string, from time.Time, n int, edit func(int, *click.Click)) {
	target, queue := Must(store.Target(t.Context(), key)), click.NewQueue(to, 1000)
	for i := range n {
		c := click.Click{
			Link: target.LinkID, At: from.Add(time.Duration(i) * time.Minute), Visitor: uint64(i/2 + 1), Key: key, Destination: target.URL, ToLinkURL: true,
			UserAgent: []string{pithtest.LinuxFirefox, pithtest.IPhoneSafari, pithtest.SlackPreview}[i%3], Referrer: "https://news.example/item", Language: "de",
			Country: "AT", City: "Graz", UTM: campaign.Find("utm_source=print&utm_medium=m&utm_campaign=c&utm_term=t&utm_content=n"),
		}
		if edit != nil {
			edit(i, &c)
		}
		queue.Add(c)
	}
	Same(t, "flushing", queue.Flush(t.Context()), nil)
}

// ageClicks leaves a day in each state. The store's thresholds are lowered, so that a few clicks are stored as many would be.
func (k *keeper) ageClicks(t *testing.T) {
	ctx, store := t.Context(), OpenStore(t, k.db, k.clock)
	store.RollupLimits.Fine, store.RunningLimits.Unsaved, store.RunningLimits.Busy = 20, 1, 2
	march := func(day int) time.Time { return time.Date(2029, 3, day, 11, 50, 0, 0, time.UTC) }
	queueClicks(t, store, store, "spring", march(1), 40, func(i int, c *click.Click) {
		c.Flags = []click.Flags{0, click.Scanned, 0, click.Fallback, click.Waiting, 0, click.Ended}[i%7]
	})
	queueClicks(t, store, store, "spring", march(10), 12, nil)
	queueClicks(t, store, store, "unswept", k.clock.Now().Add(-Day), 2, nil)
	// A dictionary has its values in pieces of 256.
	queueClicks(t, store, store, "bulk1", march(20), 260, func(i int, c *click.Click) {
		*c = click.Click{Link: c.Link, At: c.At, Visitor: c.Visitor, Key: c.Key, Destination: c.Destination, UserAgent: pithtest.LinuxFirefox, Referrer: fmt.Sprintf("https://r%d.example/", i)}
	})
	Same(t, "folding", fold.All(ctx, store), nil)
	k.clock.Advance(2 * time.Minute)
	Same(t, "the retention", store.DeleteVisits(ctx, march(10).Add(5*time.Minute)), nil)
	k.clock.Advance(2 * time.Minute)
	Same(t, "compacting", store.CompactVisits(ctx), nil)
}

// leaveClicksWaiting leaves clicks in the journal, and in the spool of a node that could not reach the database.
func (k *keeper) leaveClicksWaiting(t *testing.T, store *sqlstore.Store) {
	lately := k.clock.Now().Add(-10 * time.Minute)
	queueClicks(t, store, store, "spring", lately, 3, nil)
	queueClicks(t, store, store, "split", lately, 2, func(_ int, c *click.Click) {
		c.Destination, c.ToLinkURL, c.Variant, c.Flags = SomeURL+"b", false, "b", click.Scanned
	})
	queueClicks(t, store, store, link.Address(SecondDomain, "menu"), lately, 1, func(_ int, c *click.Click) { c.Domain, c.Key = SecondDomain, "menu" })
	miss := click.NewBatch(click.BatchID{Writer: 3, Seq: 1}, []*click.Click{click.Missed(SecondDomain, "typo", lately, 4)})
	Same(t, "journalling", store.AppendClicks(t.Context(), []click.Batch{miss}), nil)

	dir := t.TempDir()
	disk := Must(spool.Open(dir, 1<<20))
	queueClicks(t, store, disk, "spooled", lately, 4, func(_ int, c *click.Click) { c.UTM = campaign.Find("utm_source=outage") })
	Same(t, "closing the spool", disk.Close(), nil)
	slot := filepath.Join(dir, "0")
	Same(t, "removing its lock", os.Remove(filepath.Join(slot, "lock")), nil)
	Same(t, "keeping the spool", os.CopyFS(k.engine.File(k.engine.Name+"-spool"), os.DirFS(slot)), nil)
}
