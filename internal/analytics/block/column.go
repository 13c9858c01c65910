package block

import (
	"slices"
	"unsafe"
)

// pieceValues is the number of values in each piece of a dictionary. The last piece may have more.
const pieceValues = 256

// column is a column of text in a Reader.
type column struct {
	codes   numbers
	decoded bool
	pieces  []piece
	// kept has the copies that have been made of the values, by code.
	kept []string
}

// piece is a part of a dictionary that is compressed apart, so that a few rows cost only a few pieces.
type piece struct {
	stored []byte
	// values are empty until they are decoded. They point into the block or into decompressed.
	values       []string
	decompressed []byte
}

// column returns a column with its codes decoded.
func (r *Reader) column(index int) *column {
	c := &r.columns[index]
	if c.decoded {
		return c
	}
	for rest, ok := r.sections[firstTextSection+2*index], true; len(rest) > 0 && ok && len(c.pieces) < MaxVisits/pieceValues; {
		c.pieces = slices.Grow(c.pieces, 1)[:len(c.pieces)+1] // keeps the buffers of the block before
		p := &c.pieces[len(c.pieces)-1]
		p.stored, p.values = rest, p.values[:0]
		_, _, _, rest, ok = cutCoded(rest)
		r.damaged = r.damaged || !ok
	}
	r.damaged = !r.readNumbers(r.sections[firstTextSection+2*index+1], &c.codes, r.rows) || r.damaged
	if c.decoded = true; followsLink(index) {
		c.codes.sum()
	}
	r.Task.Yield()
	return c
}

// constant reports whether every row has the same value in a column.
func (r *Reader) constant(index int) bool { return len(r.sections[firstTextSection+2*index+1]) == 0 }

// code returns a row's place in a column's dictionary, which is less than Len.
func (r *Reader) code(c *column, row uint16) uint16 {
	code := c.codes.at(row)
	if int(code) >= r.rows {
		r.damaged, code = true, 0
	}
	return code
}

// value returns the value of a code, which is valid until the next Open.
func (r *Reader) value(c *column, code uint16) string {
	if len(c.pieces) == 0 {
		r.damaged = r.damaged || code != 0
		return ""
	}
	n := min(int(code)/pieceValues, len(c.pieces)-1)
	p, i := &c.pieces[n], int(code)-n*pieceValues
	if len(p.values) == 0 && !r.damaged {
		data, _, ok := r.decompress(p.stored, &p.decompressed)
		for value := []byte(nil); ok && len(data) > 0 && len(p.values) < MaxVisits; {
			value, data, ok = cutWithLength(data)
			p.values = append(p.values, unsafe.String(unsafe.SliceData(value), len(value)))
		}
		r.damaged = !ok
	}
	if i >= len(p.values) {
		r.damaged = true
		return ""
	}
	return p.values[i]
}

// text returns a row's value, which is valid until the next Open.
func (r *Reader) text(index int, row uint16) string {
	c := r.column(index)
	return r.value(c, r.code(c, row))
}
