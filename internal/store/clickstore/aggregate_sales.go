package clickstore

import (
	"context"
	"maps"
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// noteSale records that a quarter has conversions. A page gives a whole day's at its first quarter.
func (a *aggregation) noteSale(q rollup.Quarter) {
	if a.sold == nil {
		a.sold = map[rollup.Quarter]bool{}
	}
	a.sold[q] = true
}

// splitSales divides the last span's conversions by link or by value. It reads only the days that have any, so
// a report with no conversions does no more work.
func (a *aggregation) splitSales(ctx context.Context) error {
	if !a.SplitSales || len(a.sold) == 0 {
		return nil
	}
	from, to := a.detailed()
	selection, sold := a.selection, slices.Sorted(maps.Keys(a.sold))
	if a.ByLink {
		selection.Links = block.Links{}
		for id, spans := range a.into.Links {
			if spans[len(spans)-1].Conversions > 0 {
				selection.Links = append(selection.Links, id)
			}
		}
		slices.Sort(selection.Links)
	}
	for _, d := range a.days {
		if i, _ := slices.BinarySearch(sold, d.Start); i == len(sold) || sold[i] >= d.End {
			continue
		}
		labels, err := readLabels(ctx, a.Session, selection.Links, ofDayWithin(d.ID, from, to))
		if err == nil {
			err = readBlocks(ctx, a.Session, labels, false, func(r *block.Reader) {
				a.splitRows(r, r.Match(r.Conversions(selection, from, to), a.filter))
			})
		}
		if err != nil {
			return err
		}
	}
	return a.splitKept(ctx, selection.Links)
}

func (a *aggregation) splitRows(r *block.Reader, conversions []uint16) {
	for id, rows := range r.ByLink(conversions) {
		for _, row := range rows {
			if currency, sale := r.Sale(row); a.ByLink {
				a.into.Split.AddToLink(id, currency, sale)
			} else {
				a.into.Split.AddToValues(func(d click.Dimension) string { return r.Value(d, row) }, currency, sale)
			}
		}
	}
}

// splitKept adds the conversions of retired days, of which only the link and the variant are known.
func (a *aggregation) splitKept(ctx context.Context, links block.Links) error {
	if a.filter != nil {
		return nil
	}
	if a.ByLink {
		a.subjects = nil
		for _, id := range links {
			a.subjects = append(a.subjects, click.LinkSubject(id))
		}
	}
	from, to := a.detailed()
	return a.eachWanted(ctx, true, func(r *storedRollup) error {
		if a.byID[r.dayID] != nil {
			return nil // its blocks have been read
		}
		return r.EachDetail(func(rollup.List, string, int64) {}, func(key rollup.SaleKey, sale rollup.Sale) {
			switch {
			case key.Quarter < from || key.Quarter >= to:
			case a.ByLink:
				a.into.Split.AddToLink(link.ID(r.Subject), key.Currency, sale)
			default:
				a.into.Split.AddToValues(func(d click.Dimension) string {
					if d == click.Variant {
						return key.Variant
					}
					return click.Other
				}, key.Currency, sale)
			}
		})
	}, "kind = ? AND start_quarter > ? AND start_quarter < ?", int64(kept), int64(from-rollup.MaxDay), int64(to))
}
