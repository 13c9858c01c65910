package sqlstore_test

import (
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/account/once"
	"pith/internal/store/sqlstore"
)

func testSubmissions(t *testing.T, db *database) {
	ctx, raced := t.Context(), once.ID{1}
	var winners atomic.Int32
	s := together(t, db, 9, func(s *sqlstore.Store, i int) {
		if r, err := s.ClaimSubmission(ctx, raced, int64(i+1), "ann", 3); check(t, err) && r.Holder == int64(i+1) {
			winners.Add(1)
		}
	})
	same(t, "winners", winners.Load(), 1)
	record := func(id once.ID) once.Record { return must(s.Submission(ctx, id))(t) }
	same(t, "repeated", record(raced).Repeated, true)
	check(t, s.FinishSubmission(ctx, raced, []byte("answer"), time.Hour))
	same(t, "the answer", string(must(s.ClaimSubmission(ctx, raced, 10, "ann", 3))(t).Answer), "answer")

	db.Clock.Add((once.AnswerLife + time.Second).Microseconds())
	same(t, "an old answer's size", len(record(raced).Answer), 0)
	check(t, s.DeleteExpired(ctx))
	db.Clock.Add(-once.AnswerLife.Microseconds())
	same(t, "done, and erased, after tidying", []bool{record(raced).Done, len(record(raced).Answer) == 0}, []bool{true, true})
	db.Clock.Add(time.Hour.Microseconds())
	same(t, "the holder after expiry", must(s.ClaimSubmission(ctx, raced, 11, "ann", 3))(t).Holder, 11)

	for i := range byte(5) {
		db.Clock.Add(1)
		must(s.ClaimSubmission(ctx, once.ID{2, i}, 1, "bob", 3))(t)
	}
	check(t, s.DropSubmission(ctx, once.ID{2, 3}))
	for i, want := range []int64{0, 0, 1, 0, 1} {
		same(t, "the holder among a sender's newest three", record(once.ID{2, byte(i)}).Holder, want)
	}
	same(t, "another sender's holder", record(raced).Holder, 11)
}
