package varint

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/klauspost/compress/s2"
)

type record struct {
	kind           byte
	signed         int64
	unsigned, long uint64
	short          uint32
	text           string
}

func read(r *Reader) record {
	return record{r.Byte(), r.Varint(), r.Uvarint(), r.Uint64(), r.Uint32(), r.Text(r.Uvarint())}
}

func sample() (record, []byte) {
	want := record{7, math.MinInt64, 300, 1 << 60, 1 << 30, "menu"}
	data := binary.AppendUvarint(binary.AppendVarint([]byte{want.kind}, want.signed), want.unsigned)
	data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(data, want.long), want.short)
	return want, append(append(data, byte(len(want.text))), want.text...)
}

func TestOnlyAWholeRecordIsRead(t *testing.T) {
	t.Parallel()
	want, data := sample()
	for size := range len(data) + 1 {
		r := NewReader(data[:size])
		got, whole := read(&r), size == len(data)
		if r.Failed() == whole || r.More() || (got == want) != whole {
			t.Errorf("%d of %d bytes: %+v, failed: %v", size, len(data), got, r.Failed())
		}
	}
}

func TestDecompressRefusesDamagedAndOversizedBlocks(t *testing.T) {
	t.Parallel()
	want, data := sample()
	block := s2.Encode(nil, data)
	if r := Decompress(block, len(data), new([]byte)); read(&r) != want || r.Failed() {
		t.Error("a block at the limit was not read")
	}
	for _, r := range []Reader{Decompress(block, len(data)-1, new([]byte)), Decompress(block[:len(block)-1], len(data), new([]byte))} {
		if !r.Failed() || read(&r) != (record{}) {
			t.Errorf("read %+v", r)
		}
	}
}
