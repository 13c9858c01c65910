package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

const once = "Idempotency-Key"

func TestRepeatedRequestGetsTheFirstAnswer(t *testing.T) {
	t.Parallel()
	in := Start(t)
	other := in.Another(t, "--public-url", in.Base)
	for i, fields := range []Object{{}, {"key": "menu"}, {"strategy": "counter"}, {"strategy": "hash"}, {"reuse": true}} {
		fields, key := With(Numbered(i), fields), fmt.Sprint("request-", i)
		first := in.Post(t, http.StatusCreated, fields, once, key)
		in.Clock.Advance(23 * time.Hour)
		for _, node := range []*Instance{in, other} {
			Same(t, fmt.Sprint("repeating ", fields), node.Post(t, http.StatusCreated, fields, once, key), first)
		}
		Same(t, "links", len(in.Everything(t)), i+1)
	}
}

func TestRepeatMayDifferInSpacingAndOrder(t *testing.T) {
	t.Parallel()
	in := Start(t)
	first := in.Do(t, http.MethodPost, LinksPath, `{"url":"https://example.com/","title":"A"}`, once, "k")
	again := in.Do(t, http.MethodPost, LinksPath, `{ "title": "A", "url": "https:\/\/example.com\/" }`, once, "k")
	Same(t, "answer", again.String(), first.String())
}

func TestIdempotencyKeyCannotStandForAnotherRequest(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Numbered(0), once, "k")
	in.Refuse(t, http.StatusUnprocessableEntity, once, Numbered(1), once, "k")
	in.Refuse(t, http.StatusUnprocessableEntity, once, With(Numbered(0), Object{"title": "Other"}), once, "k")
	ExpectProblem(t, in.Do(t, http.MethodPost, BatchPath, Object{"links": []Object{Numbered(0), Numbered(1)}}, once, "k"), 422, once)
	Same(t, "links", len(in.Everything(t)), 1)

	in.Post(t, http.StatusCreated, Numbered(0), once, "K")
	Same(t, "links", len(in.Everything(t)), 2)
}

func TestInvalidRequestDoesNotUseUpItsIdempotencyKey(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Refuse(t, http.StatusUnprocessableEntity, "url", Object{"url": "not a url"}, once, "k")
	in.Post(t, http.StatusCreated, Numbered(0), once, "k")
}

func TestRepeatDoesNotUndoAnEditOrADeletion(t *testing.T) {
	t.Parallel()
	in := Start(t)
	fields := Object{"url": SomeURL, "key": "menu"}
	in.Create(t, fields, once, "k")
	edited := in.Patch(t, "menu", Numbered(1))
	Same(t, "link", in.Create(t, fields, once, "k"), edited)
	in.Delete(t, "menu")
	in.Refuse(t, http.StatusConflict, once, fields, once, "k")
	in.ExpectStatus(t, "menu", http.StatusGone)
}

func TestRepeatedBatchCreatesOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "taken"})
	batch := []Object{Numbered(0), Numbered(0), {"url": "not a url"}, {"url": NumberedURL(3), "key": "menu"}, {"url": NumberedURL(4), "key": "taken"}}
	first := in.Batch(t, batch, once, "k")
	Same(t, "results", in.Batch(t, batch, once, "k"), first)
	Same(t, "links", len(in.Everything(t)), 4)

	in.Delete(t, "taken")
	Same(t, "the other results", in.Batch(t, batch, once, "k")[:4], first[:4])
	in.ExpectRedirect(t, "taken", NumberedURL(4))
}

func TestConcurrentRepeatsMakeEachLinkOnce(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nodes := []*Instance{in, in.Another(t)}
	answers := make([]string, pithtest.Clients)
	pithtest.Parallel(t, len(answers), func(i int) error {
		l, err := nodes[i%2].TryCreate(Numbered(0), once, "one")
		if err != nil {
			return err
		}
		results, err := nodes[i%2].TryBatch([]Object{Numbered(1), {"url": SomeURL, "key": "menu"}, Numbered(1)}, once, "batch")
		answers[i] = l.Key
		for _, r := range results {
			if r.Error != nil {
				return r.Error
			}
			answers[i] += " " + r.Link.ID
		}
		return err
	})
	Same(t, "different answers", Distinct(answers), 1)
	Same(t, "links", len(in.Everything(t)), 4)
}

func TestOfConcurrentDifferentRequestsOneGetsTheIdempotencyKey(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nodes := []*Instance{in, in.Another(t)}
	pithtest.Parallel(t, pithtest.Clients, func(i int) error {
		r, err := nodes[i%2].TryDo(http.MethodPost, LinksPath, Numbered(i), once, "k")
		if err == nil && r.Status != http.StatusCreated && r.Problem().Field != once {
			err = fmt.Errorf("got %v", r)
		}
		return err
	})
	Same(t, "links", len(in.Everything(t)), 1)
}

func TestAnEditedLinkLetsNoOtherPasswordPassForTheRestOfItsBatch(t *testing.T) {
	t.Parallel()
	in := Start(t)
	send := func(password string) []Object {
		links := []Object{{"url": SomeURL, "key": "edited", "password": password}, {"url": SomeURL, "key": "kept", "password": password}}
		return Decode[struct{ Results []Object }](t, in.Do(t, http.MethodPost, BatchPath, Object{"links": links}, "Idempotency-Key", "once").Body).Results
	}
	send("the first")
	in.Patch(t, "edited", Object{"title": "Edited"})
	Same(t, "the error with the same password", send("the first")[1]["error"], nil)
	Same(t, "the link with another password", send("another")[1]["link"], nil)
}
