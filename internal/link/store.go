package link

import (
	"context"
	"errors"
	"time"
)

// Store keeps links. A write returns only once it is durable and in the change feed.
type Store interface {
	// Insert tries each draft on its own merits and reports on them in order.
	Insert(ctx context.Context, drafts []*Draft) ([]Outcome, error)
	// Modify locks the links that exist among ids and applies change to a copy of each, in one
	// transaction with the entries in their histories. It may call change more than once for a link.
	Modify(ctx context.Context, ids []ID, edit Edit, change func(*Link) Verdict) ([]Revision, error)

	// Hold takes the claims that are free.
	Hold(ctx context.Context, claims []Claim) error
	// SweepVisits removes the visits and roll-ups of the links that Modify has erased.
	SweepVisits(ctx context.Context) error

	// Link returns nil if there is no such link. It does return a deleted one.
	Link(ctx context.Context, id ID) (*Link, error)
	// Target returns nil if the key was never used.
	Target(ctx context.Context, address string) (*Target, error)
	// Holder returns the value under which a claim is held, or 0.
	Holder(ctx context.Context, hash ClaimHash) (int64, error)
	// List, like Events, stops early at the first item after those that reach MaxPageBytes.
	List(ctx context.Context, q Query) ([]*Link, error)
	Count(ctx context.Context, f Filter, now time.Time) (int64, error)
	// Recyclable returns generated keys that ended no later than before, oldest first.
	// A length of 0 means any.
	Recyclable(ctx context.Context, domain string, before time.Time, length, limit int) ([]*Target, error)
	Census(ctx context.Context) (Census, error)
	// Events returns a link's events with versions in (after, upTo].
	Events(ctx context.Context, id ID, after, upTo int64, oldestFirst bool, limit int) ([]Event, error)
	DomainStore
	PolicyStore
	BrowseStore
	ImportStore
}

// Draft is a link to be inserted.
type Draft struct {
	Link *Link
	// Scheme is what the main key counts as in the Census. Aliases count as ForeignScheme.
	Scheme string
	Claims []Claim
	Takes  Takes
}

// Takes holds, by key, the version of each tombstone that a link may replace.
type Takes map[string]int64

// After returns a version that is above both version and every tombstone's.
func (t Takes) After(version int64) int64 {
	for _, v := range t {
		version = max(version, v)
	}
	return version + 1
}

// Edit describes a call of Modify.
type Edit struct {
	Actor  string
	Action Action
	Takes  Takes
}

// ErrKeyTaken is why Modify fails if a link would gain a key that is neither free nor in Takes.
var ErrKeyTaken = errors.New("a key is taken")

// Result says what became of a Draft.
type Result int

// The results of an insertion.
const (
	Stored    Result = iota
	KeyTaken         // by another link, even a deleted one
	ClaimHeld        // an exclusive claim is held under another value
	TryAgain         // it lost a claim to a neighbour that then failed
	Refused          // the database would not take this one draft
)

// Outcome is the Result for one Draft.
type Outcome struct {
	Result Result
	Key    string // KeyTaken: the first of the link's keys that was
	Claim  int    // ClaimHeld: the first of the draft's claims that was lost
	Holder int64  // ClaimHeld: the value that holds it
	Err    error  // Refused: why
}

// Verdict tells Modify what to do with a link.
type Verdict int

// The verdicts.
const (
	Keep  Verdict = iota
	Save          // store the changed link under the next version
	Erase         // as Save for the key, and remove the link, its counters and its history
)

// Revision is a link that Modify changed.
type Revision struct {
	// Targets are those of the keys that it had or has.
	Targets []*Target
}

// Presence is what an Index knows of a key without asking the database.
type Presence int

// The kinds of knowledge.
const (
	Unknown Presence = iota
	Absent
	Probable
)

// Index is this process's memory of the keys.
type Index interface {
	// Presence may overlook what other processes wrote since the last Sync.
	Presence(address string) Presence
	Domains(ctx context.Context) (Domains, error)
	Policy(ctx context.Context) (*Policy, error)
	Sync(ctx context.Context) error
	// Publish makes committed targets visible to this process's redirects at once.
	Publish(targets []*Target)
}

// NoIndex is the Index of a process that serves no redirects.
type NoIndex struct{ Store }

// Presence knows nothing.
func (NoIndex) Presence(string) Presence { return Unknown }

// Sync has nothing to catch up on.
func (NoIndex) Sync(context.Context) error { return nil }

// Publish has nobody to tell.
func (NoIndex) Publish([]*Target) {}
