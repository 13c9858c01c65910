package server

import (
	"errors"
	"time"

	"pith/internal/key/keygen"
	"pith/internal/store/restore"
)

// RestoreOptions are common to restoring and reconciling.
type RestoreOptions struct {
	SkipIDs *int64 `name:"skip-ids" placeholder:"N" help:"How far to move the counters on if no replaced database says where they stood (default: a billion, and 20,000 for each second of the backup's age)."`
}

// Skipper returns the rule for moving counters on. It heeds both the options in o and those that the
// server last ran with.
func (r RestoreOptions) Skipper(o LinkOptions) (restore.Skipper, error) {
	if r.SkipIDs != nil && *r.SkipIDs < 0 {
		return nil, errors.New("--skip-ids cannot be negative")
	}
	return func(savedOptions string, age time.Duration) (keygen.Skip, error) {
		var saved LinkOptions
		if err := saved.overlaySaved(savedOptions); err != nil {
			return keygen.Skip{}, err
		}
		given, givenErr := o.keys().SkipAfter(age)
		stored, storedErr := saved.keys().SkipAfter(age)
		skip := keygen.Skip{Floor: max(given.Floor, stored.Floor), IDs: max(given.IDs, stored.IDs)}
		if r.SkipIDs != nil {
			skip.IDs = *r.SkipIDs
		}
		return skip, errors.Join(givenErr, storedErr)
	}, nil
}
