package search

import (
	"context"
	"testing"
	"time"

	"pith/internal/link"
)

func TestASearchTakesTheCheaperWay(t *testing.T) {
	for _, c := range []struct {
		name       string
		candidates int
		scanTakes  time.Duration
		want       string
	}{
		{"a rare word", 10, 0, "index"},
		{"a word of every link", 10_000_000, 0, "order"},
		{"a word of all but the newest links", 10_000_000, time.Second, "order"},
		{"a word of some old links", 30_000, 10 * time.Second, "index"},
		{"a word of many old links", 1_000_000, time.Hour, "index"},
	} {
		page, err := Plans{
			CountCandidates: func(_ context.Context, limit int) (int, error) { return min(c.candidates, limit), nil },
			InOrder: func(ctx context.Context) ([]*link.Link, error) {
				if deadline, _ := ctx.Deadline(); c.scanTakes > 0 && time.Until(deadline) < c.scanTakes {
					return nil, context.DeadlineExceeded
				}
				return []*link.Link{{Key: "order"}}, nil
			},
			ByIndex: func(context.Context) ([]*link.Link, error) { return []*link.Link{{Key: "index"}}, nil },
		}.RunCheaper(t.Context())
		if err != nil || page[0].Key != c.want {
			t.Errorf("%s: got %v, %v; want the way by %s", c.name, page, err, c.want)
		}
	}
}
