package click

import (
	"context"
	"net/netip"
	"time"

	"pith/internal/account/audit"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/visitor/agent"
	"pith/internal/visitor/campaign"
)

// PastVisit is an entry in another service's log.
type PastVisit struct {
	Click
	From netip.Addr // if the log has it
	Bot  *bool      // the service's own verdict, if the log has it
	// Nth numbers the link's visits within one second, from 1.
	Nth int64
}

// Second identifies one second of one link's history. The store counts the imported visits for each
// Second to detect duplicates, even after the visits are deleted and in whatever order a log is
// read.
type Second struct {
	Link link.ID
	At   int64 // Unix seconds
}

// Past is a batch of imported visits, ready to be stored.
type Past struct {
	visits []*Visit
	nth    []int64
}

// PastStore keeps imported visits.
type PastStore interface {
	// ImportedVisits returns how many visits have been imported for each of the seconds that has any.
	ImportedVisits(ctx context.Context, past *Past) (map[Second]int64, error)
	// ImportVisits stores the visits that were not imported before, and returns their number.
	ImportVisits(ctx context.Context, past *Past, entries ...audit.Entry) (int, error)
}

// LogConverter converts one imported log to visits. Like a Recorder, it hashes IP addresses and passes
// none on.
type LogConverter struct{ visitors *Visitors }

// NewLogConverter returns a LogConverter with a secret that is never stored.
func NewLogConverter() LogConverter { return LogConverter{NewVisitors(nil, nil)} }

// Read converts log entries to visits.
func (lc LogConverter) Read(entries []PastVisit) *Past {
	past, agents := &Past{}, map[string]agent.Agent{}
	for _, e := range entries {
		c := e.Click
		c.Referrer = weburl.Referrer(c.Referrer)
		c.At, c.Flags = c.At.UTC().Truncate(time.Microsecond), Imported
		c.Referrer, c.UserAgent, c.City = trim(c.Referrer, MaxReferrer, e.From.AppendTo(nil)), trim(c.UserAgent, maxUserAgent, e.From.AppendTo(nil)), trim(c.City, maxPath, e.From.AppendTo(nil))
		if len(c.Country) != 2 {
			c.Country = ""
		}
		for _, text := range c.texts() {
			*text = Storable(*text)
		}
		c.UTM = campaign.Tags{}.Resolve(c.Destination)
		c.Visitor = lc.visitors.Hash(e.From, c.UserAgent+c.Country+c.City, c.At)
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

// Beyond returns the visits that exceed the per-second counts in had, and the new counts for those
// seconds.
func (p *Past) Beyond(had map[Second]int64) (visits []*Visit, raised map[Second]int64) {
	raised = map[Second]int64{}
	for i, second := range p.Seconds() {
		if p.nth[i] > had[second] {
			visits, raised[second] = append(visits, p.visits[i]), max(raised[second], p.nth[i])
		}
	}
	return visits, raised
}
