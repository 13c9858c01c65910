// Package accesslog writes a line of JSON for each request. No request waits for it: when the
// destination is too slow, lines are dropped and counted.
package accesslog

import (
	"bytes"
	"encoding/json"
	"io"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"
)

const (
	queueLength = 8192
	maxText     = 512
	// batchBytes are gathered for one write, unless the queue runs empty first.
	batchBytes = 64 << 10
)

// Entry is one request.
type Entry struct {
	Time      time.Time  `json:"time"`
	Method    string     `json:"method"`
	Host      string     `json:"host"`
	Path      string     `json:"path"`
	Status    int        `json:"status"`
	Seconds   float64    `json:"seconds"`
	Address   netip.Addr `json:"address,omitzero"`
	UserAgent string     `json:"user_agent,omitempty"`
}

// Log is safe for concurrent use.
type Log struct {
	queue   chan Entry
	dropped atomic.Int64
	ended   chan struct{}
	stop    chan struct{}
}

// New returns a Log that writes whole lines to w. It must be closed.
func New(w io.Writer) *Log {
	l := &Log{queue: make(chan Entry, queueLength), ended: make(chan struct{}), stop: make(chan struct{})}
	go l.run(w)
	return l
}

// Add copies e's texts, so a listener may reuse their bytes.
func (l *Log) Add(e Entry) {
	for _, text := range [...]*string{&e.Method, &e.Host, &e.Path, &e.UserAgent} {
		*text = strings.Clone((*text)[:min(len(*text), maxText)])
	}
	select {
	case l.queue <- e:
	default:
		l.dropped.Add(1)
	}
}

// Dropped counts the lines that there was no room for, or that could not be written.
func (l *Log) Dropped() int64 { return l.dropped.Load() }

func (l *Log) run(w io.Writer) {
	defer close(l.ended)
	var batch bytes.Buffer
	encoder := json.NewEncoder(&batch)
	for lines := int64(0); ; {
		select {
		case e := <-l.queue:
			_ = encoder.Encode(e) // an Entry has nothing that could fail
			if lines++; len(l.queue) > 0 && batch.Len() < batchBytes {
				continue
			}
			if _, err := batch.WriteTo(w); err != nil {
				l.dropped.Add(lines)
			}
			batch.Reset()
			lines = 0
		case <-l.stop:
			if len(l.queue) == 0 {
				return
			}
		}
	}
}

// Close waits until what is queued has been written, but no longer than timeout.
func (l *Log) Close(timeout time.Duration) {
	close(l.stop)
	select {
	case <-l.ended:
	case <-time.After(timeout):
	}
}
