package click

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"pith/internal/link"
)

// QuarterWidth is the span of the smaller roll-ups. It divides the UTC offset of every time zone in
// use, so any local day is a whole number of quarters.
const QuarterWidth = 15 * time.Minute

// Other stands in a list for all the values that were too rare to keep.
const Other = "(other)"

const (
	// rollupFormat is the first byte of a roll-up's detail. Each item after it is a List, the length
	// of a value, the value and a count; the numbers are varints.
	rollupFormat = 1
	// A roll-up keeps at most this many values in a list, so that visitors cannot make it grow
	// without limit.
	maxListValues  = 500
	maxUnknownKeys = 100
)

var errBadRollup = errors.New("a roll-up is damaged or from a newer version")

// Subject is what roll-ups are kept for: a link, by its ID, or a domain, by a negative number.
type Subject int64

// DomainSubject returns the Subject of a domain.
func DomainSubject(name string) Subject {
	sum := sha256.Sum256([]byte(name))
	return -Subject(binary.BigEndian.Uint64(sum[:])>>2) - 1
}

// LinkSubject returns the Subject of a link.
func LinkSubject(id link.ID) Subject { return Subject(id) }

// List is one way to break clicks down. The numbers are stored.
type List uint8

// The lists. All but UnknownKeys count only people's clicks, and skip clicks whose value is empty.
const (
	Referrers List = iota
	Countries
	Cities
	Browsers
	Systems
	Devices
	Languages
	Variants
	Sources
	UnknownKeys
	// In a day's roll-up, these two hold the series: a value is one byte, the quarter's number.
	quarterClicks
	quarterBots
	lists
)

// Totals are the plain sums of a roll-up.
type Totals struct {
	Clicks    int64
	BotClicks int64
	// Visitors counts distinct people per UTC day, each at the time of their first click.
	Visitors int64
	Misses   int64
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Clicks += other.Clicks
	t.BotClicks += other.BotClicks
	t.Visitors += other.Visitors
	t.Misses += other.Misses
}

// RollupID names a Rollup.
type RollupID struct {
	Width   time.Duration // DayWidth or QuarterWidth
	Start   time.Time
	Subject Subject
}

// Rollup aggregates a subject's clicks over one span, for reports. It is one row however many
// values it has, so a report reads as many rows for ten million clicks as for a thousand.
type Rollup struct {
	RollupID
	Totals
	Detail []byte
}

func appendItem(detail []byte, list List, value string, n int64) []byte {
	detail = binary.AppendUvarint(append(detail, byte(list)), uint64(len(value)))
	return binary.AppendUvarint(append(detail, value...), uint64(n))
}

func eachItem(detail []byte, visit func(list List, value []byte, n int64)) error {
	if len(detail) == 0 || detail[0] != rollupFormat {
		return errBadRollup
	}
	for data := detail[1:]; len(data) > 0; {
		list := List(data[0])
		length, i := binary.Uvarint(data[1:])
		if list >= lists || i <= 0 || length == 0 || length > uint64(len(data)-1-i) {
			return errBadRollup
		}
		value := data[1+i : 1+i+int(length)]
		n, j := binary.Uvarint(data[1+i+len(value):])
		if j <= 0 {
			return errBadRollup
		}
		data = data[1+i+len(value)+j:]
		if value = scrubItem(list, value); value != nil {
			visit(list, value, int64(n))
		}
	}
	return nil
}
