package spool

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"

	"pith/internal/analytics/click"
)

func FuzzDamageCostsOnlyItsOwnRecordAndThoseAfter(f *testing.F) {
	first := []click.Batch{
		{Label: click.Label{BatchID: click.BatchID{Writer: -7, Seq: 1 << 40}, Part: 2, Clicks: 300}, Data: []byte("clicks")},
		{Label: click.Label{Clicks: 1}, Data: []byte{0}},
	}
	good, _ := encodeRecord(first)
	f.Add(good, uint(3))
	f.Add(good[recordHead:], uint(20))
	f.Add(make([]byte, 20), uint(0))
	f.Fuzz(func(t *testing.T, data []byte, at uint) {
		if got := decodeRecords(slices.Concat(good, data)); len(got) < len(first) || !reflect.DeepEqual(got[:len(first)], first) {
			t.Fatalf("what follows a record changed it to %v", got)
		}

		// With the right length and checksum before it, the data reaches the batches' decoder.
		head := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(data))), crc32.ChecksumIEEE(data))
		batches := decodeRecords(append(head, data...))
		record, _ := encodeRecord(batches)
		if again := decodeRecords(record); !reflect.DeepEqual(again, batches) || len(record) > recordHead+len(data)+len(batches) {
			t.Fatalf("%v is read back as %v, from %d bytes", batches, again, len(record))
		}

		at %= uint(len(record))
		if got := decodeRecords(slices.Concat(good, record[:at])); !reflect.DeepEqual(got, first) {
			t.Fatalf("a record that is cut at byte %d gave %v", at, got)
		}
		record[max(at, recordHead-1)] ^= 1
		if got := decodeRecords(slices.Concat(good, record, good)); !reflect.DeepEqual(got, first) {
			t.Fatalf("a record with a wrong bit near byte %d gave %v", at, got)
		}
	})
}
