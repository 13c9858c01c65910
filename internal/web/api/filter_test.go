package api

import (
	"testing"

	"pith/internal/base/fault"
)

func TestFilterValuesAreJudgedEmptyOnceDecoded(t *testing.T) {
	for raw, refused := range map[string]bool{
		`{"tag": "sale", "q": "\u0020"}`: true,
		`{"tag": "sale", "q": "\u00a0"}`: true,
		`{"tag": [" "]}`:                 true,
		`{"tag": []}`:                    true,
		`{"owner": null}`:                true,
		`{"q": "[]"}`:                    false,
		`{"tag": ["[ ]"]}`:               false,
		`null`:                           false,
		``:                               false,
	} {
		if _, err := decodeFilter([]byte(raw)); (err != nil) != refused || refused && !fault.Is(err, fault.Invalid) {
			t.Errorf("%s: got %v, want refused to be %v", raw, err, refused)
		}
	}
}
