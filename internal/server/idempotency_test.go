package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
)

const once = "Idempotency-Key"

func TestRepeatedRequestGetsTheFirstAnswer(t *testing.T) {
	t.Parallel()
	in := start(t)
	other := in.another(t, "--public-url", in.Base)
	for i, fields := range []object{{}, {"key": "menu"}, {"strategy": "counter"}, {"strategy": "hash"}, {"reuse": true}} {
		fields, key := with(numbered(i), fields), fmt.Sprint("request-", i)
		first := in.post(t, http.StatusCreated, fields, once, key)
		in.clock.advance(23 * time.Hour)
		for _, node := range []*instance{in, other} {
			same(t, fmt.Sprint("repeating ", fields), node.post(t, http.StatusCreated, fields, once, key), first)
		}
		same(t, "links", len(in.everything(t)), i+1)
	}
}

func TestRepeatMayDifferInSpacingAndOrder(t *testing.T) {
	t.Parallel()
	in := start(t)
	first := in.Do(t, http.MethodPost, linksPath, `{"url":"https://example.com/","title":"A"}`, once, "k")
	again := in.Do(t, http.MethodPost, linksPath, `{ "title": "A", "url": "https:\/\/example.com\/" }`, once, "k")
	same(t, "answer", again.String(), first.String())
}

func TestIdempotencyKeyCannotStandForAnotherRequest(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, numbered(0), once, "k")
	in.refuse(t, http.StatusUnprocessableEntity, once, numbered(1), once, "k")
	in.refuse(t, http.StatusUnprocessableEntity, once, with(numbered(0), object{"title": "Other"}), once, "k")
	expectProblem(t, in.Do(t, http.MethodPost, batchPath, object{"links": []object{numbered(0), numbered(1)}}, once, "k"), 422, once)
	same(t, "links", len(in.everything(t)), 1)

	in.post(t, http.StatusCreated, numbered(0), once, "K")
	same(t, "links", len(in.everything(t)), 2)
}

func TestInvalidRequestDoesNotUseUpItsIdempotencyKey(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.refuse(t, http.StatusUnprocessableEntity, "url", object{"url": "not a url"}, once, "k")
	in.post(t, http.StatusCreated, numbered(0), once, "k")
}

func TestRepeatDoesNotUndoAnEditOrADeletion(t *testing.T) {
	t.Parallel()
	in := start(t)
	fields := object{"url": someURL, "key": "menu"}
	in.Create(t, fields, once, "k")
	edited := in.Patch(t, "menu", numbered(1))
	same(t, "link", in.Create(t, fields, once, "k"), edited)
	in.Delete(t, "menu")
	in.refuse(t, http.StatusConflict, once, fields, once, "k")
	in.ExpectStatus(t, "menu", http.StatusGone)
}

func TestRepeatedBatchCreatesOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"url": someURL, "key": "taken"})
	batch := []object{numbered(0), numbered(0), {"url": "not a url"}, {"url": numberedURL(3), "key": "menu"}, {"url": numberedURL(4), "key": "taken"}}
	first := in.Batch(t, batch, once, "k")
	same(t, "results", in.Batch(t, batch, once, "k"), first)
	same(t, "links", len(in.everything(t)), 4)

	in.Delete(t, "taken")
	same(t, "the other results", in.Batch(t, batch, once, "k")[:4], first[:4])
	in.ExpectRedirect(t, "taken", numberedURL(4))
}

func TestConcurrentRepeatsMakeEachLinkOnce(t *testing.T) {
	t.Parallel()
	in := start(t)
	nodes := []*instance{in, in.another(t)}
	answers := make([]string, pithtest.Clients)
	pithtest.Parallel(t, len(answers), func(i int) error {
		l, err := nodes[i%2].TryCreate(numbered(0), once, "one")
		if err != nil {
			return err
		}
		results, err := nodes[i%2].TryBatch([]object{numbered(1), {"url": someURL, "key": "menu"}, numbered(1)}, once, "batch")
		answers[i] = l.Key
		for _, r := range results {
			if r.Error != nil {
				return r.Error
			}
			answers[i] += " " + r.Link.ID
		}
		return err
	})
	same(t, "different answers", distinct(answers), 1)
	same(t, "links", len(in.everything(t)), 4)
}

func TestOfConcurrentDifferentRequestsOneGetsTheIdempotencyKey(t *testing.T) {
	t.Parallel()
	in := start(t)
	nodes := []*instance{in, in.another(t)}
	pithtest.Parallel(t, pithtest.Clients, func(i int) error {
		r, err := nodes[i%2].TryDo(http.MethodPost, linksPath, numbered(i), once, "k")
		if err == nil && r.Status != http.StatusCreated && r.Problem().Field != once {
			err = fmt.Errorf("got %v", r)
		}
		return err
	})
	same(t, "links", len(in.everything(t)), 1)
}

func TestAnEditedLinkLetsNoOtherPasswordPassForTheRestOfItsBatch(t *testing.T) {
	t.Parallel()
	in := start(t)
	send := func(password string) []object {
		links := []object{{"url": someURL, "key": "edited", "password": password}, {"url": someURL, "key": "kept", "password": password}}
		return decode[struct{ Results []object }](t, in.Do(t, http.MethodPost, batchPath, object{"links": links}, "Idempotency-Key", "once").Body).Results
	}
	send("the first")
	in.Patch(t, "edited", object{"title": "Edited"})
	same(t, "the error with the same password", send("the first")[1]["error"], nil)
	same(t, "the link with another password", send("another")[1]["link"], nil)
}
