package certs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/caddyserver/certmagic"
)

const (
	// A host's record is read every checkEvery, or every checkDueEvery while it needs a certificate.
	checkEvery    = 10 * time.Minute
	checkDueEvery = 15 * time.Second
)

// hostState is what this node knows about one host.
type hostState struct {
	nextCheck time.Time
	// asked is set if a client has wanted a certificate that was missing or expired, since the last order.
	asked    bool
	ordering bool
	// failed and unreachable describe the last order, by any node.
	failed, unreachable bool
	// storeError is why this node's last order could not begin.
	storeError error
}

// change edits a host's state under the lock.
func (m *Manager) change(host string, edit func(*hostState)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.hosts[host] == nil {
		m.hosts[host] = &hostState{}
	}
	edit(m.hosts[host])
}

func (m *Manager) state(host string) hostState {
	m.mu.Lock()
	defer m.mu.Unlock()
	if h := m.hosts[host]; h != nil {
		return *h
	}
	return hostState{}
}

// Maintain loads the certificates that other nodes have got, and starts an order for each that is
// missing or due. The orders run until ctx ends. One goroutine should call Maintain every second or
// so. It returns only the store's errors.
func (m *Manager) Maintain(ctx context.Context) error {
	hosts, optional := m.Hosts(), m.Optional()
	m.forgetAllBut(slices.Concat(hosts, optional))
	optional = slices.DeleteFunc(optional, func(host string) bool { return !m.state(host).asked && m.held(host) == nil })
	for _, host := range slices.Concat(hosts, optional) {
		if h := m.state(host); h.ordering || m.Now().Before(h.nextCheck) {
			continue
		}
		if err := m.check(ctx, host); err != nil {
			return err
		}
	}
	return m.storage.saveIssued(ctx)
}

func (m *Manager) forgetAllBut(hosts []string) {
	slices.Sort(hosts)
	m.mu.Lock()
	defer m.mu.Unlock()
	for host := range m.hosts {
		if _, wanted := slices.BinarySearch(hosts, host); !wanted {
			delete(m.hosts, host)
			m.cache.RemoveManaged([]certmagic.SubjectIssuer{{Subject: host}})
		}
	}
}

// check reads what the nodes share about a host, and starts an order if one is due.
func (m *Manager) check(ctx context.Context, host string) error {
	r, err := m.storage.record(ctx, host)
	if err != nil {
		return err
	}
	stored, err := m.load(ctx, host)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	if !missing && !stored.NeedsRenewal(m.config) {
		m.change(host, func(h *hostState) { *h = hostState{nextCheck: m.Now().Add(checkEvery)} })
		return nil
	}
	order := m.backoffIsOver(host, r)
	m.change(host, func(h *hostState) {
		h.nextCheck, h.ordering = m.Now().Add(checkDueEvery), order
		h.failed, h.unreachable = r.Failures > 0, r.Unreachable
	})
	if order {
		if missing && r.PEM != "" {
			m.Log.Warn("the stored certificate cannot be read, and will be replaced", "host", host)
		}
		m.orders.Go(func() { m.order(ctx, host) })
	}
	return nil
}

// backoffIsOver ignores a back-off from before this node started, since the operator has probably fixed something.
func (m *Manager) backoffIsOver(host string, r record) bool {
	return r.Failures > 0 && r.TriedAt.Before(m.started) || !m.Now().Before(r.TriedAt.Add(r.backoff(m.state(host).asked)))
}

// OrderFailed reports whether a host needs a certificate and its last order, on any node, failed.
func (m *Manager) OrderFailed(host string) bool { return m.state(host).failed }

// Failing returns an error while a host that is not optional cannot get its certificate. It leaves
// out a name that does not lead here, other than the first host: such a domain may stay in the
// database for ever, and the next failure would go unnoticed behind it.
func (m *Manager) Failing() error {
	for i, host := range m.Hosts() {
		switch h := m.state(host); {
		case h.storeError != nil:
			return fmt.Errorf("cannot order a certificate for %s: %w", host, h.storeError)
		case h.failed && (i == 0 || !h.unreachable):
			return fmt.Errorf("the last order of a certificate for %s failed", host)
		}
	}
	return nil
}
