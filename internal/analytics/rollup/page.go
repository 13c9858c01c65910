package rollup

import (
	"encoding/binary"

	"pith/internal/analytics/click"
	"pith/internal/base/varint"
	"pith/internal/link"
)

// Page has the totals of many links for one day, so that clicks by link need not read a row for each link.
// Links are added in order, and each link's quarters in order.
type Page struct {
	FirstLink, LastLink link.ID
	// Days has an entry for each link, and Quarters one for each of its quarters. An entry is the step from
	// the link before, the quarter within the day, and the totals.
	Days, Quarters []byte
}

// Add adds a link, with its totals for each quarter of the day.
func (p *Page) Add(id link.ID, quarters []click.Totals) {
	if len(p.Days) == 0 {
		p.FirstLink, p.LastLink = id, id
	}
	var day click.Totals
	step := uint64(id - p.LastLink)
	for q, t := range quarters {
		if t != (click.Totals{}) {
			p.Quarters, step = appendTotals(append(binary.AppendUvarint(p.Quarters, step), byte(q)), t), 0
			day.Add(t)
		}
	}
	if day != (click.Totals{}) {
		p.Days, p.LastLink = appendTotals(append(binary.AppendUvarint(p.Days, uint64(id-p.LastLink)), 0), day), id
	}
}

// EachEntry passes on the entries of a Page's Days or Quarters.
func EachEntry(entries []byte, id link.ID, day Quarter, visit func(link.ID, Quarter, click.Totals)) error {
	in := reader{Reader: varint.NewReader(entries)}
	for in.More() {
		id += link.ID(in.Uvarint())
		if q, t := day+Quarter(in.Byte()), in.totals(); !in.Failed() {
			visit(id, q, t)
		}
	}
	return in.err()
}
