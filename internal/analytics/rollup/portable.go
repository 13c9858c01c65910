package rollup

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
)

// Portable is a roll-up's sums as an export has them. Its JSON form is part of the public format.
type Portable struct {
	Clicks      int64 `json:"clicks,omitempty"`
	BotClicks   int64 `json:"bot_clicks,omitempty"`
	Visitors    int64 `json:"visitors,omitempty"`
	Misses      int64 `json:"misses,omitempty"`
	TurnedAway  int64 `json:"turned_away,omitempty"`
	Conversions int64 `json:"conversions,omitempty"`
	// Lists has the lists by name. In a day's roll-up it also has each total by the number of its quarter.
	// What those leave of a total belongs to the first quarter.
	Lists map[string][]ValueCount `json:"lists,omitempty"`
	Sales []PortableSale          `json:"sales,omitempty"`
}

// ValueCount is one value in a list.
type ValueCount struct {
	Value  string `json:"value"`
	Clicks int64  `json:"clicks"`
}

// PortableSale is a SaleKey with its Sale.
type PortableSale struct {
	At          time.Time `json:"at"`
	Variant     string    `json:"variant,omitempty"`
	Event       string    `json:"event"`
	Currency    string    `json:"currency,omitempty"`
	Conversions int64     `json:"conversions"`
	Amount      int64     `json:"amount,omitempty"`
}

// seriesNames name the totals by quarter, in the order of numbers.
func seriesNames() []string {
	return []string{"quarters", "visitor_quarters", "bot_quarters", "miss_quarters", "turned_away_quarters", "conversion_quarters"}
}

// listName returns a list's name in an export.
func listName(list List) string {
	if list == UnknownKeys {
		return "unknown_keys"
	}
	return list.Info().List
}

// Portable decodes the roll-up.
func (r *Rollup) Portable() (p Portable, _ error) {
	var sums Sums
	err := r.AddTo(&sums)
	t := sums.Total()
	p = Portable{t.Clicks, t.BotClicks, t.Visitors, t.Misses, t.TurnedAway, t.Conversions, map[string][]ValueCount{}, nil}
	sums.Lists.Each(func(list List, value string, n int64) {
		p.Lists[listName(list)] = append(p.Lists[listName(list)], ValueCount{value, n})
	})
	for _, q := range slices.Sorted(maps.Keys(sums.Quarters)) {
		for i, n := range numbers(new(sums.Quarters[q])) {
			if name := seriesNames()[i]; *n != 0 && !r.OneQuarter {
				p.Lists[name] = append(p.Lists[name], ValueCount{strconv.Itoa(int(q - r.Start)), *n})
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(sums.Sales), compareSales) {
		p.Sales = append(p.Sales, PortableSale{key.Quarter.Start(), key.Variant, key.Event, key.Currency, sums.Sales[key].Conversions, sums.Sales[key].Amount})
	}
	return p, err
}

// SetPortable undoes Portable. It leaves out the addresses that format 1 kept among referrers and unknown
// keys. Format 1 lacked some lists, and with format1 those get every click as click.Other.
func (r *Rollup) SetPortable(p Portable, format1 bool) error {
	end := r.Day.End
	if r.OneQuarter {
		end = r.Start + 1
	}
	var sums Sums
	rest := click.Totals{Clicks: p.Clicks, BotClicks: p.BotClicks, Visitors: p.Visitors, Misses: p.Misses, TurnedAway: p.TurnedAway, Conversions: p.Conversions}
	for _, name := range slices.Sorted(maps.Keys(p.Lists)) {
		series, list := slices.Index(seriesNames(), name), List(0)
		for list < click.DimensionCount && listName(list) != name {
			list++
		}
		if series < 0 && list == click.DimensionCount {
			return fault.Phrasef("%.40q is not a list", name)
		}
		for _, s := range p.Lists[name] {
			quarter, err := strconv.ParseUint(s.Value, 10, 8)
			switch q := r.Start + Quarter(quarter); {
			case s.Value == "" || s.Clicks < 0 && r.Subject != Overlap || series >= 0 && (err != nil || q >= end):
				return fault.Phrasef("the list %s cannot have %d clicks for %.40q", name, s.Clicks, s.Value)
			case series >= 0:
				var t click.Totals
				*numbers(&t)[series] = s.Clicks
				*numbers(&rest)[series] -= s.Clicks
				sums.AddTotals(q, t)
			case list == UnknownKeys && weburl.HoldsEmail(s.Value):
				sums.Lists.Add(list, click.Other, s.Clicks)
			case list != click.Referrer || !weburl.IsAddress(s.Value):
				sums.Lists.Add(list, s.Value, s.Clicks)
			}
		}
	}
	for series, n := range numbers(&rest) {
		if format1 { // it did not check this, and what it stored must open
			*n = max(*n, 0)
		} else if *n < 0 && r.Subject != Overlap {
			return fault.Phrasef("the list %s adds up to more than its total", seriesNames()[series])
		}
	}
	if rest != (click.Totals{}) {
		sums.AddTotals(r.Start, rest)
	}
	for _, s := range p.Sales {
		q := QuarterOf(s.At)
		if q < r.Start || q >= end || s.Conversions < 1 {
			return fault.Phrasef("a sale must have conversions, and a time within its roll-up, not %s", s.At.Format(time.RFC3339))
		}
		sums.AddSale(SaleKey{q, s.Variant, s.Event, s.Currency}, Sale{s.Conversions, s.Amount})
	}
	for d := click.Destination; format1 && d < click.Channel; d++ {
		sums.Lists.Add(d, click.Other, max(p.Clicks, 0))
	}
	r.Set(&sums)
	return nil
}
