package click

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"pith/internal/link"
)

// maxInlineBytes limits the visitor tokens stored together in one row to 100. Most links have fewer
// visitors in a day, and so need only that row.
const maxInlineBytes = 100 * 8

// VisitorSet is the distinct human visitors of one subject on one day.
type VisitorSet struct {
	Day      int64 // its start, in Unix microseconds
	Subject  Subject
	visitors []uniqueVisitor
}

// uniqueVisitor is one member of a VisitorSet. Its token cannot identify the person or link their visits
// across subjects.
type uniqueVisitor struct {
	token    uint64
	at       int64 // of their first click, in Unix microseconds
	enrolled bool
}

// token hashes a visitor with a subject. A link's tokens start with its journal part, so that one
// fold's tokens are close together in an index.
func token(visitor uint64, subject Subject) uint64 {
	var pair [16]byte
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(pair[:0], visitor), uint64(subject)))
	if subject > 0 {
		sum[0] = partOf(link.ID(subject))
	}
	return binary.BigEndian.Uint64(sum[:])
}

// VisitorSets returns the load's distinct human visitors, sorted by day and then by subject.
func (l *Load) VisitorSets() []*VisitorSet {
	sets, domains := map[[2]int64]*VisitorSet{}, domainSubjects{}
	for run := range l.runs {
		day := run[0].At.Truncate(DayWidth).UnixMicro()
		for _, subject := range domains.of(&run[0].Click) {
			c := sets[[2]int64{day, int64(subject)}]
			if c == nil {
				c = &VisitorSet{Day: day, Subject: subject, visitors: make([]uniqueVisitor, 0, len(run))}
				sets[[2]int64{day, int64(subject)}] = c
			}
			for _, v := range run {
				if !v.Bot {
					c.visitors = append(c.visitors, uniqueVisitor{token: v.Visitor, at: v.At.UnixMicro()})
				}
			}
		}
	}
	for _, c := range sets {
		slices.SortFunc(c.visitors, func(a, b uniqueVisitor) int { return cmp.Or(cmp.Compare(a.token, b.token), cmp.Compare(a.at, b.at)) })
		c.visitors = slices.CompactFunc(c.visitors, func(a, b uniqueVisitor) bool { return a.token == b.token })
		for i, g := range c.visitors {
			c.visitors[i].token = token(g.token, c.Subject)
		}
	}
	return slices.SortedFunc(maps.Values(sets), func(a, b *VisitorSet) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Subject, b.Subject))
	})
}

// AddInline takes the stored row of the day's first visitor tokens, and removes those visitors from c.
// It returns the row with as many new tokens as fit, and the remaining tokens, which the store
// keeps one by one.
func (c *VisitorSet) AddInline(inline []byte) (_ []byte, rest []int64) {
	c.RemoveSeen(func(token int64) bool {
		for known := inline; len(known) >= 8; known = known[8:] {
			if binary.BigEndian.Uint64(known) == uint64(token) {
				return true
			}
		}
		return false
	})
	for i, g := range c.visitors {
		if len(inline) < maxInlineBytes {
			inline, c.visitors[i].enrolled = binary.BigEndian.AppendUint64(inline, g.token), true
		} else {
			rest = append(rest, int64(g.token))
		}
	}
	return inline, rest
}

// RemoveSeen removes the visitors that seen reports as counted before. It keeps those that AddInline has
// just added to the row.
func (c *VisitorSet) RemoveSeen(seen func(token int64) bool) {
	c.visitors = slices.DeleteFunc(c.visitors, func(g uniqueVisitor) bool { return !g.enrolled && seen(int64(g.token)) })
}
