package linkimport

import (
	"time"

	"pith/internal/link"
	"pith/internal/link/create"
)

// Row is a link as another service had it.
type Row struct {
	link.Fields
	Domain string
	// Keys has the main key first. With none, one is generated.
	Keys []string
	// Joining are the keys of other rows, which become aliases only if one of Keys comes in.
	Joining   []string
	CreatedAt time.Time // zero: now
	// Clicks is the other service's total, if it is known.
	Clicks *int64
	// OwnClicks means that the total may be this instance's own count, which an existing link has already.
	OwnClicks bool
	// Locked means that it had a password. Until it has one here, it is disabled.
	Locked bool
	// Through holds the short links of this instance that it may lead to, since they came in with it.
	Through []string
	// Copied is the destination at the end of Through. A link here that leads straight there is the same link.
	Copied string
}

// Mode holds for every call of one import.
type Mode struct {
	Overwrite, DryRun bool
	// Planned are domains that a dry run takes to exist.
	Planned []string
	// Headroom, if set, is what a dry run uses up in place of the rate limits.
	Headroom *create.Headroom
	// Count returns how many times it has been called with name. It tells equal rows with no key apart.
	Count func(name string) uint64
}

// Status says what became of an Row.
type Status int

// The pending.
const (
	Unchanged Status = iota
	Added
	Updated
	Differs    // the link is here with other settings, which were left as they are
	Unfinished // the call failed before it had stored anything of this one
)

// Result is the answer to one Row.
type Result struct {
	Status Status
	ID     link.ID
	// Keys are those of the Row that lead to the link. Lost says why each of the others does not.
	Keys []string
	Lost []error
	// NotJoined says why a key in Joining does not. The others are among Keys.
	NotJoined map[string]error
	// URL is where the link leads afterwards. Was is where it led before, if that is another place.
	URL, Was string
	Err      error
}
