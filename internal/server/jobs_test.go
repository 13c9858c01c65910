package server

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestAPanicFailsOneRoundOfAJob(t *testing.T) {
	t.Parallel()
	var logged strings.Builder
	s := &Server{Log: slog.New(slog.NewTextHandler(&logged, nil))}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rounds := 0
	round := &jobRound{turn: make(chan struct{}, 1), run: func(context.Context) error {
		switch rounds++; rounds {
		case 1:
			return context.DeadlineExceeded // an earlier failure must not keep the panic out of the log
		case 2, 3:
			panic("a bad row")
		case 4, 5:
			if failing, _ := s.monitor.failing.Load("job"); failing != (rounds == 4) {
				t.Errorf("before round %d, failing is %v", rounds, failing)
			}
		default:
			stop()
		}
		return nil
	}}
	s.repeat(ctx, "job", time.Millisecond, round.do)
	if text := logged.String(); strings.Count(text, "a bad row") != 1 || !strings.Contains(text, "jobs_test.go") {
		t.Errorf("the log should have the panic once, with its stack: %s", text)
	}
}
