package format1_test

import (
	"errors"
	"testing"

	"github.com/klauspost/compress/s2"

	"pith/internal/analytics/click"
	"pith/internal/analytics/format1"
)

// decoders return the texts of a row, given what follows its format's number. The journal's rows are compressed
// here, so that mutations reach the records.
var decoders = map[string]func(body []byte) ([]string, error){
	"pack": func(body []byte) (texts []string, _ error) {
		visits, err := format1.Pack(append([]byte{1}, body...), 1, 1, "")
		for _, v := range visits {
			texts = append(texts, v.Key, v.Destination, v.Variant, v.Referrer, v.UserAgent, v.Language, v.Country, v.City, v.Browser, v.System, v.Device)
		}
		return texts, err
	},
	"batch": func(body []byte) (texts []string, _ error) {
		records, err := format1.Batch(append([]byte{1}, s2.Encode(nil, body)...))
		for _, c := range records {
			texts = append(texts, c.Domain, c.Key, c.Destination, c.Variant, c.Referrer, c.UserAgent, c.Language, c.Country, c.City)
		}
		return texts, err
	},
	"lists": func(body []byte) (names []string, _ error) {
		lists, err := format1.Lists(append([]byte{1}, body...))
		for name := range lists {
			names = append(names, name)
		}
		return names, err
	},
}

func FuzzADamagedRowIsRefusedOrReadWhole(f *testing.F) {
	for name, seed := range map[string]string{
		"pack":  "\x01\x00\x80\x01\x09menu\x00\x02\x00\x0bcurl\xff\x05de\x00\x00\x00\x00\x00",
		"batch": "\x01\x02\x80\x01visitor!\x01\x05menu\x00\x05ab\x00\x02\x00\x00\x02\x00\x01\x03DE\x01",
		"lists": "\x01\x02DE\x07\x0a\x01\x30\x80\x01",
	} {
		if texts, err := decoders[name]([]byte(seed)); err != nil || len(texts) == 0 {
			f.Fatalf("the seed of a %s gave %q: %v", name, texts, err)
		}
		f.Add([]byte(seed + seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for name, decode := range decoders {
			texts, err := decode(body)
			if errors.Is(err, format1.ErrDamaged) || len(body) == 0 {
				continue
			}
			if err != nil || len(texts) == 0 || len(texts) > len(body) {
				t.Fatalf("as a %s, %d bytes gave %d texts: %v", name, len(body), len(texts), err)
			}
			for _, text := range texts {
				if click.Storable(text) != text {
					t.Fatalf("as a %s, it has %q, which cannot be stored", name, text)
				}
			}
			if _, err := decode(body[:len(body)-1]); !errors.Is(err, format1.ErrDamaged) {
				t.Fatalf("as a %s, it is not refused without its last byte: %v", name, err)
			}
		}
	})
}
