package dashboard

import (
	"bufio"
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/textproto"
	"strconv"

	"pith/internal/account/once"
)

// recording is a ResponseWriter that also keeps a compressed copy of the response: a status line,
// the headers and the body.
type recording struct {
	http.ResponseWriter
	kept   bytes.Buffer
	packer *flate.Writer // nil until the headers are written
}

func newRecording(w http.ResponseWriter) *recording { return &recording{ResponseWriter: w} }

// Unwrap lets an http.ResponseController flush and set deadlines.
func (r *recording) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Here and in Write, packer cannot fail, since it writes to memory.
func (r *recording) WriteHeader(status int) {
	if r.packer == nil {
		r.packer, _ = flate.NewWriter(&r.kept, flate.BestSpeed)
		fmt.Fprintf(r.packer, "%d\r\n", status)
		_ = r.Header().Write(r.packer)
		fmt.Fprint(r.packer, "\r\n")
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *recording) Write(body []byte) (int, error) {
	if r.packer == nil {
		r.WriteHeader(http.StatusOK)
	}
	if r.kept.Len() <= once.MaxAnswer {
		_, _ = r.packer.Write(body)
	}
	return r.ResponseWriter.Write(body)
}

func (r *recording) redirects() bool {
	return r.Header().Get("Location") != "" || r.Header().Get("HX-Redirect") != ""
}

// answer ends the recording and returns it. A truncated recording is larger than once.MaxAnswer, so
// it is never stored.
func (r *recording) answer() []byte {
	if r.packer == nil || r.packer.Close() != nil {
		return nil
	}
	return r.kept.Bytes()
}

// replay sends a recorded response. Its forms get a new nonce, like those of any rendered page.
func replay(w http.ResponseWriter, answer []byte) error {
	text := textproto.NewReader(bufio.NewReader(flate.NewReader(bytes.NewReader(answer))))
	line, err := text.ReadLine()
	if err != nil {
		return err
	}
	status, err := strconv.Atoi(line)
	if err != nil {
		return err
	}
	header, err := text.ReadMIMEHeader()
	if err != nil {
		return err
	}
	body, err := io.ReadAll(text.R)
	if err != nil {
		return err
	}
	maps.Copy(w.Header(), http.Header(header))
	w.WriteHeader(status)
	_, _ = w.Write(nonceInput.ReplaceAllLiteral(body, newNonceInput())) // fails only if the browser has gone
	return nil
}
