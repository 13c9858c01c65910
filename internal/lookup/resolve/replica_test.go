package resolve_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/redis"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

// replica is one node's view of a real Redis that holds every key, with faults to order.
type replica struct {
	redis.Replica
	// idle keeps the node from moving partitions on, and mute from vouching.
	idle, mute atomic.Bool
	beforeCopy gate
	copied     atomic.Int64
	surveys    atomic.Int64
}

func (p *replica) Survey(ctx context.Context) ([resolve.Partitions]*resolve.PartitionInfo, error) {
	p.surveys.Add(1)
	return p.Replica.Survey(ctx)
}

func (p *replica) Advance(ctx context.Context, advances []resolve.TierAdvance) error {
	if p.idle.Load() {
		return errDown
	}
	return p.Replica.Advance(ctx, advances)
}

func (p *replica) Vouch(ctx context.Context, vouches []resolve.Vouch) error {
	if p.mute.Load() {
		return errDown
	}
	return p.Replica.Vouch(ctx, vouches)
}

func (p *replica) Copy(ctx context.Context, copies []resolve.Copy) (bool, error) {
	if p.copied.Add(1) > 1 {
		p.beforeCopy.pass(ctx)
	}
	return p.Replica.Copy(ctx, copies)
}

func (r *tierRig) newReplica() *replica { return &replica{Replica: r.connect().Replica()} }

func (r *tierRig) keeperOn(p *replica) *node {
	return r.start(noFilter, func(o *resolve.Options) { o.Replica = &resolve.ReplicaOptions{Replica: p, Source: r.store} })
}

// keeper returns a node that has filled Redis.
func (r *tierRig) keeper() (*node, *replica) {
	p := r.newReplica()
	n := r.keeperOn(p)
	n.awaitFull()
	return n, p
}

func (n *node) awaitFull() {
	n.rig.t.Helper()
	pithtest.Eventually(n.rig.t, "Redis holds every key", func() bool { return n.Stats().Fill.Full })
}

func (n *node) loseDatabase() {
	n.down.Store(true)
	pithtest.Eventually(n.rig.t, "a poll has failed", func() bool { return n.Stats().FeedFailing })
}

// ask returns the answers of a node that has just started without the database.
func (r *tierRig) ask(known resolve.Knowledge, paths ...string) string {
	standby, err := resolve.StartStandby(r.t.Context(), resolve.Options{
		Replica: &resolve.ReplicaOptions{Replica: r.newReplica()}, Keys: r.keys,
		CacheEntries: 100, CacheBytes: 1 << 20, CacheAge: time.Hour, Now: r.now, Log: slog.New(slog.DiscardHandler),
	}, &known)
	answers := make([]string, len(paths))
	for i, path := range paths {
		if answers[i] = unavailable; err == nil {
			answers[i] = (&node{Resolver: standby, rig: r.rig}).visit(path)
		}
	}
	if err == nil {
		standby.Close()
	}
	return strings.Join(answers, " ")
}

func (r *tierRig) expectFresh(path, want string) {
	r.t.Helper()
	if got := r.ask(resolve.Knowledge{}, path); got != want {
		r.t.Errorf("on a node without the database, /%s leads to %s, want %s", path, got, want)
	}
}

func (r *tierRig) awaitFresh(path, want string) {
	r.t.Helper()
	pithtest.Eventually(r.t, fmt.Sprintf("/%s leads to %s without the database", path, want), func() bool { return r.ask(resolve.Knowledge{}, path) == want })
}

func (r *tierRig) takeDownScam() {
	r.change("scam", func(l *link.Link) { l.Disabled, l.TakenDown = true, true })
}

func (r *tierRig) forwardDocs() {
	r.create("docs", "docs")
	r.change("docs", func(l *link.Link) { l.ForwardPath = true })
}

// bury keeps the changes so far from being among the last commits, which a new generation replays.
func (r *tierRig) bury() {
	for range 5 {
		r.create(fmt.Sprint("later", r.ids.Load()), "later")
	}
}

func TestTheReplica(t *testing.T) {
	t.Parallel()
	for behaviour, test := range map[string]func(*testing.T, *tierRig){
		"is filled, and follows the feed":               testReplicaIsFilledAndFollows,
		"is filled on from where a node stopped":        testReplicaFillResumes,
		"keeps an edit that overtakes the fill":         testReplicaKeepsAnEditThatOvertakesTheFill,
		"is not believed about a change that it missed": testReplicaIsNotBelievedAboutAMissedChange,
		"never says that a key taken again is gone":     testReplicaDoubtsKeysThatCanBeTakenAgain,
		"answers a visit whose poll stalls":             testReplicaAnswersAVisitWhosePollStalls,
		"is emptied when the database is restored":      testReplicaIsEmptiedAfterARestore,
		"outlasts a node that missed a trimmed commit":  testReplicaOutlastsANodeThatWasAway,
	} {
		t.Run(behaviour, func(t *testing.T) {
			t.Parallel()
			test(t, newTierRig(t, testserver.Redis(t).URL))
		})
	}
}

func testReplicaIsFilledAndFollows(t *testing.T, r *tierRig) {
	r.createMany("many", 2500)
	r.create("SummerSale", "sale")
	r.forwardDocs()
	r.create("docs/own", "own")
	r.create("scam", "scam")
	r.bury()
	other := r.keeperOn(r.newReplica())
	n, _ := r.keeper()
	other.Close()
	r.takeDownScam()
	r.create("WinterSale", "winter")
	r.awaitFresh("wintersale", "winter")

	answers := map[string]string{"many0": "many", "many2499": "many", "summersale": "sale", "docs/a/b": "docs", "docs/own": "own", "scam": gone}
	pithtest.Eventually(t, "cold visits need no query", func() bool { // a starved machine may miss the short deadline
		fresh := r.keeperOn(r.newReplica())
		defer fresh.Close()
		return fresh.lookups(func() {
			for path, want := range answers {
				fresh.expect(path, want)
			}
			fresh.expect("unknown", unknown)
		}) == 0
	})
	n.loseDatabase()
	answers["unknown"], answers["%0Apolicy"], answers["%09summersale"] = unavailable, unavailable, unavailable
	for path, want := range answers {
		if got := n.visit(path); got != want && (want != unavailable || !strings.Contains(path, "%") || got != unknown) {
			t.Errorf("/%s leads to %s, want %s", path, got, want)
		} else {
			r.expectFresh(path, got)
		}
	}
}

func testReplicaDoubtsKeysThatCanBeTakenAgain(_ *testing.T, r *tierRig) {
	for key, end := range map[string]func(*link.Link){
		"deleted": func(l *link.Link) { l.DeletedAt = r.now() },
		"scam":    func(l *link.Link) { l.DeletedAt, l.TakenDown = r.now(), true },
		"chosen":  func(l *link.Link) { l.ExpiresAt = r.now().Add(-time.Hour) },
	} {
		r.create(key, key)
		r.change(key, end)
	}
	generated := r.draft("generated", "generated")
	generated.Link.Origin, generated.Link.ExpiresAt = link.Hashed, r.now().Add(-time.Hour)
	r.insert(generated)
	for recycles, expired := range map[bool]string{false: gone, true: unavailable} {
		n := r.start(noFilter, func(o *resolve.Options) {
			o.Replica, o.Recycles = &resolve.ReplicaOptions{Replica: r.newReplica(), Source: r.store}, recycles
		})
		n.awaitFull()
		n.expect("deleted", gone)
		n.loseDatabase()
		for key, want := range map[string]string{"deleted": unavailable, "scam": gone, "chosen": gone, "generated": expired} {
			n.expect(key, want)
		}
	}
}

// The visit gives up before the poll does, so the node does not know yet that the database is away.
func testReplicaAnswersAVisitWhosePollStalls(_ *testing.T, r *tierRig) {
	r.forwardDocs()
	r.bury()
	n, _ := r.keeper()
	r.awaitFresh("docs/a", "docs")
	stall := make(chan struct{})
	defer close(stall)
	n.stall.Store(&stall)
	n.expect("docs/a", "docs")
}

func testReplicaFillResumes(t *testing.T, r *tierRig) {
	r.forwardDocs()
	r.createMany("many", 4500)
	r.bury()
	p := r.newReplica()
	second := p.beforeCopy.arm(t)
	first := r.keeperOn(p)
	<-second.reached
	r.expectFresh("docs", "docs")
	r.expectFresh("docs/a", unavailable) // which may be a key that has not been copied
	r.expectFresh("many999", unavailable)
	first.Close()

	_, p = r.keeper()
	if pages := p.copied.Load(); pages > 3 {
		t.Errorf("the second node copied %d pages, where two and the end were left", pages)
	}
	r.expectFresh("many999", "many")
	r.expectFresh("docs/a", "docs")
}

func testReplicaKeepsAnEditThatOvertakesTheFill(t *testing.T, r *tierRig) {
	r.createMany("many", 2500)
	r.create("scam", "scam")
	r.bury()
	p := r.newReplica()
	second := p.beforeCopy.arm(t)
	n := r.keeperOn(p)
	<-second.reached
	r.takeDownScam()
	r.awaitFresh("scam", gone)
	second.release()
	n.awaitFull()
	r.expectFresh("scam", gone)
}

func testReplicaIsNotBelievedAboutAMissedChange(t *testing.T, r *tierRig) {
	r.create("scam", "scam")
	r.create("fine", "fine")
	r.forwardDocs()
	n, p := r.keeper()
	p.idle.Store(true)
	p.mute.Store(true)
	r.takeDownScam()
	r.create("docs/own", "own")
	n.sync()
	n.loseDatabase()
	n.expect("scam", unavailable)
	n.expect("docs/own", unavailable)
	n.expect("fine", "fine")

	const want = "503 503 fine"
	if got := r.ask(n.Knowledge(), "scam", "docs/own", "fine"); got != want {
		t.Errorf("after a restart: %s", got)
	}
	p.mute.Store(false)
	pithtest.Eventually(t, "the node has warned the others", func() bool { return r.ask(resolve.Knowledge{}, "scam", "docs/own", "fine") == want })
}

func testReplicaIsEmptiedAfterARestore(t *testing.T, r *tierRig) {
	r.create("key", "lost")
	r.create("only-before", "lost")
	before, _ := r.keeper()
	before.Close()

	restored := &tierRig{newRig(t), r.url, r.instance}
	restored.create("key", "restored")
	restored.bury()
	n := restored.keeperOn(restored.newReplica())
	n.expect("key", "restored")
	n.awaitFull()
	restored.expectFresh("key", "restored")
	restored.expectFresh("only-before", unavailable)
}

func testReplicaOutlastsANodeThatWasAway(t *testing.T, r *tierRig) {
	r.create("key", "old")
	r.keeper()
	away, p := r.keeper()
	before, err := p.States(t.Context())
	r.check(err)
	away.loseDatabase()
	r.edit("key", "new")
	pithtest.Eventually(t, "every partition has followed", func() bool {
		states, err := p.States(t.Context())
		for _, state := range states {
			if err != nil || state.Watermark[0] != 2 {
				return false
			}
		}
		return true
	})
	r.trim()
	away.down.Store(false)
	away.sync()
	pithtest.Eventually(t, "the node reads from Redis again", func() bool {
		r.wait(2 * time.Hour) // past the cache's age
		return away.lookups(func() { away.expect("key", "new") }) == 0
	})
	after, err := p.States(t.Context())
	if r.check(err); after[0].Generation != before[0].Generation {
		t.Error("Redis was emptied")
	}
}

func TestAnEvictedPartitionGivesNoWrongAnswerAndIsFilledAgain(t *testing.T) {
	t.Parallel()
	server := testserver.Redis(t)
	r := newTierRig(t, server.URL)
	r.forwardDocs()
	r.create("docs/own", "own")
	r.bury()
	n, _ := r.keeper()
	n.loseDatabase()
	if server.Do(t, "DEL", server.Do(t, "KEYS", fmt.Sprintf("*:%d}", resolve.PartitionOf("docs/own")))) != "1" {
		t.Fatal("nothing was evicted")
	}
	n.expect("docs/own", unavailable)
	r.expectFresh("docs/own", unavailable)
	n.down.Store(false)
	r.awaitFresh("docs/own", "own")
	server.Flush(t)
	r.awaitFresh("docs/other", "docs")
}

func TestARedisThatRefusesWritesBringsNoTakedownBack(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct{ setting, want string }{
		"it is full":             {"maxmemory", "503 fine"},
		"it has lost a follower": {"min-replicas-to-write", "503 503"},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			server := testserver.Redis(t)
			r := newTierRig(t, server.URL)
			r.create("scam", "scam")
			r.create("fine", "fine")
			n, _ := r.keeper()
			server.Do(t, "CONFIG", "SET", c.setting, "1")
			r.takeDownScam()
			n.sync()
			n.loseDatabase()
			pithtest.Eventually(t, "a new node answers "+c.want, func() bool { return r.ask(resolve.Knowledge{}, "scam", "fine") == c.want })
			server.Do(t, "CONFIG", "SET", c.setting, "0")
			n.down.Store(false)
			r.awaitFresh("scam", gone)
		})
	}
}

func TestAnOldSnapshotBringsNoTakedownBack(t *testing.T) {
	t.Parallel()
	server := testserver.Redis(t)
	r := newTierRig(t, server.URL)
	r.create("scam", "scam")
	r.create("fine", "fine")
	n, p := r.keeper()
	server.Do(t, "SAVE")
	r.takeDownScam()
	r.awaitFresh("scam", gone)
	n.loseDatabase()
	surveys := p.surveys.Load()
	pithtest.Eventually(t, "the node has looked at Redis during the outage", func() bool { return p.surveys.Load() >= surveys+2 })
	p.mute.Store(true)
	server.Kill()
	server.Restart()
	r.expectFresh("scam", unavailable)
	r.expectFresh("fine", unavailable) // nothing tells it from a link that was taken down

	p.mute.Store(false)
	r.awaitFresh("fine", "fine")
	pithtest.Eventually(t, "the running node reads the snapshot", func() bool { return n.visit("fine") == "fine" })
	r.expectFresh("scam", unavailable)
	n.expect("scam", unavailable)
	n.down.Store(false)
	r.awaitFresh("scam", gone)
}
