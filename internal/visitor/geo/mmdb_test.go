package geo_test

import (
	"encoding/binary"
	"slices"
)

// The functions here write just enough of the MaxMind DB format for tests:
// https://maxmind.github.io/MaxMind-DB/

// text encodes a string of up to 28 bytes.
func text(s string) []byte { return append([]byte{2<<5 | byte(len(s))}, s...) }

func number(n int) []byte { return binary.BigEndian.AppendUint32([]byte{6<<5 | 4}, uint32(n)) }

func field(name string, value []byte) []byte { return append(text(name), value...) }

func object(fields ...[]byte) []byte {
	return append([]byte{7<<5 | byte(len(fields))}, slices.Concat(fields...)...)
}

func flat(country string) []byte { return object(field("country_code", text(country))) }

func nested(country, city string) []byte {
	return object(
		field("city", object(field("names", object(field("de", text("Anders")), field("en", text(city)))))),
		field("country", object(field("iso_code", text(country)))),
	)
}

// database shares the IPv4 space equally among records, whose number is a power of two
// and at least 2. A nil record leaves its share without data.
func database(records ...[]byte) []byte {
	nodes := len(records) - 1
	var tree, data []byte
	for child := 1; child < nodes; child++ {
		tree = binary.BigEndian.AppendUint32(tree, uint32(child))
	}
	const separator = 16
	for _, record := range records {
		pointer := nodes
		if record != nil {
			pointer += separator + len(data)
		}
		tree = binary.BigEndian.AppendUint32(tree, uint32(pointer))
		data = append(data, record...)
	}
	return slices.Concat(tree, make([]byte, separator), data, []byte("\xab\xcd\xefMaxMind.com"), object(
		field("binary_format_major_version", number(2)),
		field("ip_version", number(4)),
		field("node_count", number(nodes)),
		field("record_size", number(32)),
	))
}
