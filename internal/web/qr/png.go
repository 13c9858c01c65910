package qr

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
)

// PNG draws text as the largest square, up to size pixels wide, that gives each module
// a whole number of pixels. It exceeds size only if one pixel a module would not fit.
func PNG(text string, size int) ([]byte, error) {
	if err := checkSize(size); err != nil {
		return nil, err
	}
	s, err := encode(text)
	if err != nil {
		return nil, err
	}
	scale := max(1, size/s.side())
	pixels, err := s.compressedRows(scale)
	if err != nil {
		return nil, err
	}
	width := uint32(s.side() * scale)
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), width)
	header = append(header, 1, 0, 0, 0, 0) // one bit a pixel, grey, deflate, plain filters, not interlaced

	out := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", header)
	out = appendChunk(out, "IDAT", pixels)
	return appendChunk(out, "IEND", nil), nil
}

// compressedRows builds each row of modules once and repeats it. Package image/png would
// ask for every pixel in turn: 16 million calls for one request at the largest size.
func (s symbol) compressedRows(scale int) ([]byte, error) {
	var out bytes.Buffer
	compressor := zlib.NewWriter(&out)
	width := s.side() * scale
	row := make([]byte, 1+(width+7)/8) // the first byte names the row's filter: none
	for y := range s.side() {
		clear(row)
		for x := range width {
			if !s.dark(x/scale, y) {
				row[1+x/8] |= 0x80 >> (x % 8)
			}
		}
		for range scale {
			if _, err := compressor.Write(row); err != nil {
				return nil, err
			}
		}
	}
	err := compressor.Close()
	return out.Bytes(), err
}

func appendChunk(out []byte, kind string, data []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(data)))
	start := len(out)
	out = append(append(out, kind...), data...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}
