package click

import (
	"encoding/binary"
	"hash/maphash"
)

// textWriter deduplicates texts. Each text starts with a varint: 0 if it is empty, 2n+1 if n new
// bytes follow, or 2n to repeat the n-th new text. It allocates nothing once it has grown.
type textWriter struct {
	seed  maphash.Seed
	count uint32
	// known holds the first distinct texts, until slots is 3/4 full. slots is a hash table of their
	// indexes plus 1.
	known []knownText
	slots [512]uint16
}

type knownText struct{ hash, offset, end uint32 }

func newTextWriter() textWriter { return textWriter{seed: maphash.MakeSeed()} }

// append encodes text onto data. Until reset, data must be the buffer built so far, since known
// holds offsets into it.
func (w *textWriter) append(data []byte, text string) []byte {
	if text == "" {
		return append(data, 0)
	}
	const slots = uint32(len(w.slots))
	hash := uint32(maphash.String(w.seed, text))
	i := hash % slots
	for ; w.slots[i] != 0; i = (i + 1) % slots {
		if k := w.known[w.slots[i]-1]; k.hash == hash && string(data[k.offset:k.end]) == text {
			return binary.AppendUvarint(data, 2*uint64(w.slots[i]))
		}
	}
	data = binary.AppendUvarint(data, uint64(2*len(text)+1))
	if w.count++; w.count <= slots*3/4 {
		w.known, w.slots[i] = append(w.known, knownText{hash, uint32(len(data)), uint32(len(data) + len(text))}), uint16(w.count)
	}
	return append(data, text...)
}

func (w *textWriter) reset() { *w = textWriter{seed: w.seed, known: w.known[:0]} }

// reader decodes values from the front of data. After a failure it returns zeros.
type reader struct {
	data   string
	texts  []string
	failed bool
}

func (r *reader) fail() { r.data, r.failed = "", true }

func (r *reader) take(n uint64) string {
	if n > uint64(len(r.data)) {
		r.fail()
		return "\x00\x00\x00\x00\x00\x00\x00\x00"
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) uint64() uint64 { return binary.LittleEndian.Uint64([]byte(r.take(8))) }

func (r *reader) uvarint() uint64 {
	if r.data != "" && r.data[0] < 0x80 {
		return uint64(r.take(1)[0])
	}
	v, n := binary.Uvarint([]byte(r.data[:min(len(r.data), binary.MaxVarintLen64)]))
	if n <= 0 {
		r.fail()
		return 0
	}
	r.data = r.data[n:]
	return v
}

func (r *reader) varint() int64 {
	v := r.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// text reads what a textWriter wrote, and sanitizes it for storage.
func (r *reader) text() string {
	switch tag := r.uvarint(); {
	case tag == 0:
	case tag%2 == 1:
		r.texts = append(r.texts, storable(r.take(tag/2)))
		return r.texts[len(r.texts)-1]
	case tag/2 <= uint64(len(r.texts)):
		return r.texts[tag/2-1]
	default:
		r.fail()
	}
	return ""
}
