package strictjson_test

import (
	"errors"
	"testing"

	"pith/internal/base/strictjson"
)

// This test fails if a new version of Go rewords the message that Decode reads.
func TestAnUnknownFieldIsNamed(t *testing.T) {
	t.Parallel()
	var into struct{ Known int }
	_, err := strictjson.Decode([]byte(`{"Known": 1, "a \"b\"": 2}`), &into)
	if unknown, ok := errors.AsType[*strictjson.UnknownFieldError](err); !ok || unknown.Name != `a "b"` {
		t.Errorf("got %v", err)
	}
}
