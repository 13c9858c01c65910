package cli

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"pith/internal/web/api"
)

func TestAnAnswerThatBreaksOffIsNotBlamedOnTheAddress(t *testing.T) {
	for says, handler := range map[string]http.HandlerFunc{
		"check --server": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"may have been carried out": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"key":`)
			panic(http.ErrAbortHandler)
		},
	} {
		c := &client{ctx: t.Context(), transport: &inProcess{handler: handler}, base: "http://local"}
		if _, err := get[api.Link](c, "/links/menu"); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to say %q", err, says)
		}
	}
}
