package resolve

import (
	"sync/atomic"

	"pith/internal/link"
)

// Approximate sizes in bytes, excluding strings.
const (
	// entryOverhead includes the cache's own node and slot.
	entryOverhead = 160
	targetSize    = 128
	controlsSize  = 256
)

// entry is a cached target, or in the cache of misses only the time and the epoch. It takes 64 bytes, half
// as many as a link.Target, since a full cache is most of a server's memory.
type entry struct {
	// text is the address, the URL and the owner in one allocation, because CPU cache misses cost a
	// redirect more than its work on the data.
	text    string
	version int64
	linkID  link.ID
	// whole is set for a target that the other fields cannot hold, such as one that expires or has controls.
	whole *link.Target

	loaded atomic.Int64 // in nanoseconds since the cache was made
	epoch  atomic.Uint32

	ownerAt              uint32
	keyAt, urlAt, status uint16
	forwardQuery, custom bool
}

// newEntry returns an entry for a copy of t, and t's address.
func newEntry(t *link.Target) (address string, e *entry) {
	text := t.Address() + t.URL + t.Owner
	ownerAt := len(text) - len(t.Owner)
	urlAt := ownerAt - len(t.URL)
	address = text[:urlAt]
	e = &entry{
		text: text, version: t.Version, linkID: t.LinkID, status: uint16(t.Status), forwardQuery: t.ForwardQuery, custom: t.Custom,
		keyAt: uint16(urlAt - len(t.Key)), urlAt: uint16(urlAt), ownerAt: uint32(ownerAt),
	}
	// Comparing the result, and not listing the fields, keeps this right when Target gains one.
	if int(e.urlAt) != urlAt || *e.target(new(link.Target)) != *t {
		e.whole = new(*t)
		e.whole.Key, e.whole.URL, e.whole.Owner = address[urlAt-len(t.Key):], text[urlAt:ownerAt], text[ownerAt:]
	}
	return address, e
}

// target returns the target, which the caller must not change. It is in scratch unless the entry has it whole.
func (e *entry) target(scratch *link.Target) *link.Target {
	if e.whole != nil {
		return e.whole
	}
	*scratch = link.Target{
		Key: e.text[e.keyAt:e.urlAt], URL: e.text[e.urlAt:e.ownerAt], Owner: e.text[e.ownerAt:],
		Version: e.version, LinkID: e.linkID, Status: int(e.status), ForwardQuery: e.forwardQuery, Custom: e.custom,
	}
	if e.keyAt > 0 {
		scratch.Domain = e.text[:e.keyAt-1] // a separator follows it
	}
	return scratch
}

// size estimates the entry's memory in bytes, including the spare capacity of decoded slices.
func (e *entry) size() int {
	size := entryOverhead + len(e.text)
	if e.whole != nil {
		size += targetSize
		if c := e.whole.Controls; c != nil {
			size += controlsSize + c.Size()*3/2
		}
	}
	return size
}
