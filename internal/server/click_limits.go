package server

import (
	"context"

	"pith/internal/analytics/fold"
	"pith/internal/link"
	"pith/internal/link/gate"
)

func (s *Server) newGate() *gate.Gate { return gate.New(s.store, s.countClicks) }

// countClicks brings one link's totals up to date, without waiting for the background jobs.
func (s *Server) countClicks(ctx context.Context, id link.ID) error {
	if err := s.clicks.Flush(ctx); err != nil {
		return err
	}
	if err := s.drainSpool(ctx); err != nil {
		return err
	}
	return fold.Link(ctx, s.store, id)
}
