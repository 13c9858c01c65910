package click

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"pith/internal/link"
)

// rosterBytes holds a hundred tokens. Most links never have more visitors in a day, and so need one row for them.
const rosterBytes = 100 * 8

// Crowd is the distinct people at a subject on a day.
type Crowd struct {
	Day     int64 // its start, in Unix microseconds
	Subject Subject
	guests  []guest
}

// guest is a visitor, by a token that says nothing of who they are or where else they have been.
type guest struct {
	token    uint64
	at       int64 // of their first click, in Unix microseconds
	enrolled bool
}

// token starts, for a link, with the link's part, so that one fold's tokens lie close together in an index.
func token(visitor uint64, subject Subject) uint64 {
	var pair [16]byte
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(pair[:0], visitor), uint64(subject)))
	if subject > 0 {
		sum[0] = partOf(link.ID(subject))
	}
	return binary.BigEndian.Uint64(sum[:])
}

// Crowds returns the load's people, by day and then by subject.
func (l *Load) Crowds() []*Crowd {
	crowds, domains := map[[2]int64]*Crowd{}, domainSubjects{}
	for run := range l.runs {
		day := run[0].At.Truncate(DayWidth).UnixMicro()
		for _, subject := range domains.of(&run[0].Click) {
			c := crowds[[2]int64{day, int64(subject)}]
			if c == nil {
				c = &Crowd{Day: day, Subject: subject, guests: make([]guest, 0, len(run))}
				crowds[[2]int64{day, int64(subject)}] = c
			}
			for _, v := range run {
				if !v.Bot {
					c.guests = append(c.guests, guest{token: v.Visitor, at: v.At.UnixMicro()})
				}
			}
		}
	}
	for _, c := range crowds {
		slices.SortFunc(c.guests, func(a, b guest) int { return cmp.Or(cmp.Compare(a.token, b.token), cmp.Compare(a.at, b.at)) })
		c.guests = slices.CompactFunc(c.guests, func(a, b guest) bool { return a.token == b.token })
		for i, g := range c.guests {
			c.guests[i].token = token(g.token, c.Subject)
		}
	}
	return slices.SortedFunc(maps.Values(crowds), func(a, b *Crowd) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Subject, b.Subject))
	})
}

// Enrol takes the roster of the day's first visitors, and dismisses those who are on it. It returns the
// roster with as many of the others as fit, and the tokens of the rest, which the store keeps one by one.
func (c *Crowd) Enrol(roster []byte) (_ []byte, rest []int64) {
	c.Dismiss(func(token int64) bool {
		for known := roster; len(known) >= 8; known = known[8:] {
			if binary.BigEndian.Uint64(known) == uint64(token) {
				return true
			}
		}
		return false
	})
	for i, g := range c.guests {
		if len(roster) < rosterBytes {
			roster, c.guests[i].enrolled = binary.BigEndian.AppendUint64(roster, g.token), true
		} else {
			rest = append(rest, int64(g.token))
		}
	}
	return roster, rest
}

// Dismiss takes out those who have been counted before.
func (c *Crowd) Dismiss(seen func(token int64) bool) {
	c.guests = slices.DeleteFunc(c.guests, func(g guest) bool { return !g.enrolled && seen(int64(g.token)) })
}
