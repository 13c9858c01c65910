package agent

import "strings"

// filterBits gives a filter of 4,096 bits, of which a browser's string sets about 100.
const filterBits = 12

// text is a lower-case user agent, ready to be searched for some 170 substrings. Nearly all are
// absent, and a Bloom filter of the text's trigrams rules those out without a search.
type text struct {
	lower    string
	trigrams [1 << filterBits / 64]uint64
}

func (t *text) set(s string) {
	t.lower = strings.ToLower(s)
	for s := t.lower; len(s) >= 3; s = s[1:] {
		bit := trigramBit(s)
		t.trigrams[bit/64] |= 1 << (bit % 64)
	}
}

// has reports whether t contains any of parts.
func (t *text) has(parts ...string) bool {
	for _, part := range parts {
		if len(part) >= 3 {
			if bit := trigramBit(part); t.trigrams[bit/64]&(1<<(bit%64)) == 0 {
				continue
			}
		}
		if strings.Contains(t.lower, part) {
			return true
		}
	}
	return false
}

// trigramBit hashes the first three bytes of s.
func trigramBit(s string) uint32 {
	return (uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])) * 0x9E3779B1 >> (32 - filterBits)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
