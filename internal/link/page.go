package link

import "time"

// MaxPageBytes bounds a page by size, as MaxPage does by rows. A page ends with the item that reaches it.
const MaxPageBytes = 4 << 20

// itemOverhead is about what an item of a list takes in memory besides its text.
const itemOverhead = 32

// Sized is an item of a page.
type Sized interface {
	// Size is about the bytes that the item takes in memory.
	Size() int
}

// CutPage returns the first items that fit a page of up to limit rows, and their size.
func CutPage[T Sized](items []T, limit int) (page []T, size int) {
	for i, item := range items {
		if i == limit || size >= MaxPageBytes {
			return items[:i], size
		}
		size += item.Size()
	}
	return items, size
}

func sizeOfTexts(texts []string) int {
	size := 0
	for _, text := range texts {
		size += itemOverhead + len(text)
	}
	return size
}

// Size is about the bytes that the controls take in memory.
func (c *Controls) Size() int {
	if c == nil {
		return 0
	}
	size := len(c.FallbackURL) + len(c.PasswordHash)
	for _, rule := range c.Rules {
		size += itemOverhead + len(rule.URL)
		for _, condition := range rule.When {
			size += 2*itemOverhead + len(condition.Name) + sizeOfTexts(condition.Values)
		}
	}
	for _, variant := range c.Variants {
		size += itemOverhead + len(variant.Name) + len(variant.URL)
	}
	return size
}

// Size is about the bytes that the snapshot's text takes in memory.
func (s *Snapshot) Size() int {
	return len(s.Key) + len(s.URL) + len(s.Title) + len(s.Notes) + len(s.ExternalID) + sizeOfTexts(s.Tags) + sizeOfTexts(s.Aliases) + s.Controls.Size()
}

// Size is about the bytes that the link's text takes in memory.
func (l *Link) Size() int { return l.Snapshot().Size() }

// Size counts Before three times, since an event is shown with the link and both sides of each change.
func (e Event) Size() int { return 3 * e.Before.Size() }

// AddedSize is about the bytes that the fields add to each link that they are applied to.
func (f Fields) AddedSize() int {
	l := &Link{}
	_ = f.Apply(l, time.Time{}) // a fault concerns the whole link, and the fields are set by then
	return l.Size()
}
