package sqlstore_test

import (
	"fmt"
	"testing"

	"pith/internal/link"
	"pith/internal/testkit/pithtest"
)

func TestConcurrentCreationsShareACommit(t *testing.T) {
	db := &database{address: sqliteAddress(t)}
	s, first := db.open(t), db.draft("first")
	insert(t, s, first)

	// An edit holds the only writer, until all but the creation that is first in line are queued.
	const callers = 20
	done := make(chan error)
	must(s.Modify(t.Context(), []link.ID{first.Link.ID}, link.Edit{}, func(*link.Link) link.Verdict {
		for i := range callers {
			go func() {
				_, err := s.Insert(t.Context(), []*link.Draft{db.draft(fmt.Sprint(i))})
				done <- err
			}()
			if i == 0 {
				pithtest.Eventually(t, "the first waits for the writer", s.AwaitsWriter)
			}
		}
		pithtest.Eventually(t, "the rest are queued", func() bool { return s.QueuedInserts() == callers-1 })
		return link.Keep
	}))(t)
	for range callers {
		check(t, <-done)
	}
	same(t, "commits", must(s.FeedHeads(t.Context()))(t).Cursors[0], 3)
	same(t, "links", must(s.Count(t.Context(), link.Filter{}, epoch))(t), 1+callers)
}
