package click

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"pith/internal/link"
)

// missChunk is how many roll-ups are read at a time with their Detail.
const missChunk = 200

// Miss is a visit to an unknown key. Misses are stored only as counts, so nothing more is known of
// one.
type Miss struct {
	At     time.Time // the start of its quarter of an hour
	Domain string
	Key    string // empty if it was too rare to keep
}

// missSpan is one quarter of an hour on one domain, with the window of its misses to return.
type missSpan struct {
	subject Subject
	start   int64 // Unix seconds
	link.Window
}

// Misses is like Visits, for visits to unknown keys. It finds none unless q's scope is whole
// domains.
func (b VisitLog) Misses(ctx context.Context, q VisitQuery, w link.Window) (total int64, _ iter.Seq2[Miss, error], err error) {
	domains, err := b.Store.Domains(ctx)
	names, selection := map[Subject]string{}, Selection{Scope: q.Scope}
	for name := range domains {
		if q.WholeDomains() && (q.Domain == nil || *q.Domain == name) {
			names[DomainSubject(name)], selection.Subjects = name, append(selection.Subjects, DomainSubject(name))
		}
	}
	var spans []missSpan
	if len(names) > 0 {
		period := Range{QuarterWidth, q.From, cmp.Or(q.To, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))}
		err = b.Store.Rollups(ctx, selection, period, false, func(r *Rollup) error {
			if total += r.Misses; r.Misses > 0 {
				spans = append(spans, missSpan{r.Subject, r.Start.Unix(), link.Window{Limit: r.Misses}})
			}
			return nil
		})
	}
	slices.SortFunc(spans, func(a, b missSpan) int {
		return cmp.Or(cmp.Compare(b.start, a.start), cmp.Compare(a.subject, b.subject))
	})
	var wanted []missSpan
	for _, span := range spans {
		if span.Window, w = split(w, span.Limit); span.Limit > 0 {
			wanted = append(wanted, span)
		}
	}
	return total, func(yield func(Miss, error) bool) {
		for chunk := range slices.Chunk(wanted, missChunk) {
			keys, err := b.unknownKeys(ctx, selection, chunk)
			if err != nil {
				yield(Miss{}, err)
				return
			}
			for _, span := range chunk {
				if !span.each(keys[missSpan{subject: span.subject, start: span.start}], names[span.subject], yield) {
					return
				}
			}
		}
	}, err
}

// split divides w into the part within the next n items and the part after them.
func split(w link.Window, n int64) (here, after link.Window) {
	here.Skip = min(w.Skip, n)
	here.Limit = min(w.Limit, n-here.Skip)
	return here, link.Window{Skip: w.Skip - here.Skip, Limit: w.Limit - here.Limit}
}

func (s missSpan) each(keys []Share, domain string, yield func(Miss, error) bool) bool {
	rest := s.Window
	for _, key := range keys {
		var here link.Window
		here, rest = split(rest, key.Clicks)
		miss := Miss{At: time.Unix(s.start, 0).UTC(), Domain: domain}
		if key.Value != Other {
			miss.Key = key.Value
		}
		for range here.Limit {
			if !yield(miss, nil) {
				return false
			}
		}
	}
	return true
}

// unknownKeys reads the unknown keys of spans, which must be newest first. The result's keys are
// spans with a zero Window.
func (b VisitLog) unknownKeys(ctx context.Context, selection Selection, spans []missSpan) (map[missSpan][]Share, error) {
	keys := map[missSpan][]Share{}
	period := Range{QuarterWidth, time.Unix(spans[len(spans)-1].start, 0), time.Unix(spans[0].start+1, 0)}
	return keys, b.Store.Rollups(ctx, selection, period, true, func(r *Rollup) error {
		span := missSpan{subject: r.Subject, start: r.Start.Unix()}
		return eachItem(r.Detail, func(list List, value []byte, n int64) {
			if list == UnknownKeys {
				keys[span] = append(keys[span], Share{string(value), n})
			}
		})
	})
}

// WithoutMisses returns a roll-up's Detail without its unknown keys.
func WithoutMisses(detail []byte) ([]byte, error) {
	kept := []byte{rollupFormat}
	err := eachItem(detail, func(list List, value []byte, n int64) {
		if list != UnknownKeys {
			kept = appendItem(kept, list, string(value), n)
		}
	})
	return kept, err
}
