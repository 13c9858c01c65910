package stream

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAStreamEndsWithItsHeadersWhenOnlyThoseAreAskedFor(t *testing.T) {
	const parts = 3
	for method, want := range map[string]int{http.MethodGet: parts, http.MethodHead: 1} {
		w, written := httptest.NewRecorder(), 0
		Send(w, httptest.NewRequest(method, "/", nil), slog.Default(), func(out io.Writer) (err error) {
			for ; err == nil && written < parts; written++ {
				_, err = out.Write([]byte("part"))
			}
			return err
		})
		if written != want || w.Code != http.StatusOK {
			t.Errorf("%s: got %d after %d parts, want 200 after %d", method, w.Code, written, want)
		}
	}
}
