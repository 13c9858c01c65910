package certs

import (
	"context"
	"encoding/json"
	"time"
)

const (
	// askedBackoff caps the back-off of a name that clients ask for, since its DNS may have moved here.
	askedBackoff = time.Hour
	// restAfterIssue keeps a node with a wrong clock from ordering without end.
	restAfterIssue = time.Hour
)

// record is what the nodes share about one host. The key and the chain are in one setting, so that
// a crash cannot leave a key beside the wrong certificate.
type record struct {
	// PEM is the private key, followed by the chain.
	PEM string `json:"pem,omitempty"`
	// Meta is certmagic's description of the certificate, with the authority's renewal information.
	Meta json.RawMessage `json:"meta,omitempty"`
	// TriedAt is when the last order ended, on any node.
	TriedAt time.Time `json:"tried_at,omitzero"`
	// Failures counts the failed orders since the last success.
	Failures int `json:"failures,omitempty"`
	// Unreachable is set if the last order failed because the name did not lead the authority here.
	Unreachable bool `json:"unreachable,omitempty"`
}

// backoff is the time from TriedAt to the next order: a minute, then 15 minutes, doubling up to a
// day. An order may fail two challenges, and Let's Encrypt allows five failures an hour.
func (r record) backoff(asked bool) time.Duration {
	switch r.Failures {
	case 0:
		return restAfterIssue
	case 1:
		return time.Minute
	}
	wait := min(15*time.Minute<<min(r.Failures-2, 7), 24*time.Hour)
	if asked {
		return min(wait, askedBackoff)
	}
	return wait
}

func recordKey(host string) string { return "host/" + host }

func decodeRecord(text string) (r record, err error) {
	if text != "" {
		err = json.Unmarshal([]byte(text), &r)
	}
	return r, err
}

// record prefers a certificate that this node got and could not store yet.
func (s *storage) record(ctx context.Context, host string) (record, error) {
	s.mu.Lock()
	r, unsaved := s.unsaved[host]
	s.mu.Unlock()
	if unsaved {
		return r, nil
	}
	text, err := s.get(ctx, recordKey(host))
	if err != nil {
		return record{}, err
	}
	return decodeRecord(text)
}

// updateRecord stores a change even during a shutdown, since the change is the outcome of an order.
func (s *storage) updateRecord(ctx context.Context, host string, change func(*record)) error {
	return s.update(context.WithoutCancel(ctx), recordKey(host), func(old string) (string, error) {
		r, err := decodeRecord(old)
		if err != nil {
			return "", err
		}
		change(&r)
		text, err := json.Marshal(r)
		return string(text), err
	})
}
