// Package modeltest drives several nodes through schedules of requests and faults that a seed chooses, and
// checks their answers against a model of the README's promises. The nodes run in a synctest bubble, so their
// tickers and time-outs are the real ones, and waiting costs nothing.
package modeltest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"pith/internal/server"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
)

// maxFailures ends a run early, since one fault in the product tends to fail many schedules.
const maxFailures = 3

// enoughForEveryFault is a number of schedules in which even the rarest fault is expected some ten times.
const enoughForEveryFault = 100

// The promises, by the README's names.
const (
	durable         = "Durable"
	neverReassigned = "Never reassigned"
	noFalseAnswer   = "No false answer"
	fresh           = "Fresh"
	redirectsFirst  = "Redirects come first"
	clicksAddUp     = "Clicks add up"
	exactLimits     = "Limits are exact"
	private         = "Private"
	noLockIn        = "No lock-in"
	bounded         = "Bounded"
)

func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1) // so that a replay runs goroutines in nearly the same order
	// Each start of a node makes megabytes of garbage, and a small heap would hand it to the system and back.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(384 << 20)
	m.Run()
}

func TestNodesKeepThePromisesUnderSeededFaults(t *testing.T) {
	t.Setenv("GODEBUG", "tracebacklabels=1") // a crash then names its seed
	for _, engine := range []struct {
		name      string
		schedules int
		server    func(testing.TB) *testserver.SQL
	}{
		{"sqlite", pithtest.Size(24, 1000), nil},
		{"postgres", pithtest.Size(3, 100), testserver.Postgres},
		{"mysql", pithtest.Size(3, 100), testserver.MySQL},
	} {
		if cmp.Or(os.Getenv("PITH_MODEL_ENGINE"), engine.name) != engine.name {
			continue
		}
		t.Run(engine.name, func(t *testing.T) {
			first, count := 1, engine.schedules
			if seed := os.Getenv("PITH_MODEL_SEED"); seed != "" {
				first, count = servertest.Must(strconv.Atoi(seed)), 1
			}
			if n := os.Getenv("PITH_MODEL_SCHEDULES"); n != "" {
				count = servertest.Must(strconv.Atoi(n))
			}
			r := &rig{engine: engine.name, redis: startRedis(t), counts: map[string]int{}}
			if r.db = newFileDatabase(t); engine.server != nil {
				r.db = newServerDatabase(t, engine.server(t))
			}
			defer r.watchForHangs()()
			defer func() { t.Log(r.summary()) }()
			synctest.Test(t, func(t *testing.T) { r.run(t, first, count) })
			if engine.server == nil && first == 1 && count >= engine.schedules {
				r.expectEveryPromiseChecked(t)
			}
			if r.counts["schedules"] >= enoughForEveryFault {
				r.expectEveryFaultFired(t)
			}
		})
	}
}

// rig is what the schedules of one engine share.
type rig struct {
	engine string
	db     database
	redis  *redisServer // nil if it is not installed
	// blank and furnished replace the database with one that has only the schema, or two members too.
	blank, furnished func()
	// memberToken is of the owner of every link.
	memberToken, otherToken string
	defaults                server.Options
	serveDefaults           server.ServeOptions
	current                 atomic.Pointer[world]

	mu     sync.Mutex
	counts map[string]int
}

func (r *rig) run(t *testing.T, first, count int) {
	r.db.open()
	defer r.db.close()
	r.furnish(t)
	for seed, failures := first, 0; seed < first+count && failures < maxFailures; seed++ {
		cryptotest.SetGlobalRandom(t, uint64(seed)) // for random keys
		w := newWorld(t, r, newSchedule(seed, r.db.remote()))
		pprof.Do(t.Context(), pprof.Labels("seed", strconv.Itoa(seed)), func(context.Context) {
			if err := w.play(); err != nil {
				failures++
				t.Error(w.report(err))
			}
		})
		r.count("schedules")
	}
}

func (r *rig) count(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[what]++
}

func (r *rig) summary() string {
	var lines strings.Builder
	for _, what := range slices.Sorted(maps.Keys(r.counts)) {
		fmt.Fprintf(&lines, "\n%9d  %s", r.counts[what], what)
	}
	return lines.String()
}

func (r *rig) expectEveryPromiseChecked(t *testing.T) {
	for _, promise := range []string{durable, neverReassigned, noFalseAnswer, fresh, redirectsFirst, clicksAddUp, exactLimits, private, noLockIn, bounded} {
		if r.counts["checked: "+promise] == 0 {
			t.Errorf("no schedule bore on the promise %q", promise)
		}
	}
	if r.counts[recycled] == 0 {
		t.Error("no key was recycled, so the model's hardest rule went untested")
	}
}

func (r *rig) expectEveryFaultFired(t *testing.T) {
	faults := []string{"clean stop", "clock jump", "clock skew", "feed trimmed", "restore", "move to an empty instance"}
	if r.db.remote() {
		faults = append(faults, "database is down", "database stalls", "failover")
	} else {
		faults = append(faults, "full disk")
	}
	if r.redis != nil {
		faults = append(faults, "Redis")
	}
	for _, a := range ambushKinds() {
		if a.on.include(r.db.remote()) {
			faults = append(faults, string(a.kind))
		}
	}
	for _, fault := range faults {
		if !strings.Contains(r.summary(), "fault: "+fault) {
			t.Errorf("the fault %q never fired", fault)
		}
	}
}

// watchForHangs runs outside the bubble, whose clock stands still while a goroutine waits for a mutex.
func (r *rig) watchForHangs() (stop func()) {
	tick, done := time.NewTicker(pithtest.Patience/2), make(chan struct{})
	go func() {
		for last := r.current.Load(); ; last = r.current.Load() {
			select {
			case <-done:
				return
			case <-tick.C:
			}
			if last != nil && last == r.current.Load() {
				debug.SetTraceback("all")
				panic(last.report(broken{bounded, "the schedule hangs"}))
			}
		}
	}()
	return func() {
		tick.Stop()
		close(done)
	}
}
