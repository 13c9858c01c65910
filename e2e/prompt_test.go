package e2e_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const (
	promptTick = 20 * time.Millisecond
	// A tick of the prompt clock counts for tickCap at most. Any more is put down to a busy machine,
	// up to longestPause.
	tickCap      = 50 * time.Millisecond
	longestPause = 4 * time.Second
)

// promptTime repeats try until it succeeds or a second has passed, and returns how long that was,
// including the last try. Its clock runs beside the tries, and reads the database through n at each
// tick. So the time for which a busy machine did not run the node or its database is left out.
func promptTime(t *testing.T, n *node, try func() bool) time.Duration {
	t.Helper()
	var spent atomic.Int64
	var clock sync.WaitGroup
	done := make(chan struct{})
	began := time.Now()
	clock.Go(func() {
		for running := true; running; {
			if _, err := pithtest.TryCall[api.Status](n.Client, http.MethodGet, api.Prefix+"/status", nil); err != nil {
				t.Error(err)
			}
			select {
			case <-done:
				running = false
			case <-time.After(promptTick):
			}
			took := time.Since(began)
			began = began.Add(took)
			spent.Add(int64(min(took, tickCap) + max(0, took-longestPause)))
		}
	})
	stop := sync.OnceFunc(func() {
		close(done)
		clock.Wait()
	})
	defer stop() // try may end the test

	tick := time.NewTicker(promptTick)
	defer tick.Stop()
	for time.Duration(spent.Load()) <= time.Second && !try() {
		<-tick.C
	}
	stop()
	return time.Duration(spent.Load())
}

func TestPromptTimeCountsTheTryThatSucceeds(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	const ticks = 5
	spent := promptTime(t, n, func() bool {
		<-time.After(ticks * tickCap)
		return true
	})
	if spent < tickCap {
		t.Errorf("a try that took %v counted for %v", ticks*tickCap, spent)
	}
}
