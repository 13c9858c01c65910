// Package varint reads records of varints and bytes, as the journal, the roll-ups and the change feed store them.
package varint

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

// Reader decodes values from the front of its data. After a failure it returns zeros, so a caller need
// check Failed only once for each record.
type Reader struct {
	data   []byte
	failed bool
}

// NewReader returns a Reader of data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Decompress returns a Reader of an S2 block, which it decodes into *buffer. The Reader has failed if the
// block is damaged, or holds more than limit bytes.
func Decompress(block []byte, limit int, buffer *[]byte) Reader {
	size, err := s2.DecodedLen(block)
	if err != nil || size > limit {
		return Reader{failed: true}
	}
	*buffer = slices.Grow((*buffer)[:0], size)
	data, err := s2.Decode((*buffer)[:size], block)
	if err != nil {
		return Reader{failed: true}
	}
	return Reader{data: data}
}

// More reports whether any data is left. None is after a failure.
func (r *Reader) More() bool { return len(r.data) > 0 }

// Failed reports whether a value could not be read, or a Require was not met.
func (r *Reader) Failed() bool { return r.failed }

// Require fails the Reader unless valid is set.
func (r *Reader) Require(valid bool) {
	if !valid {
		r.data, r.failed = nil, true
	}
}

// Byte reads one byte.
func (r *Reader) Byte() (b byte) {
	if r.Require(r.More()); r.More() {
		b, r.data = r.data[0], r.data[1:]
	}
	return b
}

// Bytes returns the next n bytes, which share the data's memory.
func (r *Reader) Bytes(n uint64) (taken []byte) {
	if r.Require(n <= uint64(len(r.data))); !r.failed {
		taken, r.data = r.data[:n], r.data[n:]
	}
	return taken
}

// Text is Bytes as a string, which is valid only while the data is unchanged.
func (r *Reader) Text(n uint64) string {
	bytes := r.Bytes(n)
	return unsafe.String(unsafe.SliceData(bytes), len(bytes))
}

// Uint32 reads four little-endian bytes.
func (r *Reader) Uint32() uint32 {
	if bytes := r.Bytes(4); !r.failed {
		return binary.LittleEndian.Uint32(bytes)
	}
	return 0
}

// Uint64 reads eight little-endian bytes.
func (r *Reader) Uint64() uint64 {
	if bytes := r.Bytes(8); !r.failed {
		return binary.LittleEndian.Uint64(bytes)
	}
	return 0
}

// Uvarint undoes binary.AppendUvarint.
func (r *Reader) Uvarint() uint64 {
	if r.More() && r.data[0] < 0x80 { // most are one byte
		return uint64(r.Byte())
	}
	v, n := binary.Uvarint(r.data)
	if r.Require(n > 0); !r.failed {
		r.data = r.data[n:]
	}
	return v
}

// Varint undoes binary.AppendVarint.
func (r *Reader) Varint() int64 {
	v := r.Uvarint()
	return int64(v>>1) ^ -int64(v&1)
}
