package linkstore_test

import (
	"fmt"
	"testing"

	"pith/internal/link"
	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
)

func TestConcurrentCreationsShareACommit(t *testing.T) {
	db := &storetest.Database{Address: storetest.SQLiteAddress(t)}
	s, first := db.Open(t), db.Draft("first")
	storetest.Insert(t, s, first)

	// An edit holds the only writer, until all but the creation that is first in line are queued.
	const callers = 20
	done := make(chan error)
	storetest.Must(s.Modify(t.Context(), []link.ID{first.Link.ID}, link.Edit{}, func(*link.Link) link.Verdict {
		for i := range callers {
			go func() {
				_, err := s.Insert(t.Context(), []*link.Draft{db.Draft(fmt.Sprint(i))})
				done <- err
			}()
			if i == 0 {
				pithtest.Eventually(t, "the first waits for the writer", func() bool { return s.DB.WritePool.Stats().WaitCount > 0 })
			}
		}
		pithtest.Eventually(t, "the rest are queued", func() bool { return s.QueuedInserts() == callers-1 })
		return link.Keep
	}))(t)
	for range callers {
		storetest.Check(t, <-done)
	}
	storetest.Same(t, "commits", storetest.Must(s.FeedHeads(t.Context()))(t).Cursors[0], 3)
	storetest.Same(t, "links", storetest.Must(s.Count(t.Context(), link.Filter{}, storetest.Epoch))(t), 1+callers)
}
