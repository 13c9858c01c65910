package format1

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"

	"pith/internal/analytics/click"
	"pith/internal/analytics/rollup"
	"pith/internal/base/varint"
)

// Lists decodes a roll-up's detail into the form that an export of format 1 has. Each item is the number of
// a list, the length of a value, the value and a count.
func Lists(detail []byte) (map[string][]rollup.ValueCount, error) {
	names := []string{"referrers", "countries", "cities", "browsers", "systems", "devices", "languages", "variants", "sources", "unknown_keys", "quarters", "bot_quarters"}
	const firstSeries = 10 // from here on, a value is one byte, the number of a quarter
	lists, r := map[string][]rollup.ValueCount{}, reader{Reader: varint.NewReader(detail)}
	r.Require(r.Byte() == format)
	for r.More() {
		list, value, n := int(r.Byte()), string(r.Bytes(r.Uvarint())), r.Uvarint()
		if list >= len(names) || value == "" {
			return nil, ErrDamaged
		} else if list >= firstSeries {
			value = strconv.Itoa(int(value[0]))
		}
		lists[names[list]] = append(lists[names[list]], rollup.ValueCount{Value: value, Clicks: int64(n)})
	}
	return lists, r.err()
}

// Token returns what the tables rosters and sightings held for a visitor who had been counted for a subject.
func Token(visitor uint64, subject click.Subject) uint64 {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, visitor), uint64(subject)))
	if subject > 0 {
		sum[0] = uint8(subject >> 6)
	}
	return binary.BigEndian.Uint64(sum[:])
}
