package click

import (
	"time"

	"pith/internal/base/varint"
	"pith/internal/link"
)

// Each calls visit for each record, reusing one Click. Its texts are as the visitor sent them, and lie in
// *buffer, which Each overwrites.
func (b *Batch) Each(buffer *[]byte, visit func(*Click)) error {
	if len(b.Data) == 0 || b.Data[0] != batchFormat {
		return ErrUnreadable
	}
	r, c := reader{Reader: varint.Decompress(b.Data[1:], maxQueueBytes, buffer)}, &Click{}
	for at, texts := int64(0), c.texts(); r.More(); {
		c.Flags = Flags(r.Uvarint())
		c.Link += link.ID(r.Varint())
		at += r.Varint()
		present := r.Uvarint()
		c.At, c.Visitor = time.UnixMicro(at).UTC(), r.Uint64()
		if c.URLSum = 0; present&hasURLSum != 0 {
			c.URLSum = r.Uint32()
		}
		for i, text := range &texts {
			if *text = ""; present&(1<<i) != 0 {
				*text = r.text()
			}
		}
		if r.Require(c.Flags < Converted && at >= earliest && at <= latest); !r.Failed() {
			visit(c)
		}
	}
	if r.Failed() {
		return ErrUnreadable
	}
	return nil
}

// reader remembers the batch's long texts, which later records may repeat.
type reader struct {
	varint.Reader
	long []string
}

func (r *reader) text() string {
	tag := r.Uvarint()
	if tag%2 == 1 && tag/2 < uint64(len(r.long)) {
		return r.long[tag/2]
	}
	r.Require(tag%2 == 0)
	text := r.Text(tag / 2)
	if len(text) > shortText {
		r.long = append(r.long, text)
	}
	return text
}
