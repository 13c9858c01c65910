// Package click records visits without making a redirect wait. Clicks go onto a bounded queue, and then into
// a journal in packed batches. It also defines a visit, its dimensions, and the filters on them.
package click

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/klauspost/compress/s2"

	"pith/internal/link"
)

const (
	// batchFormat is the first byte of a batch. The rest is an S2 block of records. Each record has, as
	// varints, its flags, the steps in link ID and Unix microseconds from the record before, and a bit for
	// each text that is not empty. Then come the 8-byte visitor, the 4-byte URLSum if hasURLSum is among those
	// bits, and the texts. A text is twice its length and its bytes, or 2n+1 to repeat the batch's long text n.
	batchFormat = 2
	// batchBytes ends a batch, which keeps the open batches of all parts small.
	batchBytes = 48 << 10
	// A text longer than shortText is written once in a batch, which leaves less to compress.
	shortText = 24
	// A text longer than hugeText would fill much of a batch by itself. Such a URL is not replaced by its
	// checksum, since a fold holds the URLs of thousands of links.
	hugeText  = 1024
	hasURLSum = 1 << 14
	// parts is the number of the journal's shards.
	parts = 64
	// A time outside these Unix microseconds, which are the years 1 and 10000, is damage.
	earliest, latest = -62135596800e6, 253402300800e6
)

// ErrUnreadable is the error for a batch that cannot be decoded.
var ErrUnreadable = errors.New("a batch in the click journal is damaged or from a newer version")

// destinationText is the place of the Destination among the texts.
const destinationText = 1

func (c *Click) texts() [14]*string {
	return [...]*string{
		&c.Key, &c.Destination, &c.UserAgent, &c.Language, &c.Country, &c.Referrer, &c.Domain, &c.City, &c.Variant,
		&c.UTM[0], &c.UTM[1], &c.UTM[2], &c.UTM[3], &c.UTM[4],
	}
}

// BatchID identifies a Batch. A writer is one run of one process, and numbers its batches from 1.
type BatchID struct {
	Writer int64
	Seq    int64
}

// Label is a Batch's metadata.
type Label struct {
	BatchID
	Part   uint8
	Clicks int64
}

// Batch is one row of the journal.
type Batch struct {
	Label
	Data []byte
}

// PartOf returns the journal part (shard) of a link. A backlog is folded one part at a time, which
// groups each link's clicks. Links with nearby IDs share a part, because their counters share database
// pages.
func PartOf(id link.ID) uint8 { return uint8(id>>8) % parts }

// packer builds a batch.
type packer struct {
	label    Label
	records  []byte
	link, at int64 // of the last record
	huge     bool
	// long counts the long texts, and known has the last of those with each hash.
	long  uint32
	known *[256]knownText
}

type knownText struct{ number, start, end uint32 }

var textSeed = maphash.MakeSeed()

func (p *packer) add(c *Click) {
	link, at, texts := int64(c.Link), c.At.UnixMicro(), c.texts()
	var present uint64
	for i, text := range &texts {
		if *text != "" {
			present |= 1 << i
		}
	}
	// The URL is most of a record, and under a spread of links it does not compress.
	bySum := c.ToLinkURL && len(c.Destination) > shortText && len(c.Destination) <= hugeText
	if bySum {
		present ^= hasURLSum | 1<<destinationText
	}
	data := binary.AppendVarint(binary.AppendVarint(binary.AppendUvarint(p.records, uint64(c.Flags)), link-p.link), at-p.at)
	if data = binary.LittleEndian.AppendUint64(binary.AppendUvarint(data, present), c.Visitor); bySum {
		data = binary.LittleEndian.AppendUint32(data, URLSum(c.Destination))
	}
	for i, text := range &texts {
		if present&(1<<i) != 0 {
			data = p.appendText(data, *text)
		}
	}
	if p.records, p.link, p.at = data, link, at; !c.IsMiss() {
		p.label.Clicks++
	}
}

func (p *packer) appendText(data []byte, text string) []byte {
	if len(text) <= shortText {
		return append(append(data, byte(2*len(text))), text...)
	} else if p.known == nil {
		p.known = new([256]knownText)
	}
	known := &p.known[uint8(maphash.String(textSeed, text))]
	if string(data[known.start:known.end]) == text {
		return binary.AppendUvarint(data, 2*uint64(known.number)+1)
	}
	data = binary.AppendUvarint(data, 2*uint64(len(text)))
	*known = knownText{p.long, uint32(len(data)), uint32(len(data) + len(text))}
	p.long, p.huge = p.long+1, p.huge || len(text) > hugeText
	return append(data, text...)
}

// full lets a batch with a huge text be longer, since the next batch must repeat that.
func (p *packer) full() bool {
	return len(p.records) >= batchBytes && (!p.huge || len(p.records) >= 2*batchBytes)
}

// take returns the batch and resets the packer. The batch's data reuses buffer if that is large
// enough.
func (p *packer) take(id BatchID, buffer []byte) Batch {
	size := 1 + s2.MaxEncodedLen(len(p.records))
	buffer = append(slices.Grow(buffer[:0], size), batchFormat)
	b := Batch{p.label, buffer[:1+len(s2.Encode(buffer[1:size], p.records))]}
	b.BatchID, *p = id, packer{label: Label{Part: b.Part}, records: p.records[:0], known: p.known}
	if p.known != nil {
		clear(p.known[:])
	}
	return b
}
