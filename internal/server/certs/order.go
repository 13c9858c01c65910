package certs

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/mholt/acmez/v3/acme"

	"pith/internal/base/panics"
)

const (
	ordersAtOnce = 8
	// orderTimeout includes the wait for the host's lock. No order begins with under half of it left.
	orderTimeout = 2 * time.Minute
)

var errNotNow = errors.New("this is not the time for an order")

// attempt is one call of order. It reaches onEvent in the context, under attemptKey.
type attempt struct {
	host string
	// end keeps certmagic from retrying, which it would do for 30 days while it holds the host's lock.
	end      context.CancelFunc
	obtained bool
}

type attemptKey struct{}

// order makes one attempt to get or renew a host's certificate, unless another node does so first.
func (m *Manager) order(ctx context.Context, host string) {
	m.slots <- struct{}{} // never blocks for long once ctx has ended, since every order then returns
	defer func() { <-m.slots }()
	orderCtx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	a := &attempt{host: host, end: cancel}
	// RenewCertAsync also gets a first certificate. It blocks; the Sync variant would prompt on the terminal.
	err := panics.Catch(func() error {
		return m.config.RenewCertAsync(context.WithValue(orderCtx, attemptKey{}, a), host, false)
	})
	if err == nil {
		if stored, err := m.load(ctx, host); err == nil && a.obtained { // after an error, the next check loads it
			m.Log.Info("got a certificate", "host", host, "expires", stored.Leaf.NotAfter)
		}
	}
	m.change(host, func(h *hostState) {
		h.ordering, h.asked, h.storeError = false, false, nil
		if err == nil {
			h.failed = false
		} else if orderCtx.Err() == nil { // onEvent ends the context after every other failure
			h.storeError = err
		}
	})
}

// onEvent is called by certmagic. The events of an order come while this node holds the host's lock.
func (m *Manager) onEvent(ctx context.Context, event string, data map[string]any) error {
	a, ours := ctx.Value(attemptKey{}).(*attempt)
	switch {
	case !ours && event == "cert_obtaining": // the cache's goroutine knows nothing of the shared back-off
		return certmagic.ErrNoRetry{Err: errNotNow}
	case !ours:
	case event == "cert_obtaining" && !m.mayOrder(ctx, a.host):
		a.end()
		return errNotNow
	case event == "cert_obtained":
		a.obtained = true
	case event == "cert_failed":
		if err, _ := data["error"].(error); !errors.Is(ctx.Err(), context.Canceled) { // a shutdown is no failure
			m.noteFailure(ctx, a.host, err)
		}
		a.end()
	}
	return nil
}

// mayOrder checks the back-off again, because another node may have failed while this one waited for the lock.
func (m *Manager) mayOrder(ctx context.Context, host string) bool {
	deadline, _ := ctx.Deadline()
	r, err := m.storage.record(ctx, host)
	return err == nil && m.backoffIsOver(host, r) && time.Until(deadline) > orderTimeout/2
}

func (m *Manager) noteFailure(ctx context.Context, host string, failure error) {
	problem, _ := errors.AsType[acme.Problem](failure)
	_, validation := problem.Resource.(acme.Authorization)
	unreachable := validation && slices.Contains([]string{
		acme.ProblemTypeConnection, acme.ProblemTypeDNS, acme.ProblemTypeIncorrectResponse, acme.ProblemTypeTLS, acme.ProblemTypeUnauthorized,
	}, problem.Type)

	var wait time.Duration
	err := m.storage.updateRecord(ctx, host, func(r *record) {
		r.TriedAt, r.Failures, r.Unreachable = m.Now(), r.Failures+1, unreachable
		wait = r.backoff(false)
	})
	m.change(host, func(h *hostState) {
		h.failed, h.unreachable = true, unreachable
		if err != nil { // the back-off is not stored, so this node keeps one by itself
			h.nextCheck = m.Now().Add(checkEvery)
		}
	})

	level, message := slog.LevelError, "cannot get a certificate"
	if unreachable {
		message += "; check that the name leads here, on port 80 or 443"
	}
	if i := slices.Index(m.Hosts(), host); i < 0 { // any scanner can ask for an optional name
		level = slog.LevelInfo
	} else if i > 0 && unreachable {
		level = slog.LevelWarn
	}
	m.Log.Log(ctx, level, message, "host", host, "retry_in", wait.String(), "error", errors.Join(failure, err))
}
