// Package upload reads request bodies that take longer than a server's usual deadlines allow.
package upload

import (
	"io"
	"net/http"
	"time"
)

// patience is how long the client may go without sending anything.
const patience = time.Minute

type body struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

// Patient returns r's body, which may take any time as long as it keeps coming. The answer has no
// deadline until its writer sets one.
func Patient(w http.ResponseWriter, r *http.Request) io.ReadCloser {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{}) // here and below: a call within the process has no deadlines
	return &body{ReadCloser: r.Body, control: control}
}

func (b *body) Read(p []byte) (int, error) {
	if b.ended {
		return 0, io.EOF
	}
	_ = b.control.SetReadDeadline(time.Now().Add(patience))
	n, err := b.ReadCloser.Read(p)
	// From here on the server watches the connection, and would take a deadline for the client's going.
	if b.ended = err == io.EOF; b.ended {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}
