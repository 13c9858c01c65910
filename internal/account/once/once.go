// Package once makes form submissions idempotent across nodes: a form is carried out at most once,
// and each repeat gets the first answer. Answers hold secrets, so they are stored encrypted under a
// key that only the sender can supply.
package once

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"pith/internal/base/delay"
)

const (
	// AnswerLife is how long an answer can be replayed. After that a repeat gets ErrAnswered.
	AnswerLife = 10 * time.Minute
	// RecordLife is how long a repeat is recognised. No session lasts longer.
	RecordLife = 30 * 24 * time.Hour
	// MaxAnswer bounds an answer, in bytes. The repeat of a form with a larger one gets ErrAnswered.
	MaxAnswer = 256 << 10

	// How many of a sender's newest submissions are kept. All signed-out users count as one sender.
	keptPerUser, keptForSignedOut = 200, 1000

	// grace is how long work continues after its client disconnects. A browser drops the first
	// request of a double click just before it sends the second.
	grace = 3 * time.Second
	// awaitTimeout is how long a repeat waits for the answer. It is below proxies' request
	// timeouts.
	awaitTimeout = 40 * time.Second
)

// The outcomes for a repeat that cannot be given the first answer.
var (
	ErrAnswered = errors.New("the form was carried out, and its answer is no longer kept")
	ErrPending  = errors.New("the form is still being carried out, or its node has stopped")
)

// Record is what is stored of a submission.
type Record struct {
	// Holder is a random number that identifies the request doing the work.
	Holder int64
	// Repeated is set once another request has waited for the answer.
	Repeated, Done bool
	// Answer is encrypted. It is empty after AnswerLife.
	Answer []byte
}

// Store keeps records for every node.
type Store interface {
	// ClaimSubmission stores a record for holder if id has none, and then trims the sender's
	// records to the newest keep. Otherwise it marks the existing record as repeated. It returns
	// the record.
	ClaimSubmission(ctx context.Context, id ID, holder int64, sender string, keep int) (Record, error)
	// Submission returns the zero Record if there is none.
	Submission(ctx context.Context, id ID) (Record, error)
	// FinishSubmission marks a record as done, and keeps it for the duration life.
	FinishSubmission(ctx context.Context, id ID, answer []byte, life time.Duration) error
	// DropSubmission removes a record.
	DropSubmission(ctx context.Context, id ID) error
}

// Submission is one sending of a form.
type Submission struct {
	// Key is the same for a repeat, and must not be guessable. It is never stored.
	Key Key
	// Sender is a user's name, or empty.
	Sender string
}

// Outcome is the result of the work.
type Outcome struct {
	// Answer is nil if there is none to keep.
	Answer []byte
	// Life is how long a repeat is recognised. It is 0 if the form was refused, and so may be sent again.
	Life time.Duration
}

// Ledger knows which submissions have been carried out.
type Ledger struct {
	Store Store
	Log   *slog.Logger
}

// Do calls work for the first submission, and returns nil, nil. For a repeat it returns the first
// call's answer. work's context has ctx's deadline. If ctx is cancelled, work gets a short grace
// period, and may finish if a repeat has arrived by then.
func (l Ledger) Do(ctx context.Context, s Submission, work func(context.Context) Outcome) (answer []byte, err error) {
	id, holder, keep := s.Key.id(), rand.Int64()|1, keptPerUser
	if s.Sender == "" {
		keep = keptForSignedOut
	}
	for ctx.Err() == nil {
		// Ignore cancellation: a cancelled claim might still commit, and then nobody would do the
		// work.
		record, err := l.Store.ClaimSubmission(context.WithoutCancel(ctx), id, holder, s.Sender, keep)
		if err == nil && record.Holder == holder {
			l.carryOut(ctx, s.Key, work)
			return nil, nil
		}
		if err == nil {
			record, err = l.await(ctx, id, record)
		}
		switch {
		case err != nil:
			return nil, err
		case record.Done:
			return s.Key.open(record.Answer)
		}
		// The first request was refused and has changed nothing, so this one gets its own try.
	}
	return nil, ctx.Err()
}

// await returns the record once it is done or gone.
func (l Ledger) await(ctx context.Context, id ID, record Record) (_ Record, err error) {
	start := time.Now()
	for pause := 10 * time.Millisecond; err == nil && record.Holder != 0 && !record.Done; pause = min(2*pause, time.Second/2) {
		if time.Since(start) > awaitTimeout {
			return record, ErrPending
		}
		if err = delay.For(ctx, pause); err == nil {
			record, err = l.Store.Submission(ctx, id)
		}
	}
	return record, err
}

func (l Ledger) carryOut(ctx context.Context, key Key, work func(context.Context) Outcome) {
	var outcome Outcome
	defer func() { l.record(context.WithoutCancel(ctx), key, outcome) }() // after a panic too
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		working, cancel = context.WithDeadline(working, deadline)
		defer cancel()
	}
	defer context.AfterFunc(ctx, func() {
		if delay.For(working, grace) != nil {
			return
		}
		if record, err := l.Store.Submission(working, key.id()); err != nil || !record.Repeated {
			stop()
		}
	})()
	outcome = work(working)
}

func (l Ledger) record(ctx context.Context, key Key, o Outcome) {
	var err error
	if o.Life == 0 {
		err = l.Store.DropSubmission(ctx, key.id())
	} else {
		err = l.Store.FinishSubmission(ctx, key.id(), key.seal(o.Answer), o.Life)
	}
	if err != nil {
		l.Log.Warn("cannot record the answer to a form; a repeat of the form will be refused", "error", err)
	}
}
