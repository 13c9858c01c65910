package modeltest

import (
	"context"
	"slices"
	"sync"
	"time"
)

// aftermath is how long a fault may still show once it is over.
const aftermath = time.Second

// trouble is the latest spell of overlapping faults.
type trouble struct {
	mu           sync.Mutex
	active       int
	began, ended time.Time
}

func (t *trouble) begin() (end func()) {
	began := t.calmUntil()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.active, t.began = t.active+1, began
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.active, t.ended = t.active-1, time.Now()
	}
}

// since reports whether there has been a fault, or its aftermath, at any moment from then to now.
func (t *trouble) since(then time.Time) bool { return t.lastedPast(then.Add(-aftermath)) }

// lastedPast is since without the aftermath.
func (t *trouble) lastedPast(then time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.active > 0 || then.Before(t.ended)
}

// calmUntil returns when the present spell began, or the time now if there is none.
func (t *trouble) calmUntil() time.Time {
	if !t.since(time.Now()) {
		return time.Now()
	}
	return t.latestBegan()
}

func (t *trouble) latestBegan() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.began
}

// repair ends a lasting fault before the step that it is due at.
type repair struct {
	due int
	do  func()
}

// repairLater has the fault that s began end a few steps on.
func (w *world) repairLater(s step, do func()) {
	w.guard.Lock()
	defer w.guard.Unlock()
	w.repairs = append(w.repairs, repair{w.stepIndex + 2 + s.amount%5, do})
}

func (w *world) repairUpTo(index int) {
	w.guard.Lock()
	w.stepIndex = index
	w.guard.Unlock()
	w.repairIf(func(r repair) bool { return r.due <= index })
}

func (w *world) repairIf(due func(repair) bool) {
	w.guard.Lock()
	all := w.repairs
	w.repairs = slices.DeleteFunc(slices.Clone(all), due)
	w.guard.Unlock()
	for _, r := range all {
		if due(r) {
			r.do()
		}
	}
}

// heal ends every fault, and waits until none can show.
func (w *world) heal() {
	for time.Sleep(time.Millisecond); ; time.Sleep(aftermath / 4) {
		if w.repairIf(func(repair) bool { return true }); !w.writes.since(time.Now()) {
			return
		}
	}
}

// outage keeps a process from the database. Its statements fail at once, or stall.
type outage struct {
	stalls bool
	over   chan struct{}
}

func (w *world) isolate(p *process, stalls bool, s step) {
	o := &outage{stalls, make(chan struct{})}
	if !p.outage.CompareAndSwap(nil, o) {
		return
	}
	endReads, endWrites := p.reads.begin(), w.writes.begin()
	end := sync.OnceFunc(func() {
		w.logf("  %s reaches the database again", p.name)
		p.outage.Store(nil)
		close(o.over)
		endReads()
		endWrites()
	})
	if w.repairLater(s, end); stalls {
		time.AfterFunc(5*time.Second, end)
	}
}

// cutOff takes the database from one node or from all, and then visits every key there.
func (w *world) cutOff(s step) {
	victims, stalls := []*process{w.node(s.node)}, s.pick%3 == 0
	if s.pick%2 == 0 {
		victims = w.running()
	}
	// Given time, a Redis that holds all has every key.
	held := w.plan.holdsAll && !w.redisLost && s.amount%2 == 0 && !w.writes.since(time.Now())
	if held {
		time.Sleep(2 * time.Second)
	}
	w.fired(map[bool]string{true: "database stalls", false: "database is down"}[stalls])
	for _, p := range victims {
		w.isolate(p, stalls, s)
	}
	w.visitAll(s)
	for _, v := range w.seen {
		l, sure := w.certain(v.key)
		recyclable := w.plan.tinySpace && !l.custom && l.expired(v.came.clock)
		if held && sure && l.present() && l.link.limit == 0 && !recyclable {
			w.check(redirectsFirst, !v.unknown(), "%s answered %q with %d, though Redis holds every key", v.from.name, v.key, v.Status)
		}
	}
	w.judgeVisits()
}

func (s schedule) failsOver() bool {
	return slices.ContainsFunc(s.steps, func(s step) bool { return s.action.name == "fail over" })
}

func (w *world) failOver(step) {
	defer w.writes.begin()()
	for _, p := range w.running() {
		defer p.reads.begin()()
	}
	w.db.(*serverDatabase).failOver()
	w.fired("failover")
}

func (w *world) fillDisk(s step) {
	w.node(s.node) // which ends a power cut
	disk, end := w.db.(*fileDatabase).disk, w.writes.begin()
	refused := disk.Refused()
	disk.SetFull(true)
	w.repairLater(s, func() {
		w.logf("  the disk has room again")
		if disk.SetFull(false); disk.Refused() > refused {
			w.count("fault: full disk")
		}
		end()
	})
}

func (w *world) stopOne(s step) {
	w.heal()
	w.node(s.node).stopCleanly()
	w.fired("clean stop")
}

// jumpClock moves the wall clock of every node, mostly forward. Their timers go on as before.
func (w *world) jumpClock(s step) {
	by := []time.Duration{-time.Hour, -time.Second, time.Hour, 3 * time.Hour, 3 * time.Hour, 25 * time.Hour}[s.amount%6]
	w.logf("  by %v", by)
	w.offset.Add(int64(by))
	w.fired("clock jump")
	for _, p := range w.running() {
		p.mayLoseTrack = p.mayLoseTrack || p.reads.since(time.Now())
	}
}

// skewClock sets one node's clock apart, except where the model needs one clock to follow recycling.
func (w *world) skewClock(s step) {
	if !w.plan.tinySpace {
		w.node(s.node).skew.Store(int64(time.Duration(s.amount%480-240) * time.Second))
		w.fired("clock skew")
	}
}

// trimFeed deletes the changes that other nodes have yet to read.
func (w *world) trimFeed(s step) {
	p := w.node(s.node)
	w.offset.Add(int64(20 * time.Minute))
	for _, p := range w.running() {
		p.mayLoseTrack = true
	}
	time.Sleep(time.Millisecond) // for a node that has only just started its jobs
	if p.server.RunJob(context.Background(), "tidying the database") == nil {
		w.fired("feed trimmed")
	}
}
