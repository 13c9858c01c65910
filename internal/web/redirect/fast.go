package redirect

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime/debug"
	"strings"
	"unsafe"

	"github.com/valyala/fasthttp"

	"pith/internal/visitor/proxy"
)

// Fast answers visits through fasthttp, whose buffers it reads in place.
type Fast struct {
	*Handler
	// Route returns the part of a request's path that names a link, if the request is a visit.
	Route func(sent string) (path string, visit bool)
	// Fallback answers every request but a visit by GET or HEAD.
	Fallback http.Handler
}

func text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func raw(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Serve is a fasthttp.RequestHandler.
func (f *Fast) Serve(ctx *fasthttp.RequestCtx) {
	defer f.recoverPanic(ctx)
	header := &ctx.Request.Header
	sent, query, _ := strings.Cut(text(header.RequestURI()), "?")
	path, isVisit := f.Route(sent)
	if _, broken := url.PathUnescape(sent); !isVisit || broken != nil || !header.IsGet() && !header.IsHead() {
		f.serveFallback(ctx)
		return
	}

	v := Visit{Method: text(header.Method()), Host: text(header.Host()), Path: path, Query: query}
	var peer netip.Addr
	if tcp, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		peer = tcp.AddrPort().Addr()
	}
	var room [2]string
	forwardedFor := room[:0]
	for _, line := range header.PeekAll(proxy.ForwardedFor) {
		forwardedFor = append(forwardedFor, text(line))
	}
	f.describe(&v, peer, forwardedFor, func(name string) string { return text(header.PeekCanonical(raw(name))) })

	answer := f.Decide(context.Background(), v) // each wait in Decide sets its own deadline
	if answer.Location == "" {
		f.Pages.Write(newResponse(ctx), v.AcceptLanguage, answer.Status, answer.Page)
		return
	}
	ctx.SetStatusCode(answer.Status)
	ctx.Response.Header.SetCanonical(raw("Location"), raw(answer.Location))
	ctx.Response.Header.SetCanonical(raw("Cache-Control"), raw(answer.CacheControl))
}

// recoverPanic does what net/http does by itself: a panic costs one connection, and not the process.
func (f *Fast) recoverPanic(ctx *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		f.Log.Error("panic while answering a visit", "cause", cause, "stack", string(debug.Stack()))
		ctx.Response.Reset()
		ctx.SetStatusCode(http.StatusInternalServerError)
		ctx.SetConnectionClose()
	}
}

// serveFallback has net/http parse the request's headers again, so that Fallback sees the same request
// as on the main listener.
func (f *Fast) serveFallback(ctx *fasthttp.RequestCtx) {
	head := ctx.Request.Header.Header()
	r, err := http.ReadRequest(bufio.NewReaderSize(bytes.NewReader(head), len(head)))
	if err != nil {
		ctx.Error(http.StatusText(http.StatusBadRequest), http.StatusBadRequest)
		return
	}
	r.RemoteAddr, r.Body = ctx.RemoteAddr().String(), http.NoBody
	if body := ctx.RequestBodyStream(); body != nil {
		r.Body = io.NopCloser(body)
	}
	f.Fallback.ServeHTTP(newResponse(ctx), r)
}

// response is an http.ResponseWriter for a small answer.
type response struct {
	ctx     *fasthttp.RequestCtx
	header  http.Header
	started bool
}

func newResponse(ctx *fasthttp.RequestCtx) *response {
	return &response{ctx: ctx, header: http.Header{}}
}

func (w *response) Header() http.Header { return w.header }

func (w *response) WriteHeader(status int) {
	if w.started {
		return
	}
	w.started = true
	w.ctx.SetStatusCode(status)
	for name, values := range w.header {
		for _, value := range values {
			w.ctx.Response.Header.Add(name, value)
		}
	}
}

func (w *response) Write(body []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.ctx.Write(body)
}
