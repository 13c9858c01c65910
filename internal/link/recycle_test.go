package link_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"pith/internal/base/fault"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// fill takes every key of the tiny space. The counter does it, since random draws may miss the last.
func fill(t *testing.T, in *Instance) []api.Link {
	t.Helper()
	return in.CreateMany(t, TinyCapacity, func(i int) Object { return Object{"url": NumberedURL(i), "strategy": "counter"} })
}

func whenSpent(t *testing.T, test func(t *testing.T, in *Instance, links []api.Link)) {
	for _, strategy := range []string{"random", "counter"} {
		t.Run(strategy, func(t *testing.T) {
			in := Start(t, TinySpace("--key-strategy", strategy, "--recycle-after", "24h")...)
			test(t, in, fill(t, in))
		})
	}
}

func TestSpentKeySpaceIsAClearErrorAndNothingIsRecycledByDefault(t *testing.T) {
	t.Parallel()
	in := Start(t, TinySpace()...)
	links := fill(t, in)
	in.Delete(t, links[0].Key)
	in.Clock.Advance(10_000 * Day)
	for _, fields := range []Object{{}, {"strategy": "counter"}, {"length": 3}, {"strategy": "hash", "length": 3}} {
		in.ExpectSpent(t, With(Object{"url": SomeURL}, fields))
	}
	Same(t, "links", len(in.Everything(t)), TinyCapacity)
	in.ExpectStatus(t, links[0].Key, http.StatusGone)

	// None of these needs a key of that space.
	Same(t, "reused", in.Post(t, http.StatusOK, Object{"url": links[1].URL, "reuse": true}), links[1])
	for _, fields := range []Object{{"key": "menu"}, {"strategy": "hash"}, {"length": 4}} {
		in.Post(t, http.StatusCreated, With(Object{"url": SomeURL}, fields))
	}
}

func TestRecyclingTakesTheOldestDeadKeyFirst(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *Instance, links []api.Link) {
		in.Patch(t, links[1].Key, Object{"expires_at": in.Clock.In(2 * time.Hour)})
		in.Delete(t, links[5].Key)
		in.Clock.Advance(time.Hour)
		in.Bulk(t, Object{"action": "purge", "filter": Object{"key": links[7].Key}})
		in.Clock.Advance(2 * time.Hour)
		in.Delete(t, links[0].Key)

		in.Clock.Advance(21*time.Hour - time.Microsecond)
		in.ExpectSpent(t, Numbered(100))
		in.Clock.Advance(Day)
		for _, i := range []int{5, 7, 1, 0} {
			Same(t, "key", in.Post(t, http.StatusCreated, Numbered(100+i)).Key, links[i].Key)
			in.ExpectRedirect(t, links[i].Key, NumberedURL(100+i))
		}
		in.ExpectSpent(t, Numbered(100))
		Same(t, "live links", len(in.List(t, "")), TinyCapacity)
		Same(t, "keys in the space", in.KeySpace(t, 0, 3).Keys, TinyCapacity)
	})
}

func TestRecycledKeyInheritsNothing(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *Instance, links []api.Link) {
		other := in.Another(t)
		old := in.Patch(t, links[0].Key, Object{"title": "Old", "tags": []string{"old"}, "expires_at": in.Clock.In(time.Hour)})
		// These clicks are probably still queued when the key changes hands.
		in.ExpectRedirect(t, old.Key, old.URL)
		other.ExpectRedirect(t, old.Key, old.URL)
		in.Clock.Advance(2 * Day)
		l := in.Create(t, Numbered(100))
		other.ExpectRedirect(t, old.Key, l.URL)
		other.AwaitClicks(t)
		in.AwaitClicks(t)

		got := in.Get(t, old.Key)
		if got.ID == old.ID || got.Clicks != 1 || got.Title != "" || len(got.Tags) != 0 || got.ExpiresAt != nil {
			t.Errorf("the new link inherits: %+v", got)
		}
		Same(t, "clicks in reports", in.Stats(t, old.Key, "from=2030-01-01").Clicks, 1)
		ExpectProblem(t, in.Do(t, http.MethodPatch, pithtest.LinkPath("id:"+old.ID), Object{"expires_at": nil}), http.StatusNotFound, "")
	})
}

func TestBackdatingAnExpiryDoesNotShortenTheWait(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *Instance, links []api.Link) {
		backdated := Object{"expires_at": "2001-01-01T00:00:00Z"}
		in.Patch(t, links[3].Key, backdated)
		for range 2 { // by an edit, and then on creation
			in.Clock.Advance(Day - time.Second)
			in.ExpectSpent(t, Numbered(100))
			in.Clock.Advance(time.Second)
			Same(t, "key", in.Create(t, With(Numbered(100), backdated)).Key, links[3].Key)
		}
	})
}

func TestRevivedAndCustomKeysAreNotRecycled(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *Instance, links []api.Link) {
		in.Delete(t, in.Create(t, Object{"url": SomeURL, "key": "abc"}).Key)
		in.Patch(t, links[0].Key, Object{"expires_at": in.Clock.In(time.Hour)})
		in.Clock.Advance(10 * Day)
		in.Patch(t, links[0].Key, Object{"expires_at": nil})
		in.ExpectSpent(t, Numbered(100))
	})
}

func TestNothingIsRecycledWhileKeysAreFree(t *testing.T) {
	t.Parallel()
	in := Start(t, "--recycle-after", "1h")
	dead := in.Create(t, Numbered(0)).Key
	in.Delete(t, dead)
	in.Clock.Advance(Day)
	for _, strategy := range Strategies() {
		in.Create(t, Object{"url": SomeURL, "strategy": strategy})
	}
	in.ExpectStatus(t, dead, http.StatusGone)
}

func TestConcurrentCreationsRecycleEachKeyOnce(t *testing.T) {
	t.Parallel()
	whenSpent(t, func(t *testing.T, in *Instance, links []api.Link) {
		nodes := []*Instance{in, in.Another(t, TinySpace("--key-strategy", "counter", "--recycle-after", "24h")...)}
		for _, l := range links[:3] {
			in.Delete(t, l.Key)
		}
		for _, l := range links[3:6] {
			in.Patch(t, l.Key, Object{"expires_at": in.Clock.In(time.Hour)})
		}
		in.Clock.Advance(2 * Day)

		results := make([][]api.BatchResult, 16)
		pithtest.Parallel(t, len(results), func(i int) (err error) {
			results[i], err = nodes[i%2].TryBatch([]Object{Numbered(100 + i), Numbered(200 + i)})
			return err
		})
		var keys []string
		for _, r := range slices.Concat(results...) {
			if r.Error != nil {
				Same(t, fmt.Sprint(r.Error), r.Error.Code, fault.Spent)
				continue
			}
			keys = append(keys, r.Link.Key)
			for _, node := range nodes {
				node.ExpectRedirect(t, r.Link.Key, r.Link.URL)
			}
		}
		Same(t, "keys", slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(KeysOf(links[:6]))))
	})
}
