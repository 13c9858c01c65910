package spool

import (
	"encoding/binary"
	"hash/crc32"

	"pith/internal/analytics/click"
	"pith/internal/base/varint"
)

// A record is the batches of one flush, after four bytes of their length and four of their checksum. Each batch
// has its writer, number, part, clicks and length as varints, and then its data.
const recordHead = 8

func encodeRecord(batches []click.Batch) (record []byte, clicks int64) {
	record = make([]byte, recordHead)
	for _, b := range batches {
		for _, n := range [...]int64{b.Writer, b.Seq, int64(b.Part), b.Clicks, int64(len(b.Data))} {
			record = binary.AppendVarint(record, n)
		}
		record, clicks = append(record, b.Data...), clicks+b.Clicks
	}
	binary.BigEndian.PutUint32(record, uint32(len(record)-recordHead))
	binary.BigEndian.PutUint32(record[4:], crc32.ChecksumIEEE(record[recordHead:]))
	return record, clicks
}

// decodeRecords stops at a record that a kill has cut off, or that is damaged.
func decodeRecords(data []byte) (batches []click.Batch) {
	for len(data) >= recordHead {
		size, sum := int64(binary.BigEndian.Uint32(data)), binary.BigEndian.Uint32(data[4:])
		if data = data[recordHead:]; size > int64(len(data)) || crc32.ChecksumIEEE(data[:size]) != sum {
			break
		}
		batches, data = appendBatches(batches, data[:size]), data[size:]
	}
	return batches
}

func appendBatches(batches []click.Batch, record []byte) []click.Batch {
	for r := varint.NewReader(record); r.More(); {
		label := click.Label{BatchID: click.BatchID{Writer: r.Varint(), Seq: r.Varint()}, Part: uint8(r.Varint()), Clicks: r.Varint()}
		if data := r.Bytes(uint64(r.Varint())); !r.Failed() {
			batches = append(batches, click.Batch{Label: label, Data: data})
		}
	}
	return batches
}
