package server_test

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/link/bulk"
	"pith/internal/link/services"
	"pith/internal/store/sqlstore"
)

func TestARepeatGetsTheLinkThatWasReusedEvenAfterAnEdit(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]object{"reuse": {"url": someURL, "reuse": true}, "hash": {"url": someURL, "strategy": "hash"}} {
		t.Run(name, func(t *testing.T) {
			in := start(t)
			existing := in.Create(t, request)
			same(t, "link", in.post(t, http.StatusOK, request, "Idempotency-Key", "k").ID, existing.ID)
			in.Patch(t, existing.Key, object{"tags": []string{"edited"}})
			same(t, "link", in.post(t, http.StatusOK, request, "Idempotency-Key", "k").ID, existing.ID)
			in.refuse(t, http.StatusUnprocessableEntity, "Idempotency-Key", numbered(1), "Idempotency-Key", "k")
		})
	}
}

func TestABatchOfOneExpiredHashLinkIsAnsweredWhole(t *testing.T) {
	t.Parallel()
	in := start(t)
	request := object{"url": someURL, "strategy": "hash", "expires_at": in.clock.in(-day)}
	for _, r := range in.Batch(t, slices.Repeat([]object{request}, 200)) {
		if r.Error != nil {
			t.Fatal(r.Error)
		}
	}
}

// editedAfterListing lets a test in between a bulk change's first list and its transaction.
type editedAfterListing struct {
	*sqlstore.Store
	between func()
}

func (s editedAfterListing) List(ctx context.Context, q link.Query) ([]*link.Link, error) {
	defer s.between()
	return s.Store.List(ctx, q)
}

func TestABulkChangeSparesALinkThatHasLeftItsFilter(t *testing.T) {
	t.Parallel()
	in := start(t)
	for _, key := range []string{"left", "retitled", "untouched"} {
		in.Create(t, object{"url": someURL, "key": key, "tags": []string{"sale"}})
	}
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: in.db, Now: in.clock.now})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	links := services.New(services.Options{Index: link.NoIndex{Store: store}, Now: in.clock.now, Store: editedAfterListing{store, sync.OnceFunc(func() {
		in.Patch(t, "left", object{"tags": nil})
		in.Patch(t, "retitled", object{"title": "still on sale"})
	})}})

	result, err := links.Bulk(t.Context(), account.Admin(), bulk.Request{Filter: link.Filter{Tags: []string{"sale"}}, Action: link.PurgeAction})
	same(t, "error", err, nil)
	same(t, "result", result, bulk.Result{Matched: 2, Changed: 2})
	same(t, "links", keysOf(in.everything(t)), []string{"left"})
}
