// Package block stores visits by column. A block is up to MaxVisits visits of one day, sorted by link and
// time. Each column is compressed apart, so a report decodes only the columns that it needs.
package block

import (
	"errors"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

const (
	// MaxVisits is the most visits in a block, which keeps the codes of its dictionaries within 16 bits.
	MaxVisits = 8192
	// maxText ends a block early if its visits have long texts.
	maxText = 2 << 20
	// visitWeight is roughly the bytes that a visit takes in a Table, apart from its texts.
	visitWeight = 64
	// format is the first byte of a block's Facts and Details.
	format = 1
)

// ErrDamaged is the error for a block that cannot be decoded.
var ErrDamaged = errors.New("some stored visits are damaged or from a newer version")

// Label is what is known of a block without reading it. Times are Unix microseconds, and ranges include
// both ends.
type Label struct {
	Day, ID int64
	// Run is shared by blocks that were sorted together.
	Run                 int64
	FirstLink, LastLink link.ID
	FirstAt, LastAt     int64
	// FirstID is also the origin of the IDs inside the block, so moving both IDs renumbers its visits.
	FirstID, LastID int64
	// ListedFrom is the time of the oldest visit that has neither expired nor been erased, or Never.
	ListedFrom int64
	// Weight is roughly the bytes that the block takes in a Table.
	Weight int64
}

// Overlaps reports whether the block may have visits in the quarters [from, to).
func (l *Label) Overlaps(from, to rollup.Quarter) bool {
	return quarterAt(l.LastAt) >= from && quarterAt(l.FirstAt) < to
}

// Never is later than any visit.
const Never = 1<<63 - 1

// Block is one stored row.
type Block struct {
	Label
	LinkFilter LinkFilter
	// Facts are the columns that reports read. Details are the rest: IDs, exact times, whole referrers and
	// user agents.
	Facts, Details []byte
}

// The columns of text. The first are those of the stored dimensions, by their numbers.
const (
	domainColumn = int(click.Channel) + iota
	eventColumn
	currencyColumn
	amountColumn
	referrerColumn // this and the next are in the Details
	agentColumn
	textColumns
)

// The sections of a block. Each column of text has two: its dictionary, and its codes.
const (
	linkSection = iota
	flagSection
	quarterSection
	visitorSection
	firstTextSection

	factSections = firstTextSection + 2*referrerColumn
	idSection    = firstTextSection + 2*textColumns
	timeSection  = idSection + 1
	sections     = timeSection + 1
)

// botFlag holds Visit.Bot among a row's flags.
const botFlag click.Flags = 1 << 15

// followsLink reports whether a column's value is mostly fixed by the link. Its codes then rise with the
// links, and are stored as differences.
func followsLink(column int) bool {
	return column == int(click.Destination) || column == int(click.UsedKey)
}

// Links is a sorted set of links. The nil Links has every link.
type Links []link.ID

// Has reports whether the set has a link.
func (s Links) Has(id link.ID) bool { return s.Overlaps(id, id) }

// Between returns the links from first to last. The set must not be nil.
func (s Links) Between(first, last link.ID) []link.ID {
	start, _ := slices.BinarySearch(s, first)
	n, found := slices.BinarySearch(s[start:], last)
	if found {
		n++
	}
	return s[start : start+n]
}

// Overlaps reports whether the set has any link from first to last.
func (s Links) Overlaps(first, last link.ID) bool {
	i, _ := slices.BinarySearch(s, first)
	return s == nil || i < len(s) && s[i] <= last
}
