// Package format1 decodes the clicks that format 1 of the database stored. Only the migration to format 2
// reads them.
package format1

import (
	"errors"
	"hash/fnv"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/varint"
	"pith/internal/link"
)

// ErrDamaged is the error for a row that cannot be decoded.
var ErrDamaged = errors.New("a row of clicks from format 1 is damaged")

const (
	format   = 1
	maxBatch = 256 << 20
)

// Adopt marks a visit of format 1 as one that its roll-ups have counted. It had no visitor, so its browser,
// language and place stand for one. Only reports under a filter use that.
func Adopt(v *click.Visit) {
	h := fnv.New64a()
	for _, text := range []string{v.UserAgent, v.Language, v.Country, v.City} {
		_, _ = h.Write(append([]byte(text), 0)) // cannot fail
	}
	v.Flags, v.Visitor = v.Flags|click.Counted, h.Sum64()
}

// Pack decodes a row of visit_packs. Each visit is a byte of flags, a byte that is 1 for a bot, the
// microseconds since the visit before, and the texts.
func Pack(data []byte, firstID int64, id link.ID, domain string) (visits []*click.Visit, _ error) {
	r := reader{Reader: varint.NewReader(data)}
	r.Require(r.Byte() == format)
	for at := int64(0); r.More(); {
		v := &click.Visit{ID: firstID + int64(len(visits)), Click: click.Click{Link: id, Domain: domain, Flags: click.Flags(r.Byte())}}
		v.Bot = r.Byte() == 1
		at += r.Varint()
		v.At = time.UnixMicro(at).UTC()
		for _, text := range []*string{&v.Key, &v.Destination, &v.Variant, &v.Referrer, &v.UserAgent, &v.Language, &v.Country, &v.City, &v.Browser, &v.System, &v.Device} {
			*text = r.text()
		}
		visits = append(visits, v)
	}
	return visits, r.err()
}

// Batch decodes a row of the journal, which is an S2 block of records. Each record is a byte of flags, the
// steps in link and time from the record before, the visitor, and the texts.
func Batch(data []byte) (records []*click.Click, _ error) {
	if len(data) == 0 || data[0] != format {
		return nil, ErrDamaged
	}
	r := reader{Reader: varint.Decompress(data[1:], maxBatch, new([]byte))}
	for id, at := link.ID(0), int64(0); r.More(); {
		c := &click.Click{Flags: click.Flags(r.Byte())}
		id += link.ID(r.Varint())
		at += r.Varint()
		c.Link, c.At, c.Visitor = id, time.UnixMicro(at).UTC(), r.Uint64()
		for _, text := range []*string{&c.Domain, &c.Key, &c.Destination, &c.Variant, &c.Referrer, &c.UserAgent, &c.Language, &c.Country, &c.City} {
			if n := r.Uvarint(); n > 0 {
				*text = click.Storable(string(r.Bytes(n - 1)))
			} else {
				*text = r.text()
			}
		}
		records = append(records, c)
	}
	return records, r.err()
}

// reader remembers the texts that later records may repeat.
type reader struct {
	varint.Reader
	texts []string
}

func (r *reader) err() error {
	if r.Failed() {
		return ErrDamaged
	}
	return nil
}

// text reads a varint that is 0 for no text, 2n+1 if n new bytes follow, or 2n to repeat the n-th new text.
func (r *reader) text() string {
	switch tag := r.Uvarint(); {
	case tag == 0:
	case tag%2 == 1:
		r.texts = append(r.texts, click.Storable(string(r.Bytes(tag/2))))
		return r.texts[len(r.texts)-1]
	case tag/2 <= uint64(len(r.texts)):
		return r.texts[tag/2-1]
	default:
		r.Require(false)
	}
	return ""
}
