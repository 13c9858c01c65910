package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

func TestAStreamEndsWithItsHeadersWhenOnlyThoseAreAskedFor(t *testing.T) {
	const parts = 3
	for method, want := range map[string]int{http.MethodGet: parts, http.MethodHead: 1} {
		w, written := httptest.NewRecorder(), 0
		new(handler).stream(eventStream, func(_ context.Context, out *streamWriter) (err error) {
			for ; err == nil && written < parts; written++ {
				_, err = out.Write([]byte("part"))
			}
			return err
		}).Body(humago.NewContext(nil, httptest.NewRequest(method, "/", nil), w))
		if written != want || w.Code != http.StatusOK {
			t.Errorf("%s: got %d after %d parts, want 200 after %d", method, w.Code, written, want)
		}
	}
}
