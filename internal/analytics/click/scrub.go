package click

import (
	"unsafe"

	"pith/internal/base/weburl"
)

// Databases and exports in format 1 hold whole referrers, and unknown keys with e-mail addresses.
// Every decoder in this package leaves those out, so decoding and encoding again removes them.

// scrub removes from a record what may not be stored.
func (c *Click) scrub() {
	if c.Referrer = weburl.Referrer(c.Referrer); c.IsMiss() && weburl.HoldsEmail(c.Key) {
		c.Key = ""
	}
}

// scrubItem returns what a roll-up's list may show for a value, or nil to leave the item out.
func scrubItem(list List, value []byte) []byte {
	text := unsafe.String(unsafe.SliceData(value), len(value)) // a report reads millions of items
	switch {
	case list == Referrers && weburl.IsAddress(text):
		return nil
	case list == UnknownKeys && weburl.HoldsEmail(text):
		return []byte(Other)
	}
	return value
}

// Scrubbed returns the pack's Data without what may not be stored. Clean data comes back byte for byte.
func (p *Pack) Scrubbed() ([]byte, error) {
	clean, texts, before := Pack{Data: []byte{packFormat}}, newTextWriter(), int64(0)
	err := p.Each(func(v *Visit) {
		clean.add(v, v.At.UnixMicro()-before, &texts)
		before = v.At.UnixMicro()
	})
	return clean.Data, err
}

// ScrubbedDetail is Pack.Scrubbed for a roll-up's Detail.
func ScrubbedDetail(detail []byte) ([]byte, error) {
	clean := []byte{rollupFormat}
	err := eachItem(detail, func(list List, value []byte, n int64) { clean = appendItem(clean, list, string(value), n) })
	return clean, err
}
