package rollup

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math/bits"
	"slices"

	"pith/internal/analytics/click"
	"pith/internal/base/varint"
)

const (
	// MaxDay is more quarters than any day of a roll-up or a block has.
	MaxDay = 128
	// UTCDay is the quarters of a day in UTC.
	UTCDay = Quarter(click.DayWidth / QuarterWidth)
	// Overlap is the subject whose negative count of visitors corrects for those who were counted on more
	// than one domain.
	Overlap click.Subject = 0

	format = 1
)

// errDamaged is the error for a roll-up that cannot be decoded.
var errDamaged = errors.New("a roll-up is damaged or from a newer version")

// Day is the day that a roll-up belongs to.
type Day struct {
	Start, End Quarter
	// Fine is set if the subject also has a roll-up for each quarter of the day that had any visits.
	Fine bool
}

// UTCDayOf returns the fine day, in UTC, that holds a quarter.
func UTCDayOf(q Quarter) Day {
	start := QuarterOf(q.Start().Truncate(click.DayWidth))
	return Day{start, start + UTCDay, true}
}

// Rollup is the stored Sums of a link or a domain, for a day or for one quarter of it. It is one row however
// many values it has, so a report reads as many rows for ten million clicks as for a thousand.
type Rollup struct {
	Subject click.Subject
	// Domain is that of a link, whose roll-ups repeat its text. It is 0 if they do not.
	Domain click.Subject
	Day    Day
	// OneQuarter is set if the roll-up is of the quarter Start, and not of the whole Day.
	OneQuarter bool
	Start      Quarter
	// Totals has each quarter's totals. Detail has the lists and the sales.
	Totals, Detail []byte
}

func numbers(t *click.Totals) [6]*int64 {
	return [...]*int64{&t.Clicks, &t.Visitors, &t.BotClicks, &t.Misses, &t.TurnedAway, &t.Conversions}
}

// appendTotals appends a byte that says which of the totals are not zero, and those.
func appendTotals(data []byte, t click.Totals) []byte {
	at := len(data)
	data = append(data, 0)
	for i, n := range numbers(&t) {
		if *n != 0 {
			data[at] |= 1 << i
			data = binary.AppendVarint(data, *n)
		}
	}
	return data
}

// Set encodes sums as the roll-up's Totals and Detail. It leaves out the rarest values of a long list.
func (r *Rollup) Set(sums *Sums) {
	r.Totals = append(make([]byte, 0, 1+5*len(sums.Quarters)), format)
	for _, q := range slices.Sorted(maps.Keys(sums.Quarters)) {
		r.Totals = appendTotals(append(r.Totals, byte(q-r.Start)), sums.Quarters[q])
	}
	r.Detail = r.encodeDetail(sums)
}

// EachQuarter passes on the totals of each quarter, in order.
func (r *Rollup) EachQuarter(visit func(Quarter, click.Totals)) error {
	in := reader{Reader: varint.NewReader(r.Totals)}
	in.Require(in.Byte() == format)
	for in.More() {
		if q, t := r.Start+Quarter(in.Byte()), in.totals(); !in.Failed() {
			visit(q, t)
		}
	}
	return in.err()
}

// AddTo adds the whole roll-up to sums.
func (r *Rollup) AddTo(sums *Sums) error {
	return cmp.Or(r.EachQuarter(sums.AddTotals), r.EachDetail(sums.Lists.Add, sums.AddSale))
}

// Edit decodes the roll-up, lets change alter its sums, and encodes them again.
func (r *Rollup) Edit(change func(*Sums) error) error {
	var sums Sums
	err := r.AddTo(&sums)
	if err == nil {
		err = change(&sums)
	}
	if err == nil {
		r.Set(&sums)
	}
	return err
}

type reader struct{ varint.Reader }

func (r *reader) err() error {
	if r.Failed() {
		return errDamaged
	}
	return nil
}

// text returns a string that shares the data's memory.
func (r *reader) text() string { return r.Text(r.Uvarint()) }

func (r *reader) totals() (t click.Totals) {
	all := numbers(&t)
	for present := r.Byte() & (1<<len(all) - 1); present != 0; present &= present - 1 {
		*all[bits.TrailingZeros8(present)] = r.Varint()
	}
	return t
}
