package block

import (
	"encoding/binary"
	"slices"
	"sync"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/base/yield"
	"pith/internal/link"
)

// Reader decodes one block at a time, and each column only when it is first used. After a failure it gives
// empty values, and Err reports the failure.
type Reader struct {
	Label
	// Task, if set, is yielded to between columns.
	Task *yield.Task

	compressor
	sections        [sections][]byte
	runs            []run
	flags, quarters numbers
	rows            int
	firstQuarter    rollup.Quarter
	columns         [textColumns]column
	ids, times      []int64 // empty until they are decoded
	damaged         bool

	decompressed []byte
	selected     []uint16
	allowed      [MaxVisits]verdict
	channels     click.Channels
	counts       [MaxVisits]int32 // all zeros between uses
	counted      []uint16
}

// run is consecutive rows of one link on one domain.
type run struct {
	link       link.ID
	start, end uint16
}

var readers = sync.Pool{New: func() any { return &Reader{} }}

// NewReader returns a Reader, which the caller must Release.
func NewReader(task *yield.Task) *Reader {
	r := readers.Get().(*Reader)
	r.Task = task
	return r
}

// Release gives the Reader's memory back.
func (r *Reader) Release() {
	r.sections, r.Task = [sections][]byte{}, nil
	readers.Put(r)
}

// Open starts on a block, whose bytes must not change while it is read. Its Details may be nil if only
// counts are wanted.
func (r *Reader) Open(b *Block) error {
	r.Label, r.firstQuarter, r.sections = b.Label, quarterAt(b.FirstAt), [sections][]byte{}
	r.runs, r.rows, r.ids, r.times, r.damaged = r.runs[:0], 0, r.ids[:0], r.times[:0], true
	for i := range r.columns {
		c := &r.columns[i]
		c.decoded, c.pieces, c.kept = false, c.pieces[:0], nil
	}
	if len(b.Facts) == 0 || b.Facts[0] != format || b.Details != nil && (len(b.Details) == 0 || b.Details[0] != format) {
		return ErrDamaged
	}
	rows, n := binary.Uvarint(b.Facts[1:])
	if n <= 0 || rows == 0 || rows > MaxVisits || !split(b.Facts[1+n:], r.sections[:factSections]) ||
		b.Details != nil && !split(b.Details[1:], r.sections[factSections:]) || len(r.sections[visitorSection]) != 8*int(rows) {
		return ErrDamaged
	}
	r.rows = int(rows)
	r.damaged = !r.readRuns() || !r.readNumbers(r.sections[flagSection], &r.flags, r.rows) ||
		!r.readNumbers(r.sections[quarterSection], &r.quarters, r.rows)
	return r.Err()
}

func split(data []byte, into [][]byte) (ok bool) {
	for i := range into {
		if into[i], data, ok = cutWithLength(data); !ok {
			return false
		}
	}
	return len(data) == 0
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (r *Reader) readRuns() bool {
	data, _, ok := r.decompress(r.sections[linkSection], &r.decompressed)
	last := run{link: r.FirstLink}
	for ok && len(data) > 0 {
		step, i := binary.Uvarint(data)
		rows, j := binary.Uvarint(data[max(i, 0):])
		if i <= 0 || j <= 0 || rows == 0 || rows > uint64(r.Len()-int(last.end)) {
			return false
		}
		last = run{last.link + link.ID(step), last.end, last.end + uint16(rows)}
		r.runs, data = append(r.runs, last), data[i+j:]
	}
	return int(last.end) == r.Len()
}

// Err returns ErrDamaged if any part of the block could not be decoded.
func (r *Reader) Err() error {
	if r.damaged {
		return ErrDamaged
	}
	return nil
}

// Len is the number of rows.
func (r *Reader) Len() int { return r.rows }

func (r *Reader) allFlags(row uint16) click.Flags { return click.Flags(r.flags.at(row)) }

// Flags returns a row's flags.
func (r *Reader) Flags(row uint16) click.Flags { return r.allFlags(row) &^ botFlag }

// Bot reports whether a row is a bot's.
func (r *Reader) Bot(row uint16) bool { return r.allFlags(row)&botFlag != 0 }

// Quarter returns the quarter of an hour that holds a row.
func (r *Reader) Quarter(row uint16) rollup.Quarter {
	return r.firstQuarter + rollup.Quarter(r.quarters.low[row])
}

// Domain returns a row's domain, which is valid until the next Open.
func (r *Reader) Domain(row uint16) string { return r.text(domainColumn, row) }

// KeptDomain is Domain with a result that stays valid.
func (r *Reader) KeptDomain(row uint16) string { return r.keptText(domainColumn, row) }

func (r *Reader) visitor(row uint16) uint64 {
	return binary.LittleEndian.Uint64(r.sections[visitorSection][8*int(row):])
}

// ID returns a row's ID, from the Details.
func (r *Reader) ID(row uint16) int64 { return r.sums(&r.ids, idSection, r.FirstID)[row] }

// At returns a row's time in Unix microseconds, from the Details.
func (r *Reader) At(row uint16) int64 { return r.sums(&r.times, timeSection, r.FirstAt)[row] }

// sums decodes a section of differences, unless it has been decoded.
func (r *Reader) sums(into *[]int64, section int, sum int64) []int64 {
	if len(*into) > 0 {
		return *into
	}
	data, _, _ := r.decompress(r.sections[section], &r.decompressed)
	*into = resize(*into, r.Len())
	for i := range *into {
		step, n := binary.Varint(data)
		sum, data, r.damaged = sum+step, data[max(n, 0):], r.damaged || n <= 0
		(*into)[i] = sum
	}
	return *into
}
