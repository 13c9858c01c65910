package link_test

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
	. "pith/internal/testkit/servertest"
)

func TestARepeatGetsTheLinkThatWasReusedEvenAfterAnEdit(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]Object{"reuse": {"url": SomeURL, "reuse": true}, "hash": {"url": SomeURL, "strategy": "hash"}} {
		t.Run(name, func(t *testing.T) {
			in := Start(t)
			existing := in.Create(t, request)
			Same(t, "link", in.Post(t, http.StatusOK, request, "Idempotency-Key", "k").ID, existing.ID)
			in.Patch(t, existing.Key, Object{"tags": []string{"edited"}})
			Same(t, "link", in.Post(t, http.StatusOK, request, "Idempotency-Key", "k").ID, existing.ID)
			in.Refuse(t, http.StatusUnprocessableEntity, "Idempotency-Key", Numbered(1), "Idempotency-Key", "k")
		})
	}
}

func TestABatchOfOneExpiredHashLinkIsAnsweredWhole(t *testing.T) {
	t.Parallel()
	in := Start(t)
	request := Object{"url": SomeURL, "strategy": "hash", "expires_at": in.Clock.In(-Day)}
	for _, r := range in.Batch(t, slices.Repeat([]Object{request}, 200)) {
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
	in := Start(t)
	for _, key := range []string{"left", "retitled", "untouched"} {
		in.Create(t, Object{"url": SomeURL, "key": key, "tags": []string{"sale"}})
	}
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: in.DB, Now: in.Clock.Now})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	links := services.New(services.Options{Index: link.NoIndex{Store: store}, Now: in.Clock.Now, Store: editedAfterListing{store, sync.OnceFunc(func() {
		in.Patch(t, "left", Object{"tags": nil})
		in.Patch(t, "retitled", Object{"title": "still on sale"})
	})}})

	result, err := links.Bulk(t.Context(), account.Admin(), bulk.Request{Filter: link.Filter{Tags: []string{"sale"}}, Action: link.PurgeAction})
	Same(t, "error", err, nil)
	Same(t, "result", result, bulk.Result{Matched: 2, Changed: 2})
	Same(t, "links", KeysOf(in.Everything(t)), []string{"left"})
}
