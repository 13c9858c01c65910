package abuse

import (
	"context"
	"fmt"
	"hash/crc64"
	"strings"
	"time"
	"unicode"

	"pith/internal/base/limit"
	"pith/internal/link"
)

const (
	// maxWriters bounds the reports that are being stored, so that a flood leaves the database to others.
	maxWriters   = 2
	writeTimeout = 10 * time.Second
	// perLinkAndDay keeps one network from moving a link up the queue by itself.
	perLinkAndDay = 3
	// networksPerBlock is how many networks' allowances one block of addresses has.
	networksPerBlock = 10
)

// Sender tells visitors apart for the rate limits, by keyed hashes that are never stored with a report.
type Sender struct {
	// Block is the wider range that one customer of a provider may have, with many networks in it.
	Network, Block uint64
}

// Receiver takes visitors' reports.
type Receiver struct {
	*Service
	limiter *limit.Limiter
	rate    limit.Rate
}

// NewReceiver returns a Receiver that takes reports from one network at rate.
func (s *Service) NewReceiver(limiter *limit.Limiter, rate limit.Rate) Receiver {
	return Receiver{s, limiter, rate}
}

// Receive queues a visitor's report. The same report from the same network counts once, as after a double click.
func (s Receiver) Receive(ctx context.Context, from Sender, id link.ID, r Report) error {
	r.At, r.Details, r.Destination = link.StoredTime(s.Now()), plainText(r.Details), r.Destination[:min(len(r.Destination), maxDestination)]
	if err := r.check(); err != nil {
		return err
	}
	digest := crc64.Checksum([]byte(string(r.Reason)+" "+r.Details), crc64.MakeTable(crc64.ISO))
	repeat := limit.Quota{Name: fmt.Sprintf("report:%x:%d:%x", from.Network, id, digest), Rate: limit.Rate{Count: 1, Window: time.Hour}}
	if s.limiter.Wait(repeat) > 0 {
		return nil
	}
	quotas := []limit.Quota{
		{Name: fmt.Sprintf("reports:%x", from.Network), Rate: s.rate},
		{Name: fmt.Sprintf("reports-in-block:%x", from.Block), Rate: s.rate.Times(networksPerBlock)},
	}
	if !s.rate.Off() {
		quotas = append(quotas, limit.Quota{Name: fmt.Sprintf("reports:%x:%d", from.Network, id), Rate: limit.Rate{Count: perLinkAndDay, Window: 24 * time.Hour}})
	}
	if wait := s.limiter.Take(ctx, 1, quotas...); wait > 0 {
		return limit.Refusal("reports", wait)
	}
	if s.limiter.Take(ctx, 1, repeat) > 0 { // it was sent twice at once, or to another node
		s.limiter.Return(ctx, 1, quotas...)
		return nil
	}
	err := s.store(ctx, id, r)
	if err != nil {
		s.limiter.Return(ctx, 1, append(quotas, repeat)...)
	}
	return err
}

// store goes on if the visitor hangs up, as a browser does for the first click of a double click.
func (s *Service) store(ctx context.Context, id link.ID, r Report) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
		return s.Store.AddAbuseReport(ctx, id, func(c *Case, keptInAll int64) { c.add(r, keptInAll) })
	case <-ctx.Done():
		return ctx.Err()
	}
}

// plainText drops what could disturb a terminal or reverse the text around it. It does not refuse, since a
// visitor cannot see such characters.
func plainText(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text))
}
