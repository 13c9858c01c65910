package certs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"
)

const (
	orderTimeout = 2 * time.Minute
	// lease is how long the other nodes leave an order to a node that may have died.
	lease = orderTimeout + time.Minute
	// firstBackoff is multiplied by four after each failure, which makes five tries in the first
	// hour: as many failures as Let's Encrypt allows.
	firstBackoff = 15 * time.Second
	// rest is the longest back-off. It also follows each success, lest a wrong clock order without end.
	rest = time.Hour
	// saveTimeout is for noting an order's outcome, which is done even during a stop.
	saveTimeout = 5 * time.Second
)

// Maintain takes up the certificates that other nodes have got, and orders those that are missing or
// due. It is for one goroutine to call again and again. It logs a failed order, and returns only the
// store's errors.
func (m *Manager) Maintain(ctx context.Context) error {
	hosts, optional := m.Hosts(), m.Optional()
	m.forgetAllBut(slices.Concat(hosts, optional))
	for _, host := range slices.Concat(hosts, m.askedFor(optional)) {
		due, err := m.review(ctx, host)
		if due != nil {
			err = m.renew(ctx, due)
		}
		if err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return nil
}

// askedFor returns those of the optional names that a client has asked for, or that have a certificate to renew.
func (m *Manager) askedFor(optional []string) []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(optional), func(host string) bool { return !m.asked[host] && m.held[host] == nil })
}

// Failing returns an error while a host's last order has failed. It is for Maintain's goroutine.
func (m *Manager) Failing() error {
	for _, host := range m.Hosts() {
		if m.failed[host] {
			return fmt.Errorf("the last order of a certificate for %s failed", host)
		}
	}
	return nil
}

func (m *Manager) forgetAllBut(hosts []string) {
	wanted := make(map[string]bool, len(hosts))
	for _, host := range hosts {
		wanted[host] = true
	}
	maps.DeleteFunc(m.nextLook, func(host string, _ time.Time) bool { return !wanted[host] })
	maps.DeleteFunc(m.failed, func(host string, _ bool) bool { return !wanted[host] })
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.asked, func(host string, _ bool) bool { return !wanted[host] })
	maps.DeleteFunc(m.held, func(host string, _ *certificate) bool { return !wanted[host] })
}

// review returns a host's record if this node may order a certificate for it now.
func (m *Manager) review(ctx context.Context, host string) (*record, error) {
	now := m.Now()
	next, seen := m.nextLook[host]
	if now.Before(next) {
		return nil, nil
	}
	r, err := m.read(ctx, host)
	if err != nil {
		return nil, err
	}
	m.nextLook[host], m.failed[host] = now, r.Failures > 0
	c, err := m.adopt(r)
	if err != nil {
		m.Log.Warn("the stored certificate cannot be read, and will be replaced", "host", host, "error", err)
	}
	switch {
	case c != nil && now.Before(c.renewAt()):
		if c.pem != r.PEM { // the store failed when it was issued
			r.PEM, r.Order, r.Failures = c.pem, nil, 0
			if err := m.save(ctx, r); err != nil {
				return nil, err
			}
		}
		m.nextLook[host], m.failed[host] = c.renewAt(), false
	case !now.Before(r.NotBefore), !seen && r.Order == nil && r.Failures > 0:
		// A restart cuts a back-off short: the operator has probably mended something.
		return r, nil
	case r.Order == nil:
		m.nextLook[host] = now.Add(firstBackoff)
	}
	return nil, nil
}

// renew takes the lease, orders, and stores the outcome.
func (m *Manager) renew(ctx context.Context, r *record) error {
	r.Order, r.NotBefore = &order{ID: rand.Text()}, m.Now().Add(lease)
	if err := m.save(ctx, r); err != nil {
		return err
	}
	c, err := m.obtain(ctx, r)
	r.Order = nil
	switch {
	case err == nil:
		m.mu.Lock()
		m.held[r.host] = c
		m.mu.Unlock()
		r.PEM, r.Failures, r.NotBefore = c.pem, 0, m.Now().Add(rest)
		m.Log.Info("got a certificate", "host", r.host, "expires", c.Leaf.NotAfter)
	case errors.Is(err, errOvertaken):
		return err
	case ctx.Err() != nil:
		r.NotBefore = m.Now()
	default:
		wait := min(firstBackoff<<(2*min(r.Failures, 4)), rest)
		r.Failures, r.NotBefore = r.Failures+1, m.Now().Add(wait)
		level := slog.LevelError
		if !slices.Contains(m.Hosts(), r.host) { // any scanner can ask for an optional name
			level = slog.LevelInfo
			m.mu.Lock()
			delete(m.asked, r.host)
			m.mu.Unlock()
		}
		m.Log.Log(ctx, level, "cannot get a certificate; check that the name leads here, on port 80 or 443", "host", r.host, "retry_in", wait.String(), "error", err)
	}
	m.failed[r.host] = r.Failures > 0
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	return m.save(ctx, r)
}
