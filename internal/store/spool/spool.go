// Package spool keeps clicks on a node's own disk while the database does not take them. Batches keep their
// writer and number, so the journal stores each once however often it is sent.
package spool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"pith/internal/analytics/click"
)

const (
	// patience is how long the journal is waited for. A kill may lose only a second of clicks.
	patience = 500 * time.Millisecond
	// maxSlots is how many processes may share a folder.
	maxSlots = 256
)

// ErrFull is why clicks are refused once the spool has reached its limit.
var ErrFull = errors.New("the spool of clicks is full")

// Spool is a click.Journal. It is safe for concurrent use.
type Spool struct {
	dir     string
	limit   int64
	journal atomic.Pointer[click.Journal]

	// draining has room for the one Drain that may run.
	draining chan struct{}
	// adopted counts the clicks that came from other processes, and waiting those in own.
	adopted, waiting atomic.Int64

	mu  sync.Mutex
	own *slot
}

// Open takes the first slot under dir that no other process has, with any clicks that were left in it. The
// slot may grow to limit bytes.
func Open(dir string, limit int64) (*Spool, error) {
	for n := range maxSlots {
		own, err := takeSlot(filepath.Join(dir, strconv.Itoa(n)))
		if err != nil {
			return nil, err
		} else if own != nil {
			s := &Spool{dir: dir, limit: limit, own: own, draining: make(chan struct{}, 1)}
			s.adopted.Store(own.clicks())
			s.waiting.Store(own.clicks())
			return s, nil
		}
	}
	return nil, fmt.Errorf("%d processes use %s already", maxSlots, dir)
}

// Attach names the journal. Until then, all clicks go to the disk.
func (s *Spool) Attach(journal click.Journal) { s.journal.Store(&journal) }

// AppendClicks stores batches in the journal, or else on the disk. One caller at a time may call it.
func (s *Spool) AppendClicks(ctx context.Context, batches []click.Batch) error {
	s.mu.Lock()
	empty := len(s.own.segments) == 0
	s.mu.Unlock()
	// The journal skips a batch with a lower number than one that it has, so none may overtake the spool.
	journal := s.journal.Load()
	if journal != nil && empty {
		brief, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if (*journal).AppendClicks(brief, batches) == nil {
			return nil
		}
	}
	err := s.write(batches)
	if err != nil && journal != nil && empty { // a database that is only slow is better than a disk that is full
		return (*journal).AppendClicks(ctx, batches)
	}
	return err
}

func (s *Spool) write(batches []click.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	record, clicks := encodeRecord(batches)
	if s.own.bytes()+int64(len(record)) > s.limit {
		return ErrFull
	}
	err := s.own.append(record, clicks)
	if err == nil {
		s.waiting.Add(clicks)
	}
	return err
}

// Drain moves this process's clicks to the journal, and deletes their files. It needs Attach.
func (s *Spool) Drain(ctx context.Context) error {
	select {
	case s.draining <- struct{}{}:
		defer func() { <-s.draining }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.drain(ctx, s.own, &s.mu, func(clicks int64) { s.waiting.Add(-clicks) })
}

// Adopt drains the slots of processes that have ended, and deletes their notes, which this process's own
// replaces. It needs Attach.
func (s *Spool) Adopt(ctx context.Context) error {
	names, err := os.ReadDir(s.dir)
	for _, name := range names {
		dir := filepath.Join(s.dir, name.Name())
		if _, noNote := os.Stat(filepath.Join(dir, noteName)); dir == s.own.dir || noNote != nil && len(segmentNumbers(dir)) == 0 {
			continue
		}
		other, takeErr := takeSlot(dir)
		if err = errors.Join(err, takeErr); other != nil {
			err = errors.Join(err, s.adopt(ctx, other))
		}
	}
	return err
}

func (s *Spool) adopt(ctx context.Context, other *slot) (err error) {
	defer func() { err = errors.Join(err, other.close()) }()
	_ = os.Remove(filepath.Join(other.dir, noteName)) // it may have none
	return s.drain(ctx, other, new(sync.Mutex), func(clicks int64) { s.adopted.Add(clicks) })
}

// drain sends the segments that a slot has now, oldest first. mu guards the slot.
func (s *Spool) drain(ctx context.Context, from *slot, mu *sync.Mutex, sent func(clicks int64)) error {
	mu.Lock()
	count := len(from.segments)
	mu.Unlock()
	for range count {
		mu.Lock()
		first := *from.segments[0]
		mu.Unlock()
		if err := s.send(ctx, first.path, first.bytes); err != nil {
			return err
		}
		// It stayed open during the try, so that an outage does not leave a file for each try.
		mu.Lock()
		last := *from.sealFirst()
		mu.Unlock()
		if last.bytes > first.bytes {
			if err := s.send(ctx, last.path, last.bytes); err != nil {
				return err
			}
		}
		mu.Lock()
		err := from.removeFirst()
		mu.Unlock()
		if err != nil {
			return err
		}
		sent(last.clicks)
	}
	return nil
}

// send stores the first size bytes of a segment, which all come from one writer.
func (s *Spool) send(ctx context.Context, path string, size int64) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if batches := decodeRecords(data[:min(size, int64(len(data)))]); len(batches) > 0 {
		return (*s.journal.Load()).AppendClicks(ctx, batches)
	}
	return nil
}

// Adjust corrects the counts of the queue that feeds s, which takes whatever s has accepted as stored.
func (s *Spool) Adjust(c click.Counts) click.Counts {
	adopted, waiting := s.adopted.Load(), s.waiting.Load()
	c.Accepted, c.Stored, c.Queued = c.Accepted+adopted, c.Stored+adopted-waiting, c.Queued+waiting
	return c
}

// Waiting returns the number of clicks on the disk.
func (s *Spool) Waiting() int64 { return s.waiting.Load() }

// Close frees the slot, and leaves its clicks for the next process.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own.close()
}
