package click

import (
	"context"

	"pith/internal/link"
)

// Trends returns each link's clicks by people on each of the last days, in UTC, today last.
func (r Reports) Trends(ctx context.Context, links []*link.Link, days int) (map[link.ID][]int64, error) {
	trends := map[link.ID][]int64{}
	var selection Selection
	for _, l := range links {
		trends[l.ID] = make([]int64, days)
		selection.Subjects = append(selection.Subjects, LinkSubject(l.ID))
	}
	if len(links) == 0 {
		return trends, nil
	}
	to := r.Now().UTC().Truncate(DayWidth).Add(DayWidth)
	from := to.AddDate(0, 0, -days)
	return trends, r.Records.Rollups(ctx, selection, Range{DayWidth, from, to}, false, func(day *Rollup) error {
		trends[link.ID(day.Subject)][day.Start.Sub(from)/DayWidth] = day.Clicks
		return nil
	})
}
