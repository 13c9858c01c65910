package modeltest

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"pith/internal/testkit/servertest"
)

// model is what the test knows of the database.
type model struct {
	histories map[string]*history
	keys      []string // in order of first use
	lastKey   string   // of the last change
	links     []*ledger
	byURL     map[string]*ledger
	// seen are the visits that have yet to be judged, and clicks those that no audit has counted yet.
	seen   []visit
	clicks []click
}

func newModel() model {
	m := model{histories: map[string]*history{}, byURL: map[string]*ledger{}, lastKey: "menu"}
	for _, key := range []string{"menu", "docs/api", "café", "010"} { // the generators could make the last too
		m.history(key)
	}
	return m
}

// ledger is one link, which has a tag of its own.
type ledger struct {
	tag   string
	urls  []string
	limit int
	once  bool
	counts
}

func (l *ledger) String() string { return l.tag }

// counts are the part of a ledger that a restore takes back.
type counts struct {
	// least and most bound the stored clicks.
	least, most int
	// admitted is how much of the limit has led to a redirect. Faults may have used up wasted more.
	admitted, wasted int
	known            [visitors]bool // who has been admitted
	// usedUp is set once a visitor has been turned away by the limit, which no fault may pretend.
	usedUp, purged bool
}

// state is what the database holds for a key. The zero state is that of a key which was never used.
type state struct {
	link                                         *ledger
	url                                          string
	custom, deleted, purged, disabled, takenDown bool
	expires                                      time.Time
	// ends is the earliest that the wait for recycling can begin. With endsKnown, it begins within a minute of that.
	ends      time.Time
	endsKnown bool
}

func (s state) unused() bool { return s.link == nil && !s.deleted }

// present reports whether a link has the key.
func (s state) present() bool { return s.link != nil && !s.deleted }

func (s state) expired(now time.Time) bool { return !s.expires.IsZero() && !now.Before(s.expires) }

func (s state) deletedAt(now time.Time) state {
	if s.deleted && s.ends.After(now) { // the clock has been set back, and the earlier deletion's time may stand
		s.endsKnown = false
	}
	if s.deleted = true; s.ends.IsZero() || s.ends.After(now) {
		s.ends = now
	}
	return s
}

func (s state) String() string {
	return fmt.Sprintf("{%v %s custom=%v deleted=%v purged=%v disabled=%v takenDown=%v expires=%v ends=%v}",
		s.link, s.url, s.custom, s.deleted, s.purged, s.disabled, s.takenDown, s.expires, s.ends)
}

// history is what a key may hold now, and what it has held.
type history struct {
	// maybe has several states after a fault has hidden a request's outcome. Answers then narrow them down.
	maybe []state
	past  []former
	// created is the tick at which the last creation returned.
	created int64
	// requests counts those that tried to change the key.
	requests int
}

// former is a state that caches may still have.
type former struct {
	state
	until moment
	// by is the node that replaced the state, if it certainly did.
	by *process
}

func (m *model) history(key string) *history {
	if m.histories[key] == nil {
		m.histories[key], m.keys = &history{maybe: []state{{}}}, append(m.keys, key)
	}
	return m.histories[key]
}

// certain returns the key's state, if only one is possible.
func (m *model) certain(key string) (state, bool) {
	h := m.history(key)
	return h.maybe[0], len(h.maybe) == 1
}

func withState(list []state, s state) []state {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// key returns the key that a step works on, which is often the last to have changed.
func (m *model) key(s step) string {
	if s.pick%5 < 2 {
		return m.lastKey
	}
	return m.keys[s.pick/5%len(m.keys)]
}

// newLink returns the state that a creation would give, and the fields that ask for it.
func (m *model) newLink(limit int, once, custom bool) (state, servertest.Object) {
	l := &ledger{tag: fmt.Sprint("link", len(m.links)), limit: limit, once: once && limit > 0}
	m.links = append(m.links, l)
	s := state{link: l, url: m.newURL(l), custom: custom, endsKnown: true}
	fields := servertest.Object{"url": s.url, "tags": []string{l.tag}}
	if limit > 0 {
		fields["max_clicks"], fields["once_per_visitor"] = limit, l.once
	}
	return s, fields
}

// newURL returns a destination that no other has in it.
func (m *model) newURL(l *ledger) string {
	url := fmt.Sprintf("https://example.com/page%dof%s/", len(l.urls), l.tag)
	l.urls, m.byURL[url] = append(l.urls, url), l
	return url
}

// rule says whether a request succeeds on a state, and which state it leaves.
type rule func(state) (next state, succeeds bool)

// apply takes a request's answer into the model. promise is the one that a wrong answer would break.
func (w *world) apply(promise, key string, a answer, succeeded bool, r rule) {
	h := w.history(key)
	w.lastKey = key
	h.requests++
	refused := a.Status/100 == 2 || a.Status == http.StatusForbidden || a.Status == http.StatusNotFound || a.Status == http.StatusConflict
	var maybe, replaced []state
	by := a.from
	for _, s := range h.maybe {
		next, succeeds := r(s)
		if !succeeds {
			next = s
		}
		if a.unknown() {
			maybe = withState(maybe, s)
		} else if succeeds != succeeded || !succeeded && !refused {
			continue
		}
		if maybe = withState(maybe, next); next != s {
			replaced = append(replaced, s)
		}
		if a.unknown() || next == s || next.deleted && s.deleted {
			by = nil
		}
	}
	w.check(promise, len(maybe) > 0, "%q got %v, but holds one of %v", key, a.Response, h.maybe)
	w.narrow(h, maybe)
	for _, s := range replaced {
		h.past = append(h.past, former{s, a.came, by})
	}
}

func (w *world) narrow(h *history, maybe []state) {
	if len(maybe) > len(h.maybe) {
		w.count("outcomes: left unknown")
	} else if len(maybe) < len(h.maybe) {
		w.count("outcomes: narrowed")
	}
	h.maybe = maybe
}
