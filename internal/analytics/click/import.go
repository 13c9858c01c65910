package click

import (
	"context"
	"net/netip"
	"time"

	"pith/internal/link"
	"pith/internal/visitor/agent"
)

// PastVisit is an entry in another service's log.
type PastVisit struct {
	Click
	From netip.Addr // if the log has it
	Bot  *bool      // if the service has judged that
	// Nth tells it from the link's other visits in the same second, counting from 1.
	Nth int64
}

// Second is a second in a link's past. The store keeps how many visits have been imported for each,
// which outlasts the visits themselves, and holds in whatever order a log is read.
type Second struct {
	Link link.ID
	At   int64 // Unix seconds
}

// Past is some visits of a log, ready to be stored.
type Past struct {
	visits []*Visit
	nth    []int64
}

// PastStore keeps imported visits.
type PastStore interface {
	// ImportedVisits returns how many visits have been imported for each of the seconds that has any.
	ImportedVisits(ctx context.Context, past *Past) (map[Second]int64, error)
	// ImportVisits stores those of the visits that it has not had before, and returns their number.
	ImportVisits(ctx context.Context, past *Past) (int, error)
}

// Historian reads one log. Like a Recorder, it is the last to see an address.
type Historian struct{ visitors *Visitors }

// NewHistorian returns a Historian with a secret that is never stored.
func NewHistorian() Historian { return Historian{NewVisitors(nil)} }

// Read makes visits of a log's entries.
func (h Historian) Read(entries []PastVisit) *Past {
	past, agents := &Past{}, map[string]agent.Agent{}
	for _, e := range entries {
		c := e.Click
		c.scrub()
		c.At, c.Flags = c.At.UTC().Truncate(time.Microsecond), Imported
		c.Referrer, c.UserAgent, c.City = trim(c.Referrer, MaxReferrer, e.From.AppendTo(nil)), trim(c.UserAgent, maxUserAgent, e.From.AppendTo(nil)), trim(c.City, maxPath, e.From.AppendTo(nil))
		if len(c.Country) != 2 {
			c.Country = ""
		}
		for _, text := range c.texts() {
			*text = storable(*text)
		}
		c.Visitor = h.visitors.Hash(e.From, c.UserAgent+c.Country+c.City, c.At)
		a, known := agents[c.UserAgent]
		if !known {
			a = agent.Parse(c.UserAgent)
			agents[c.UserAgent] = a
		}
		if e.Bot != nil {
			a.Bot = *e.Bot
		}
		past.visits, past.nth = append(past.visits, &Visit{Click: c, Agent: a}), append(past.nth, e.Nth)
	}
	return past
}

// Seconds returns the second of each visit.
func (p *Past) Seconds() []Second {
	seconds := make([]Second, len(p.visits))
	for i, v := range p.visits {
		seconds[i] = Second{v.Link, v.At.Unix()}
	}
	return seconds
}

// Beyond returns the visits that are not among those counted in had, and the counts that they raise.
func (p *Past) Beyond(had map[Second]int64) (*Load, map[Second]int64) {
	load, raised := &Load{}, map[Second]int64{}
	for i, second := range p.Seconds() {
		if p.nth[i] > had[second] {
			load.Visits, raised[second] = append(load.Visits, p.visits[i]), max(raised[second], p.nth[i])
		}
	}
	load.sort()
	return load, raised
}
