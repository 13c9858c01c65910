package click

import (
	"cmp"
	"slices"
)

// fewItems is the count at which an Increment switches from linear search to a map. Most links stay
// below it.
const fewItems = 32

type item struct {
	list  List
	value string
}

type counted struct {
	item
	n int64
}

// Increment is what some clicks add to a Rollup.
type Increment struct {
	RollupID
	Totals
	counts []counted
	places map[item]int // indexes into counts; nil below fewItems
}

// find returns an item's place in counts, or -1.
func (in *Increment) find(it item) int {
	if in.places == nil {
		return slices.IndexFunc(in.counts, func(c counted) bool { return c.list == it.list && c.value == it.value })
	}
	if i, ok := in.places[it]; ok {
		return i
	}
	return -1
}

func (in *Increment) count(list List, value string, n int64) {
	// Variants are not counted for a domain, because variants of different links are unrelated.
	if value == "" || n == 0 || in.Subject < 0 && list == Variants {
		return
	}
	it := item{list, value}
	if i := in.find(it); i >= 0 {
		in.counts[i].n += n
		return
	}
	if in.counts = append(in.counts, counted{it, n}); len(in.counts) == fewItems {
		in.places = map[item]int{}
	}
	for i := len(in.places); in.places != nil && i < len(in.counts); i++ {
		in.places[in.counts[i].item] = i
	}
}

// Onto returns the sum of the Increment and old, which may be nil. Each list's items are ordered by
// last update, most recent first.
func (in *Increment) Onto(old *Rollup) (*Rollup, error) {
	type ranked struct {
		counted
		added int64 // 0 for those that only old has
	}
	items := make([]ranked, len(in.counts))
	for i, c := range in.counts {
		items[i] = ranked{c, c.n}
	}
	sum := &Rollup{RollupID: in.RollupID, Totals: in.Totals}
	if old != nil {
		sum.Add(old.Totals)
		err := eachItem(old.Detail, func(list List, value []byte, n int64) {
			if i := in.find(item{list, string(value)}); i >= 0 {
				items[i].n += n
			} else {
				items = append(items, ranked{counted: counted{item{list, string(value)}, n}})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(items[:len(in.counts)], func(a, b ranked) int {
		if a.added != b.added {
			return cmp.Compare(b.added, a.added)
		}
		return cmp.Compare(a.value, b.value)
	})

	sum.Detail = append(make([]byte, 0, 16*len(items)), rollupFormat)
	values := make([]counted, 0, fewItems)
	for list := range lists {
		values = values[:0]
		for _, it := range items {
			if it.list == list {
				values = append(values, it.counted)
			}
		}
		limit := maxListValues
		if list == UnknownKeys {
			limit = maxUnknownKeys
		}
		sum.Detail = appendBounded(sum.Detail, values, limit)
	}
	return sum, nil
}

// appendBounded appends at most limit values, and sums the rest as Other. Four fifths of the places
// go to the highest counts and one fifth to the most recent values, so that a value which becomes
// popular late can build up a count.
func appendBounded(detail []byte, values []counted, limit int) []byte {
	var least int64 // the smallest count among the commonest
	ties, latest := 0, limit
	if len(values) > limit {
		counts := make([]int64, 0, len(values))
		for _, v := range values {
			if v.value != Other {
				counts = append(counts, v.n)
			}
		}
		slices.Sort(counts)
		latest = limit / 5
		commonest := counts[len(counts)-(limit-latest):]
		least = commonest[0]
		ties, _ = slices.BinarySearch(commonest, least+1)
	}
	var other int64
	for _, v := range values {
		switch {
		case v.value == Other:
			other += v.n
			continue
		case v.n > least:
		case v.n == least && ties > 0:
			ties--
		case latest > 0:
			latest--
		default:
			other += v.n
			continue
		}
		detail = appendItem(detail, v.list, v.value, v.n)
	}
	if other > 0 {
		detail = appendItem(detail, values[0].list, Other, other)
	}
	return detail
}
