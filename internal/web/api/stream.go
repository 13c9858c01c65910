package api

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pith/internal/base/fault"
	"pith/internal/transfer/formula"
	"pith/internal/web/wire"
)

const (
	csvType = "text/csv"
	// streamPatience is how long a stream waits for its reader to take each part.
	streamPatience = 30 * time.Second
)

// Format chooses between a page of JSON and everything as CSV.
type Format struct {
	Format string `query:"format" enum:"json,csv" default:"json"`
}

func (f Format) csv() bool { return f.Format == "csv" }

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func jsonReply[T any](body T) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/json")
		_ = newEncoder(ctx.BodyWriter()).Encode(body) // fails only if the client has gone
	}}
}

// streamWriter sends each write at once, under its own deadline.
type streamWriter struct {
	io.Writer
	header  http.Header
	control *http.ResponseController
	// head makes the first write, which sends the headers, the last.
	head bool
}

// errHeadersSent stops a stream whose body nobody has asked for.
var errHeadersSent = errors.New("a HEAD request takes no body")

func newStreamWriter(w http.ResponseWriter, r *http.Request) *streamWriter {
	return &streamWriter{Writer: w, header: w.Header(), control: http.NewResponseController(w), head: r.Method == http.MethodHead}
}

func (s *streamWriter) Write(p []byte) (int, error) {
	_ = s.control.SetWriteDeadline(time.Now().Add(streamPatience)) // a call within the process has none
	n, err := s.Writer.Write(p)
	if err = errors.Join(err, s.control.Flush()); err == nil && s.head {
		err = errHeadersSent
	}
	return n, err
}

func (s *streamWriter) attach(name string) {
	s.header.Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

// stream answers with a body of any length. If write fails, the connection is broken off, so that
// the client cannot take a part for the whole.
func (h *handler) stream(mediaType string, write func(context.Context, *streamWriter) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(hc huma.Context) {
		r, w := humago.Unwrap(hc)
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		if h.Stopping != nil && mediaType == eventStream {
			defer context.AfterFunc(h.Stopping, cancel)()
		}
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		if err := write(ctx, newStreamWriter(w, r)); err != nil && !errors.Is(err, errHeadersSent) {
			if ctx.Err() == nil && fault.Is(err, fault.Unavailable) {
				h.Log.Error("an export was cut off", "error", err)
			}
			panic(http.ErrAbortHandler)
		}
	}}
}

func (h *handler) csvReply(name string, header []string, rows func(ctx context.Context, row func(...string) error) error) *huma.StreamResponse {
	return h.stream(csvType, func(ctx context.Context, out *streamWriter) error {
		out.attach(name)
		table := csv.NewWriter(out)
		// Without a byte order mark, Excel would not read it as UTF-8.
		err := table.Write(append([]string{"\uFEFF" + header[0]}, header[1:]...))
		if err == nil {
			err = rows(ctx, func(cells ...string) error { return table.Write(wire.List(cells, formula.Guard)) })
		}
		table.Flush()
		return errors.Join(err, table.Error())
	})
}
