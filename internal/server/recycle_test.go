package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"pith/internal/base/fault"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const tinyCapacity = 8

// tinySpace are the flags for a space of tinyCapacity keys.
func tinySpace(more ...string) []string {
	return append([]string{"--key-alphabet", "01", "--key-length", "3", "--key-max-length", "3"}, more...)
}

// fill takes every key of the tiny space. The counter does it, since random draws may miss the last.
func (in *instance) fill(t *testing.T) []api.Link {
	t.Helper()
	return in.CreateMany(t, tinyCapacity, func(i int) object { return object{"url": numberedURL(i), "strategy": "counter"} })
}

func whenSpent(t *testing.T, test func(t *testing.T, in *instance, links []api.Link)) {
	for _, strategy := range []string{"random", "counter"} {
		t.Run(strategy, func(t *testing.T) {
			in := start(t, tinySpace("--key-strategy", strategy, "--recycle-after", "24h")...)
			test(t, in, in.fill(t))
		})
	}
}

func TestSpentKeySpaceIsAClearErrorAndNothingIsRecycledByDefault(t *testing.T) {
	t.Parallel()
	in := start(t, tinySpace()...)
	links := in.fill(t)
	in.Delete(t, links[0].Key)
	in.clock.advance(10_000 * day)
	for _, fields := range []object{{}, {"strategy": "counter"}, {"length": 3}, {"strategy": "hash", "length": 3}} {
		in.expectSpent(t, with(object{"url": someURL}, fields))
	}
	same(t, "links", len(in.everything(t)), tinyCapacity)
	in.ExpectStatus(t, links[0].Key, http.StatusGone)

	// None of these needs a key of that space.
	same(t, "reused", in.post(t, http.StatusOK, object{"url": links[1].URL, "reuse": true}), links[1])
	for _, fields := range []object{{"key": "menu"}, {"strategy": "hash"}, {"length": 4}} {
		in.post(t, http.StatusCreated, with(object{"url": someURL}, fields))
	}
}

func TestRecyclingTakesTheOldestDeadKeyFirst(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *instance, links []api.Link) {
		in.Patch(t, links[1].Key, object{"expires_at": in.clock.in(2 * time.Hour)})
		in.Delete(t, links[5].Key)
		in.clock.advance(time.Hour)
		in.Bulk(t, object{"action": "purge", "filter": object{"key": links[7].Key}})
		in.clock.advance(2 * time.Hour)
		in.Delete(t, links[0].Key)

		in.clock.advance(21*time.Hour - time.Microsecond)
		in.expectSpent(t, numbered(100))
		in.clock.advance(day)
		for _, i := range []int{5, 7, 1, 0} {
			same(t, "key", in.post(t, http.StatusCreated, numbered(100+i)).Key, links[i].Key)
			in.ExpectRedirect(t, links[i].Key, numberedURL(100+i))
		}
		in.expectSpent(t, numbered(100))
		same(t, "live links", len(in.List(t, "")), tinyCapacity)
		same(t, "keys in the space", in.keySpace(t, 0, 3).Keys, tinyCapacity)
	})
}

func TestRecycledKeyInheritsNothing(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *instance, links []api.Link) {
		other := in.another(t)
		old := in.Patch(t, links[0].Key, object{"title": "Old", "tags": []string{"old"}, "expires_at": in.clock.in(time.Hour)})
		// These clicks are probably still queued when the key changes hands.
		in.ExpectRedirect(t, old.Key, old.URL)
		other.ExpectRedirect(t, old.Key, old.URL)
		in.clock.advance(2 * day)
		l := in.Create(t, numbered(100))
		other.ExpectRedirect(t, old.Key, l.URL)
		other.AwaitClicks(t)
		in.AwaitClicks(t)

		got := in.Get(t, old.Key)
		if got.ID == old.ID || got.Clicks != 1 || got.Title != "" || len(got.Tags) != 0 || got.ExpiresAt != nil {
			t.Errorf("the new link inherits: %+v", got)
		}
		same(t, "clicks in reports", in.Stats(t, old.Key, "from=2030-01-01").Clicks, 1)
		expectProblem(t, in.Do(t, http.MethodPatch, pithtest.LinkPath("id:"+old.ID), object{"expires_at": nil}), http.StatusNotFound, "")
	})
}

func TestBackdatingAnExpiryDoesNotShortenTheWait(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *instance, links []api.Link) {
		backdated := object{"expires_at": "2001-01-01T00:00:00Z"}
		in.Patch(t, links[3].Key, backdated)
		for range 2 { // by an edit, and then on creation
			in.clock.advance(day - time.Second)
			in.expectSpent(t, numbered(100))
			in.clock.advance(time.Second)
			same(t, "key", in.Create(t, with(numbered(100), backdated)).Key, links[3].Key)
		}
	})
}

func TestRevivedAndCustomKeysAreNotRecycled(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *instance, links []api.Link) {
		in.Delete(t, in.Create(t, object{"url": someURL, "key": "abc"}).Key)
		in.Patch(t, links[0].Key, object{"expires_at": in.clock.in(time.Hour)})
		in.clock.advance(10 * day)
		in.Patch(t, links[0].Key, object{"expires_at": nil})
		in.expectSpent(t, numbered(100))
	})
}

func TestNothingIsRecycledWhileKeysAreFree(t *testing.T) {
	t.Parallel()
	in := start(t, "--recycle-after", "1h")
	dead := in.Create(t, numbered(0)).Key
	in.Delete(t, dead)
	in.clock.advance(day)
	for _, strategy := range strategies() {
		in.Create(t, object{"url": someURL, "strategy": strategy})
	}
	in.ExpectStatus(t, dead, http.StatusGone)
}

func TestConcurrentCreationsRecycleEachKeyOnce(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *instance, links []api.Link) {
		nodes := []*instance{in, in.another(t, tinySpace("--key-strategy", "counter", "--recycle-after", "24h")...)}
		for _, l := range links[:3] {
			in.Delete(t, l.Key)
		}
		for _, l := range links[3:6] {
			in.Patch(t, l.Key, object{"expires_at": in.clock.in(time.Hour)})
		}
		in.clock.advance(2 * day)

		results := make([][]api.BatchResult, 16)
		pithtest.Parallel(t, len(results), func(i int) (err error) {
			results[i], err = nodes[i%2].TryBatch([]object{numbered(100 + i), numbered(200 + i)})
			return err
		})
		var keys []string
		for _, r := range slices.Concat(results...) {
			if r.Error != nil {
				same(t, fmt.Sprint(r.Error), r.Error.Code, fault.Spent)
				continue
			}
			keys = append(keys, r.Link.Key)
			for _, node := range nodes {
				node.ExpectRedirect(t, r.Link.Key, r.Link.URL)
			}
		}
		same(t, "keys", slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(keysOf(links[:6]))))
	})
}
