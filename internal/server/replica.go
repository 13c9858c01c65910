package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/lookup/resolve"
	"pith/internal/store/spool"
)

// replicaState is the state behind --redis-holds all.
type replicaState struct {
	// name is that of the signpost, which leads a node from its options to its instance's keys.
	name       string
	signposted atomic.Bool
	// These belong to the job that writes the signpost.
	written     bool
	contestedAt time.Time

	// spool holds the clicks of the instance named in spoolOf. noted is the last note that was left in it.
	spool   *spool.Spool
	spoolOf string
	noted   resolve.Knowledge
	// attached is set once the spool leads to the database.
	attached bool
}

func (s *Server) openQueue(ctx context.Context) error {
	if !s.serve.holdsAll() {
		s.clicks = click.NewQueue(s.store, s.serve.ClickQueue)
		return nil
	}
	if s.replica.spoolOf != s.instance {
		s.stopStandby() // it has been serving another instance's links
	}
	return s.openSpool(ctx, s.instance)
}

// openSpool gives s a queue of clicks that ends in an instance's spool. Link IDs mean nothing to another
// instance, so each has a folder of its own.
func (s *Server) openSpool(ctx context.Context, instance string) error {
	rs := &s.replica
	if rs.spoolOf == instance {
		return nil
	}
	if err := s.closeSpool(ctx); err != nil {
		return err
	}
	opened, err := spool.Open(filepath.Join(s.serve.SpoolDir, instance), s.serve.SpoolMiB<<20)
	if err != nil {
		return fmt.Errorf("--spool-dir: %w", err)
	}
	rs.spool, rs.spoolOf, s.clicks = opened, instance, click.NewQueue(opened, s.serve.ClickQueue)
	return nil
}

// closeSpool does nothing without a spool. No visit may follow.
func (s *Server) closeSpool(ctx context.Context) error {
	rs := &s.replica
	if rs.spoolOf == "" {
		return nil
	}
	var err error
	if !rs.attached && s.clicks.Flush(ctx) != nil { // otherwise drainClicks has tried
		err = fmt.Errorf("dropped the clicks that --spool-dir had no room for, %d in all", s.clicks.Counts().Queued+s.clicks.Counts().Dropped)
	}
	if waiting := rs.spool.Waiting(); waiting > 0 {
		s.Log.Warn("clicks are waiting in --spool-dir, and the next node that starts with it will store them", "clicks", waiting)
	}
	if rs.attached {
		_ = rs.note(s.resolver) // its job has reported any failure
	}
	err = errors.Join(err, rs.spool.Close())
	rs.spoolOf = ""
	return err
}

// clickCounts counts the clicks in the spool as queued.
func (s *Server) clickCounts() click.Counts {
	if spooled := s.replica.spool; spooled != nil {
		return spooled.Adjust(s.clicks.Counts())
	}
	return s.clicks.Counts()
}

// drainSpool does nothing without a spool.
func (s *Server) drainSpool(ctx context.Context) error {
	if s.replica.spool == nil {
		return nil
	}
	return s.replica.spool.Drain(ctx)
}

// note leaves on the disk how far Redis must have come, so that a restart forgets no takedown.
func (rs *replicaState) note(r *resolve.Resolver) error {
	known := r.Knowledge()
	if known == rs.noted {
		return nil
	}
	text, err := json.Marshal(known)
	if err == nil {
		err = rs.spool.LeaveNote(text)
	}
	if err == nil {
		rs.noted = known
	}
	return err
}

func (rs *replicaState) readNotes() *resolve.Knowledge {
	all := &resolve.Knowledge{}
	for _, text := range rs.spool.Notes() {
		if known := (&resolve.Knowledge{}); json.Unmarshal(text, known) == nil {
			all.Add(known)
		}
	}
	return all
}

// redisFill returns the percentage of the keys that Redis holds, or nil without --redis-holds all. It is 100
// only if a node could start without the database.
func (s *Server) redisFill(ctx context.Context) *int64 {
	fill := s.resolver.Stats().Fill
	switch {
	case fill == nil:
		return nil
	case fill.Full && s.replica.signposted.Load():
		return new(int64(100))
	}
	counts, err := s.store.KeyCounts(ctx)
	if err != nil {
		return new(int64(0))
	}
	return new(min(99, fill.Keys*100/max(1, counts.Total())))
}
