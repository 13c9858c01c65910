package click

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// This file converts the packed encodings to and from the forms used in exports. The flag and list
// names are part of the public export format.

func flagNames() map[string]Flags {
	return map[string]Flags{"scanned": Scanned, "prefetch": Prefetch, "confirmed": Confirmed, "limited": Limited, "fallback": Fallback, "imported": Imported}
}

// Names returns the names of the flags that are set, sorted.
func (f Flags) Names() (names []string) {
	if f == 0 {
		return nil
	}
	for name, flag := range flagNames() {
		if f&flag != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ParseFlags undoes Names.
func ParseFlags(names []string) (f Flags, err error) {
	for _, name := range names {
		flag, known := flagNames()[name]
		if !known {
			return 0, fmt.Errorf("%.40q is not a flag", name)
		}
		f |= flag
	}
	return f, nil
}

// Missed returns the journal's record of some visits to an unknown key.
func Missed(domain, key string, at time.Time, visits uint64) *Click {
	return &Click{At: at, Flags: missed, Visitor: visits, Domain: domain, Key: key}
}

// IsMiss reports whether c records visits to an unknown key rather than a click.
func (c *Click) IsMiss() bool { return c.Flags&missed != 0 }

// Records returns what a batch holds.
func (b *Batch) Records() (records []*Click, err error) {
	_, err = b.each(func(c *Click) { records = append(records, new(*c)) })
	return records, err
}

// NewBatch undoes Records.
func NewBatch(id BatchID, records []*Click) Batch {
	var p packer
	for _, c := range records {
		c := *c
		c.scrub()
		p.add(&c)
	}
	return p.take(id, nil)
}

// ValueCount is one value in a roll-up's list.
type ValueCount struct {
	Value  string `json:"value"`
	Clicks int64  `json:"clicks"`
}

// Breakdown is a roll-up's lists, by name.
type Breakdown map[string][]ValueCount

func listNames() [lists]string {
	return [...]string{"referrers", "countries", "cities", "browsers", "systems", "devices", "languages", "variants", "sources",
		"unknown_keys", "quarters", "bot_quarters"}
}

// isSeries reports whether the list's values are quarters of an hour.
func (l List) isSeries() bool { return l == quarterClicks || l == quarterBots }

// Breakdown unpacks the detail.
func (r *Rollup) Breakdown() (Breakdown, error) {
	b := Breakdown{}
	return b, eachItem(r.Detail, func(list List, value []byte, n int64) {
		text, name := string(value), listNames()[list]
		if list.isSeries() {
			text = strconv.Itoa(int(value[0]))
		}
		b[name] = append(b[name], ValueCount{text, n})
	})
}

// Detail undoes Rollup.Breakdown.
func (b Breakdown) Detail() ([]byte, error) {
	detail, names := []byte{rollupFormat}, listNames()
	for name := range b {
		if !slices.Contains(names[:], name) {
			return nil, fmt.Errorf("%.40q is not a list", name)
		}
	}
	for list, name := range names {
		for _, s := range b[name] {
			quarter, err := strconv.ParseUint(s.Value, 10, 8)
			isSeries := List(list).isSeries()
			if s.Value == "" || s.Clicks < 0 || isSeries && (err != nil || time.Duration(quarter) >= DayWidth/QuarterWidth) {
				return nil, fmt.Errorf("the list %s cannot have %d clicks for %.40q", name, s.Clicks, s.Value)
			}
			if isSeries {
				s.Value = string([]byte{byte(quarter)})
			}
			detail = appendItem(detail, List(list), s.Value, s.Clicks)
		}
	}
	return ScrubbedDetail(detail)
}

// AddedTo returns the sum of r and old, which may be nil, as a roll-up of the subject.
func (r *Rollup) AddedTo(subject Subject, old *Rollup) (*Rollup, error) {
	if old == nil && subject == r.Subject {
		return r, nil
	}
	in := &Increment{RollupID: RollupID{r.Width, r.Start, subject}, Totals: r.Totals}
	err := eachItem(r.Detail, func(list List, value []byte, n int64) { in.count(list, string(value), n) })
	if err != nil {
		return nil, err
	}
	return in.Onto(old)
}
