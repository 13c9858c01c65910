package block

import (
	"encoding/binary"
	"slices"
	"sync"

	"pith/internal/analytics/click"
	"pith/internal/base/yield"
	"pith/internal/link"
)

// encoder holds the buffers that are reused between blocks.
type encoder struct {
	compressor
	// codes holds the block's rows by column, with the Table's codes.
	codes [textColumns][MaxVisits]uint32
	// renumbered maps a code of the Table to 1 + the block's, or 0. It is all zeros between columns.
	renumbered []uint16
	numbers    [MaxVisits]uint16
	linkIDs    []link.ID

	links, visitors, ids, times []byte
	plain, section, out         []byte
}

var encoders = sync.Pool{New: func() any { return &encoder{} }}

// textGain is the least factor by which S2 must shrink a section other than codes.
const textGain = 1.1

// encode makes a block of as many of the rows as fit, and returns their number.
func (e *encoder) encode(t *Table, order []int32, task *yield.Task) (b Block, n int) {
	b.Label, n = e.gather(t, order, task)
	b.LinkFilter, order = newLinkFilter(e.linkIDs), order[:n]
	e.out = binary.AppendUvarint(append(e.out[:0], format), uint64(n))
	e.add(e.appendCompressed(e.section[:0], e.links, textGain))
	for i, index := range order {
		e.numbers[i] = uint16(t.rows[index].flags)
	}
	e.add(e.appendNumbers(e.section[:0], e.numbers[:n]))
	first := quarterAt(b.FirstAt)
	e.ids, e.times = e.ids[:0], e.times[:0]
	id, at := b.FirstID, b.FirstAt
	for i, index := range order {
		r := &t.rows[index]
		e.numbers[i] = uint16(quarterAt(r.at) - first)
		e.ids, e.times = binary.AppendVarint(e.ids, r.id-id), binary.AppendVarint(e.times, r.at-at)
		id, at = r.id, r.at
	}
	e.add(e.appendNumbers(e.section[:0], e.numbers[:n]))
	e.out = appendWithLength(e.out, e.visitors)

	for column := range textColumns {
		if task.Yield(); column == referrerColumn {
			b.Facts, e.out = slices.Clone(e.out), append(e.out[:0], format)
		}
		b.Weight += e.addColumn(&t.dictionaries[column], column, n)
	}
	e.add(e.appendCompressed(e.section[:0], e.ids, 2))
	e.add(e.appendCompressed(e.section[:0], e.times, 2))
	b.Details = slices.Clone(e.out)
	return b, n
}

func (e *encoder) add(section []byte) { e.section, e.out = section, appendWithLength(e.out, section) }

// gather takes rows until the block is full, and returns its label and the number of rows.
func (e *encoder) gather(t *Table, order []int32, task *yield.Task) (l Label, n int) {
	last := &t.rows[order[0]]
	l = Label{FirstLink: last.link, LastLink: last.link, FirstAt: Never, LastAt: -Never, FirstID: Never, LastID: -Never, ListedFrom: Never}
	e.links, e.linkIDs, e.visitors = e.links[:0], e.linkIDs[:0], e.visitors[:0]
	runStart := 0
	endRun := func() {
		e.links = binary.AppendUvarint(binary.AppendUvarint(e.links, uint64(last.link-l.LastLink)), uint64(n-runStart))
		l.LastLink, e.linkIDs, runStart = last.link, append(e.linkIDs, last.link), n
	}
	for text := 0; n < len(order) && text < maxText; n++ {
		r := &t.rows[order[n]]
		if last.link == noLink && r.link != noLink {
			break // or the block's range of links would take in every lower ID, and their reports would read it
		}
		if r.link != last.link || r.codes[domainColumn] != last.codes[domainColumn] {
			endRun()
		}
		for column, code := range &r.codes {
			e.codes[column][n] = code
		}
		// The other columns are short, or in total no longer than these can be.
		for _, column := range [...]int{int(click.Destination), referrerColumn} {
			if r.codes[column] != last.codes[column] {
				text += len(t.dictionaries[column].value(r.codes[column]))
			}
		}
		l.FirstAt, l.LastAt, l.FirstID, l.LastID = min(l.FirstAt, r.at), max(l.LastAt, r.at), min(l.FirstID, r.id), max(l.LastID, r.id)
		if r.flags&(click.Expired|click.Erased) == 0 {
			l.ListedFrom = min(l.ListedFrom, r.at)
		}
		if e.visitors, last = binary.LittleEndian.AppendUint64(e.visitors, r.visitor), r; n%yieldRows == 0 {
			task.Yield()
		}
	}
	endRun()
	l.Weight = int64(n * visitWeight)
	return l, n
}

// addColumn adds the dictionary and the codes of a column's n rows, and returns the size of the dictionary.
// The dictionary has the values that the block uses, in the order of their first use.
func (e *encoder) addColumn(d *dictionary, column, n int) (size int64) {
	codes := e.codes[column][:n]
	if len(e.renumbered) <= len(d.values) {
		e.renumbered = make([]uint16, 2*len(d.values)+1)
	}
	numbers, used := e.numbers[:len(codes)], make([]uint32, 0, 64)
	for i, code := range codes {
		if e.renumbered[code] == 0 {
			used = append(used, code)
			e.renumbered[code] = uint16(len(used))
		}
		numbers[i] = e.renumbered[code] - 1
	}
	for _, code := range used {
		e.renumbered[code] = 0
	}
	if len(used) == 1 && used[0] == 0 {
		e.out = append(e.out, 0, 0)
		return 0
	}
	if followsLink(column) {
		for i := len(numbers) - 1; i > 0; i-- {
			numbers[i] -= numbers[i-1]
		}
	}
	perPiece := pieceValues
	if column >= referrerColumn { // reports do not read these, and they compress much better whole
		perPiece = MaxVisits
	}
	e.section = e.section[:0]
	for piece := range slices.Chunk(used, perPiece) {
		e.plain = e.plain[:0]
		for _, code := range piece {
			value := d.value(code)
			e.plain = append(binary.AppendUvarint(e.plain, uint64(len(value))), value...)
		}
		e.section, size = e.appendText(e.section, e.plain), size+int64(len(e.plain))
	}
	e.add(e.section)
	e.add(e.appendNumbers(e.section[:0], numbers))
	return size
}
