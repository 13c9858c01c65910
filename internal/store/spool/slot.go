package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"pith/internal/base/partial"
)

const (
	// segmentBytes ends a segment, which is stored in one transaction.
	segmentBytes = 1 << 20
	// segmentSuffix names the format. Give a new layout another, and go on reading this one.
	segmentSuffix = ".clicks1"
)

// slot is a folder that one process has locked. The lock ends with the process.
type slot struct {
	dir      string
	lock     *flock.Flock
	segments []*segment // oldest first
	next     int64
	// open is the last segment's file, while records may be added to it.
	open *os.File
}

// segment is a file of one process's records.
type segment struct {
	path          string
	bytes, clicks int64
}

// takeSlot returns nil if another process has the slot.
func takeSlot(dir string) (*slot, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &slot{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, err
	}
	for _, n := range segmentNumbers(dir) {
		found := &segment{path: s.path(n)}
		data, err := os.ReadFile(found.path)
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
		for _, b := range decodeRecords(data) {
			found.clicks += b.Clicks
		}
		found.bytes, s.next = int64(len(data)), n+1
		s.segments = append(s.segments, found)
	}
	return s, nil
}

func segmentNumbers(dir string) (numbers []int64) {
	names, _ := os.ReadDir(dir) // a file that is not a slot has none
	for _, name := range names {
		if text, found := strings.CutSuffix(name.Name(), segmentSuffix); found {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				numbers = append(numbers, n)
			}
		}
	}
	slices.Sort(numbers)
	return numbers
}

func (s *slot) path(n int64) string { return filepath.Join(s.dir, fmt.Sprint(n, segmentSuffix)) }

func (s *slot) bytes() (total int64) {
	for _, each := range s.segments {
		total += each.bytes
	}
	return total
}

func (s *slot) clicks() (total int64) {
	for _, each := range s.segments {
		total += each.clicks
	}
	return total
}

// append returns once the record is on the disk. After a failure, the next record overwrites what was written.
func (s *slot) append(record []byte, clicks int64) (err error) {
	if s.open == nil {
		if s.open, err = os.OpenFile(s.path(s.next), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
		s.segments, s.next = append(s.segments, &segment{path: s.open.Name()}), s.next+1
		_ = partial.SyncFolder(s.dir) // a failure is no reason to drop clicks
	}
	last := s.segments[len(s.segments)-1]
	if _, err = s.open.WriteAt(record, last.bytes); err == nil {
		err = s.open.Sync()
	}
	if err != nil {
		if last.bytes == 0 { // an empty segment would keep clicks from going straight to the journal
			s.seal()
			s.segments, s.next = s.segments[:len(s.segments)-1], s.next-1
			_ = os.Remove(last.path) // the next try truncates it
		}
		return err
	}
	if last.bytes, last.clicks = last.bytes+int64(len(record)), last.clicks+clicks; last.bytes >= segmentBytes {
		s.seal()
	}
	return nil
}

func (s *slot) seal() {
	if s.open != nil {
		_ = s.open.Close() // each record has been synced
		s.open = nil
	}
}

// sealFirst returns the oldest segment, which will not grow any more.
func (s *slot) sealFirst() *segment {
	if len(s.segments) == 1 {
		s.seal()
	}
	return s.segments[0]
}

func (s *slot) removeFirst() error {
	if err := os.Remove(s.segments[0].path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	s.segments = s.segments[1:]
	return nil
}

func (s *slot) close() error {
	s.seal()
	return s.lock.Unlock()
}
