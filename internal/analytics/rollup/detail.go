package rollup

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"

	"pith/internal/analytics/click"
	"pith/internal/base/varint"
)

const (
	// MaxValues is the most values that a roll-up keeps in a list, so that visitors cannot make it grow without limit.
	MaxValues = 500
	// fewValues is the limit for unknown keys, and in a quarter's roll-up for the lists of links' own text.
	fewValues = 100
	// saleItem takes the place of a List in the detail.
	saleItem = 0xff
	// maxDetail is far above any detail, and keeps a damaged length from using up memory.
	maxDetail = 256 << 20
)

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

// encodeDetail returns an S2 block of items. An item is a List, a value, which is empty for click.Other, and
// a count; or it is saleItem, a SaleKey and a Sale.
func (r *Rollup) encodeDetail(sums *Sums) []byte {
	var lists [click.DimensionCount][]Share
	sums.Lists.Each(func(list List, value string, n int64) { lists[list] = append(lists[list], Share{value, n}) })
	var data []byte
	for i, shares := range lists {
		list := List(i)
		for _, s := range r.bounded(list, shares) {
			if s.Value == click.Other {
				s.Value = ""
			}
			data = binary.AppendUvarint(appendText(append(data, byte(list)), s.Value), uint64(s.Clicks))
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(sums.Sales), compareSales) {
		data = appendText(appendText(appendText(append(data, saleItem, byte(key.Quarter-r.Start)), key.Variant), key.Event), key.Currency)
		data = binary.AppendVarint(binary.AppendVarint(data, sums.Sales[key].Conversions), sums.Sales[key].Amount)
	}
	return s2.Encode(nil, data)
}

// compareSales orders the keys of sales.
func compareSales(a, b SaleKey) int {
	return cmp.Or(cmp.Compare(a.Quarter, b.Quarter), cmp.Compare(a.Variant, b.Variant), cmp.Compare(a.Event, b.Event), cmp.Compare(a.Currency, b.Currency))
}

// bounded returns a list's commonest values, in their order, and the rest as click.Other. Unknown keys are
// added a few at a time, latest first. They give a fifth of their places to the latest, so that a key which
// becomes popular late can build up a count.
func (r *Rollup) bounded(list List, shares []Share) []Share {
	limit, latest := MaxValues, 0
	if list == UnknownKeys {
		limit, latest = fewValues, fewValues/5
	} else if r.OneQuarter && list.Info().OfLink {
		limit = fewValues
	}
	other := Share{Value: click.Other}
	if n := len(shares) - 1; n >= 0 && shares[n].Value == click.Other {
		other, shares = shares[n], shares[:n]
	}
	if len(shares) > limit {
		counts := make([]int64, len(shares))
		for i, s := range shares {
			counts[i] = s.Clicks
		}
		slices.Sort(counts)
		commonest := counts[len(counts)-(limit-latest):]
		least := commonest[0]
		ties, _ := slices.BinarySearch(commonest, least+1)
		shares = slices.DeleteFunc(shares, func(s Share) bool {
			switch {
			case s.Clicks > least:
			case s.Clicks == least && ties > 0:
				ties--
			case latest > 0:
				latest--
			default:
				other.Clicks += s.Clicks
				return true
			}
			return false
		})
	}
	if other.Clicks > 0 {
		shares = append(shares, other)
	}
	return shares
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// EachDetail passes on the values of the lists, which are valid only during the call, and the sales.
func (r *Rollup) EachDetail(value func(list List, value string, n int64), sale func(SaleKey, Sale)) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	in := reader{varint.Decompress(r.Detail, maxDetail, buffer)}
	for in.More() {
		list := List(in.Byte())
		if list == saleItem {
			key := SaleKey{r.Start + Quarter(in.Byte()), strings.Clone(in.text()), strings.Clone(in.text()), strings.Clone(in.text())}
			if sum := (Sale{in.Varint(), in.Varint()}); !in.Failed() {
				sale(key, sum)
			}
			continue
		}
		text, n := in.text(), int64(in.Uvarint())
		if in.Require(list < click.DimensionCount); !in.Failed() {
			value(list, cmp.Or(text, click.Other), n)
		}
	}
	return in.err()
}
