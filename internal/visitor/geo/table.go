package geo

import (
	"errors"
	"net/netip"
	"sync/atomic"

	"github.com/oschwald/maxminddb-golang/v2"
)

// cacheBits gives 16,384 slots: about 1 MiB when full.
const cacheBits = 14

// table is one version of the database. Many networks share a record, so decoded records are cached
// by their offset. On a collision the new record replaces the old.
type table struct {
	reader *maxminddb.Reader
	cache  [1 << cacheBits]atomic.Pointer[cachedPlace]
}

type cachedPlace struct {
	offset uintptr
	place  Place
}

func newTable(data []byte) (*table, error) {
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, err
	}
	t := &table{reader: reader}
	if err := t.check(); err != nil {
		return nil, err
	}
	return t, nil
}

// check reads every network, since the format has no checksum. The library's Verify
// would also refuse usable files, such as one without a description.
func (t *table) check() error {
	// A tree has one more leaf than nodes, and IPv4 may appear in it four times. A damaged tree can
	// have cycles, so the walk needs a limit.
	remaining := 4 * (uint64(t.reader.Metadata.NodeCount) + 1)
	hasCountry := false
	for result := range t.reader.Networks(maxminddb.IncludeNetworksWithoutData()) {
		if remaining == 0 {
			return errors.New("its search tree is damaged")
		}
		remaining--
		place, err := t.placeOf(result)
		if err != nil {
			return err
		}
		hasCountry = hasCountry || place.Country != ""
	}
	if !hasCountry {
		return errors.New("no record has a country")
	}
	return nil
}

func (t *table) lookup(addr netip.Addr) Place {
	// After check, an error can only mean a bad address: invalid, or IPv6 in an IPv4 database.
	place, _ := t.placeOf(t.reader.Lookup(addr))
	return place
}

func (t *table) placeOf(result maxminddb.Result) (Place, error) {
	if !result.Found() {
		return Place{}, result.Err()
	}
	// Offsets come in regular steps; multiplying by 2^64/φ spreads them over the slots.
	offset := result.Offset()
	slot := &t.cache[uint64(offset)*0x9E3779B97F4A7C15>>(64-cacheBits)]
	if cached := slot.Load(); cached != nil && cached.offset == offset {
		return cached.place, nil
	}
	place, err := decodePlace(result)
	if err != nil {
		return Place{}, err
	}
	slot.Store(&cachedPlace{offset: offset, place: place})
	return place, nil
}
