// Package upload reads large request bodies, which can take longer than the server's usual
// deadlines allow.
package upload

import (
	"io"
	"net/http"
	"time"
)

// idleTimeout is how long the client may go without sending anything.
const idleTimeout = time.Minute

type body struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

// WithIdleTimeout returns r's body with an idle timeout in place of the server's read deadline. It also
// clears the write deadline, until the response's writer sets a new one.
func WithIdleTimeout(w http.ResponseWriter, r *http.Request) io.ReadCloser {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{}) // errors here and below only mean an in-process call, which has no deadlines
	return &body{ReadCloser: r.Body, control: control}
}

func (b *body) Read(p []byte) (int, error) {
	if b.ended {
		return 0, io.EOF
	}
	_ = b.control.SetReadDeadline(time.Now().Add(idleTimeout))
	n, err := b.ReadCloser.Read(p)
	// Clear the deadline at EOF: net/http then reads the connection in the background, and would
	// treat a timeout as a disconnect.
	if b.ended = err == io.EOF; b.ended {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}
