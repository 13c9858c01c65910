package running

import (
	"pith/internal/analytics/block"
	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/link"
)

// visitors say when each visitor first came, since a visitor counts at their first click of the day. If the table is
// not complete, it has only those of the newest visits. They are counted as new, and subtracted if they turn out to
// have an earlier visit too.
type visitors struct {
	first    table[arrival]
	complete bool
}

// arrival has 1 + a place in the day, for the visits in the table and for the earlier ones. 0 means none.
type arrival struct{ recent, earlier uint8 }

func visitorKey(id link.ID, visitor uint64) uint64 {
	return visitor*spread ^ uint64(id)*0xc2b2ae3d27d4eb4f // small numbers stand for visitors too, so a sum would collide
}

func (s *Sums) addVisitor(id link.ID, at uint8, n int64) {
	if at > 0 {
		s.add(id, at-1, click.Totals{Visitors: n})
	}
}

// noteArrivals puts the visitors of some rows into the table. Unless the rows have been counted before, it also
// counts each visitor at their first click.
func (s *Sums) noteArrivals(r *block.Reader, id link.ID, rows []uint16, counted bool) {
	r.EachVisitor(rows, func(visitor uint64, q rollup.Quarter) {
		if a, at := s.visitors.first.at(visitorKey(id, visitor)), s.place(q)+1; a.recent == 0 || at < a.recent {
			if !counted {
				s.addVisitor(id, a.recent, -1)
				s.addVisitor(id, at, 1)
			}
			a.recent = at
		}
	})
}

// subtractRepeatVisitors takes rows that were counted before the table was begun. A visitor who is in both has been
// counted twice, and loses the later count.
func (s *Sums) subtractRepeatVisitors(r *block.Reader, id link.ID, rows []uint16) {
	r.EachVisitor(rows, func(visitor uint64, q rollup.Quarter) {
		key, at := visitorKey(id, visitor), s.place(q)+1
		if a := s.visitors.first.get(key); a.recent != 0 && (a.earlier == 0 || at < a.earlier) {
			if a.earlier != 0 {
				s.addVisitor(id, max(a.recent, a.earlier), 1)
			}
			s.addVisitor(id, max(a.recent, at), -1)
			s.visitors.first.at(key).earlier = at
		}
	})
}

func (s *Sums) visitorCount() (n int) {
	for _, t := range s.quarters {
		n += int(t.Visitors)
	}
	return n
}
