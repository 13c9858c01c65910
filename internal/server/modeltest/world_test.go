package modeltest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// world is one run of a schedule: its nodes, their faults, and the model. Only the goroutine that plays the
// steps may touch the model, or fail.
type world struct {
	*rig
	t    *testing.T
	plan schedule
	model

	began time.Time
	// offset is from the bubble's clock, which timers follow, to the nodes' wall clocks.
	offset atomic.Int64
	// ticks orders events that happen at one instant.
	ticks   atomic.Int64
	cookies [visitors]string
	// restore puts the latest backup back. It is nil while there is none.
	restore func()
	// redisLost is set once Redis has had a fault.
	redisLost bool
	// sentAddress is set once a statement has carried a visitor's address, which may be gone by the last audit.
	sentAddress atomic.Bool

	// writeTurns lets a slow commit keep other transactions from beginning. They would otherwise wait for its
	// locks in the database server, which stops the bubble's clock.
	writeTurns *semaphore.Weighted
	// writes is when writes might fail, or be slow.
	writes trouble

	guard     sync.Mutex
	nodes     []*process // the latest of each node, or nil
	started   []*process
	stepIndex int
	repairs   []repair
	// afterCut is what a power cut has left on the disk, until a node starts again.
	afterCut map[string][]byte
	trace    strings.Builder
}

func newWorld(t *testing.T, r *rig, plan schedule) *world {
	if r.redis == nil {
		plan.redis, plan.holdsAll = false, false
	}
	w := &world{rig: r, t: t, plan: plan, model: newModel(), began: time.Now(), writeTurns: semaphore.NewWeighted(allTurns), nodes: make([]*process, len(plan.nodes))}
	w.offset.Store(int64(time.Until(servertest.NewClock().Now())))
	r.current.Store(w)
	return w
}

// furnish makes the databases that schedules start from.
func (r *rig) furnish(t *testing.T) {
	r.defaults, r.serveDefaults = servertest.ParseFlags(t, "--spool-dir", filepath.Join(t.TempDir(), "spool"))
	r.blank = r.db.snapshot()
	w := newWorld(t, r, schedule{nodes: []nodeOptions{{cacheEntries: 1}}})
	p := w.node(0)
	addMember := func(name string) (token string) {
		p.expect(http.MethodPost, "/users", servertest.Object{"name": name, "role": "member"})
		made := p.expect(http.MethodPost, "/tokens", servertest.Object{"user": name, "name": "test", "scopes": []string{"write"}})
		return servertest.Decode[api.Token](t, made.Body).Token
	}
	r.memberToken, r.otherToken = addMember("ann"), addMember("bob")
	w.stopAll()
	r.furnished = r.db.snapshot()
}

// broken is the panic that ends a schedule.
type broken struct{ promise, how string }

func (b broken) Error() string { return fmt.Sprintf("%q is broken: %s", b.promise, b.how) }

func (w *world) play() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			b, ok := cause.(broken)
			if !ok {
				w.t.Error(w.report(fmt.Errorf("%v", cause)))
				panic(cause)
			}
			err = b
		}
		for _, p := range w.started {
			p.kill()
			<-p.ended
		}
		w.heal()
		w.db.tidy()
		must(os.RemoveAll(w.serveDefaults.SpoolDir))
	}()
	w.furnished()
	if w.plan.failsOver() {
		w.db.(*serverDatabase).useTwoHosts()
	}
	if w.plan.redis {
		w.redis.Flush(w.t)
		w.count(fmt.Sprint("schedules with Redis, holding all: ", w.plan.holdsAll))
	}
	for i := range w.nodes {
		w.node(i)
	}
	for i, s := range w.plan.steps {
		w.repairUpTo(i)
		w.take(s)
	}
	w.logf("the last audit")
	w.lastAudit()
	return nil
}

func (w *world) take(s step) {
	w.logf("step %d: %s", w.stepIndex, s.action.name)
	if !isRequest(s.action) {
		s.action.do(w, s)
		return
	}
	w.count("request: " + s.action.name)
	p := w.node(s.node)
	w.arm(p, s)
	var crowd func() []visit
	if s.crowd {
		crowd = w.sendCrowd(w.key(s), s)
	}
	s.action.do(w, s)
	if crowd != nil {
		w.seen = append(w.seen, crowd()...)
	}
	w.disarm(p)
	time.Sleep(time.Millisecond) // returns once all that the step has set off is at rest
	w.judgeVisits()
}

// check counts a check of a promise, and ends the schedule unless it holds.
func (w *world) check(promise string, holds bool, format string, args ...any) {
	if w.count("checked: " + promise); !holds {
		panic(broken{promise, fmt.Sprintf(format, args...)})
	}
}

// fired counts a fault that has really happened.
func (w *world) fired(fault string) {
	w.count("fault: " + fault)
	w.logf("  FAULT: %s", fault)
}

func (w *world) logf(format string, args ...any) {
	w.guard.Lock()
	defer w.guard.Unlock()
	fmt.Fprintf(&w.trace, "%8.3f  %s\n", time.Since(w.began).Seconds(), fmt.Sprintf(format, args...))
}

func (w *world) traced() string {
	w.guard.Lock()
	defer w.guard.Unlock()
	return w.trace.String()
}

func (w *world) report(err error) string {
	return fmt.Sprintf("seed %d: %v\nnodes %+v, Redis %v (holds all: %v), tiny space %v\n%s\nseed %[1]d: %[2]v\nreplay: PITH_MODEL_SEED=%[1]d go test -run /%[8]s ./internal/server/modeltest",
		w.plan.seed, err, w.plan.nodes, w.plan.redis, w.plan.holdsAll, w.plan.tinySpace, w.traced(), w.engine)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
