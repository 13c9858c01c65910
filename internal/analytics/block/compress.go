package block

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/s2"
)

// A compressed string starts with a byte of these flags. S2 is applied before Huffman coding.
const (
	usesS2 = 1 << iota
	usesHuffman
	repeatsOneByte
)

const (
	// leastToCompress is the size below which compression gains nothing.
	leastToCompress = 64
	// maxDecoded is far above any section, and keeps a damaged length from using up memory.
	maxDecoded = 64 << 20
)

// compressor holds the buffers that are reused between sections.
type compressor struct {
	huffman        huff0.Scratch
	buffer, planes []byte
}

// appendCompressed appends data with its length. It uses S2 only if that shrinks the data by the factor
// gain, since a few short matches make the Huffman code worse than none.
func (c *compressor) appendCompressed(out, data []byte, gain float64) []byte {
	data, how := c.match(data, gain)
	size := len(data)
	if size >= leastToCompress && size <= huff0.BlockSizeMax {
		// Decoding takes time, so it must save half. A small table is quicker to build.
		c.huffman.Reuse, c.huffman.WantLogLess, c.huffman.TableLog = huff0.ReusePolicyNone, 1, 9
		if coded, _, err := huff0.Compress4X(data, &c.huffman); err == nil {
			data, how = coded, how|usesHuffman
		} else if errors.Is(err, huff0.ErrUseRLE) {
			data, how = data[:1], how|repeatsOneByte
		}
	}
	return appendCoded(out, how, size, data)
}

// appendText is appendCompressed without the Huffman code, which seldom halves text.
func (c *compressor) appendText(out, data []byte) []byte {
	data, how := c.match(data, textGain)
	return appendCoded(out, how, len(data), data)
}

func (c *compressor) match(data []byte, gain float64) (_ []byte, how byte) {
	if len(data) >= leastToCompress {
		c.buffer = slices.Grow(c.buffer[:0], s2.MaxEncodedLen(len(data)))
		if matched := s2.Encode(c.buffer[:cap(c.buffer)], data); float64(len(matched))*gain < float64(len(data)) {
			return matched, usesS2
		}
	}
	return data, 0
}

// appendCoded appends a compressed string. size is its length before the Huffman code.
func appendCoded(out []byte, how byte, size int, data []byte) []byte {
	return appendWithLength(binary.AppendUvarint(append(out, how), uint64(size)), data)
}

// cutCoded undoes appendCoded at the front of in.
func cutCoded(in []byte) (how byte, size uint64, data, rest []byte, ok bool) {
	if len(in) == 0 {
		return 0, 0, nil, nil, false
	}
	size, n := binary.Uvarint(in[1:])
	if n <= 0 || size > maxDecoded {
		return 0, 0, nil, nil, false
	}
	data, rest, ok = cutWithLength(in[1+n:])
	return in[0], size, data, rest, ok
}

func appendWithLength(out, data []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(data))), data...)
}

// cutWithLength undoes appendWithLength.
func cutWithLength(in []byte) (data, rest []byte, ok bool) {
	size, n := binary.Uvarint(in)
	if n <= 0 || size > uint64(len(in)-n) {
		return nil, nil, false
	}
	return in[n : n+int(size)], in[n+int(size):], true
}

// decompress undoes appendCompressed at the front of in. The result is part of in or of *decompressed.
func (c *compressor) decompress(in []byte, decompressed *[]byte) (data, rest []byte, ok bool) {
	how, size, data, rest, ok := cutCoded(in)
	if !ok {
		return nil, nil, false
	}
	into := decompressed
	if how&usesS2 != 0 {
		into = &c.buffer
	}
	switch {
	case how&repeatsOneByte != 0 && len(data) == 1:
		*into = append(slices.Grow((*into)[:0], int(size)+1), data[0])[:size]
		for filled := 1; filled < len(*into); filled *= 2 {
			copy((*into)[filled:], (*into)[:filled])
		}
		data = *into
	case how&usesHuffman != 0:
		table, coded, err := huff0.ReadTable(data, &c.huffman)
		if *into = slices.Grow((*into)[:0], int(size)); err == nil {
			data, err = table.Decoder().Decompress4X((*into)[:0:size], coded)
		}
		ok = err == nil
	}
	if ok && how&usesS2 != 0 {
		size, err := s2.DecodedLen(data)
		if err == nil && size <= maxDecoded {
			*decompressed = slices.Grow((*decompressed)[:0], size)
			data, err = s2.Decode((*decompressed)[:size], data)
		}
		ok = err == nil && size <= maxDecoded
	}
	return data, rest, ok
}

// appendNumbers appends the low bytes of the numbers and then their high bytes, which compress better apart.
// It leaves out what is all zeros.
func (c *compressor) appendNumbers(out []byte, numbers []uint16) []byte {
	c.planes = resize(c.planes, 2*len(numbers))
	low, high := c.planes[:len(numbers)], c.planes[len(numbers):]
	var used uint16
	for i, n := range numbers {
		low[i], high[i], used = byte(n), byte(n>>8), used|n
	}
	const gain = 6
	if used != 0 {
		out = c.appendCompressed(out, low, gain)
	}
	if used > 0xff {
		out = c.appendCompressed(out, high, gain)
	}
	return out
}

// numbers are a column of 16-bit numbers. Few rows of a block are usually wanted, so the two bytes of each are
// joined only when it is read.
type numbers struct {
	low, high    []byte
	decompressed [2][]byte
}

var zeros [MaxVisits]byte

func (n *numbers) at(row uint16) uint16 { return uint16(n.low[row]) | uint16(n.high[row])<<8 }

// readNumbers undoes appendNumbers. After a failure the numbers are zeros.
func (c *compressor) readNumbers(in []byte, n *numbers, rows int) bool {
	n.low, n.high = zeros[:rows], zeros[:rows]
	for i, plane := range []*[]byte{&n.low, &n.high} {
		if len(in) == 0 {
			break
		}
		data, rest, ok := c.decompress(in, &n.decompressed[i])
		if !ok || len(data) != rows {
			return false
		}
		*plane, in = data, rest
	}
	return true
}

// sum turns differences into the numbers that they lead to.
func (n *numbers) sum() {
	low, high := resize(n.decompressed[0], len(n.low)), resize(n.decompressed[1], len(n.low))
	var sum uint16
	highSteps := n.high[:len(n.low)]
	low, high = low[:len(n.low)], high[:len(n.low)]
	for row, step := range n.low {
		sum += uint16(step) | uint16(highSteps[row])<<8
		low[row], high[row] = byte(sum), byte(sum>>8)
	}
	n.low, n.high, n.decompressed = low, high, [2][]byte{low, high}
}
