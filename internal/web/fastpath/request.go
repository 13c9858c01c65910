package fastpath

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"unsafe"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/http/httpguts"
)

// maxLines is the most header lines that the fast path takes. Browsers behind proxies send about thirty.
const maxLines = 64

// exchange is the memory for one request and its answer. An idle connection holds none.
type exchange struct {
	request  Request
	response Response
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

// Request is a GET or HEAD with no body. Its strings point into buffers that are reused after the answer.
type Request struct {
	Method, Host string
	// Path and Query are as they were sent.
	Path, Query string
	Peer        netip.Addr

	// last is set if the connection is to be closed after the answer.
	last   bool
	lines  []line
	values []string
	// text is what the strings point into.
	text []byte
}

// parser is lent only while a head is parsed. fasthttp keeps a buffer for each line as large as that line has
// ever been, which would be too much to hold for every request that is waiting.
type parser struct {
	header fasthttp.RequestHeader
	source bytes.Reader
	reader *bufio.Reader
}

var parsers = sync.Pool{New: func() any {
	p := &parser{reader: bufio.NewReaderSize(nil, maxHead)}
	p.header.DisableNormalizing()
	return p
}}

type line struct{ name, value string }

func (l line) is(name string) bool {
	return len(l.name) == len(name) && strings.EqualFold(l.name, name)
}

// Header returns the first value under a name.
func (r *Request) Header(name string) string {
	for _, l := range r.lines {
		if l.is(name) {
			return l.value
		}
	}
	return ""
}

// Values returns every value under a name. The next call overwrites the result.
func (r *Request) Values(name string) []string {
	r.values = r.values[:0]
	for _, l := range r.lines {
		if l.is(name) {
			r.values = append(r.values, l.value)
		}
	}
	return r.values
}

// keep returns a copy of b that lasts until the next request.
func (r *Request) keep(b []byte) string {
	r.text = append(r.text, b...)
	return unsafe.String(unsafe.SliceData(r.text[len(r.text)-len(b):]), len(b))
}

// parse reports whether head is a whole request that net/http would accept and read in the same way. It leaves
// anything doubtful to net/http, which therefore makes every refusal.
func (r *Request) parse(head []byte) bool {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.source.Reset(head)
	p.reader.Reset(&p.source)
	h := &p.header
	if bytes.Count(head, []byte{'\n'}) > maxLines || h.Read(p.reader) != nil || p.reader.Buffered()+p.source.Len() > 0 {
		return false
	}
	r.text = r.text[:0]
	r.Method, r.Host, r.last = r.keep(h.Method()), r.keep(h.Host()), !h.IsHTTP11()
	r.Path, r.Query, _ = strings.Cut(r.keep(h.RequestURI()), "?")
	if r.Method != http.MethodGet && r.Method != http.MethodHead ||
		!h.IsHTTP11() && string(h.Protocol()) != "HTTP/1.0" ||
		!bytes.HasPrefix(head[len(r.Method):], []byte(" /")) || !httpguts.ValidHostHeader(r.Host) {
		return false
	}
	if _, err := url.PathUnescape(r.Path); err != nil {
		return false
	}
	r.lines = r.lines[:0]
	for name, value := range h.AllInOrder() {
		l := line{r.keep(name), r.keep(value)}
		if l.is("Content-Length") || l.is("Transfer-Encoding") || l.is("Expect") || strings.Contains(l.name, " ") {
			return false
		}
		if l.is("Connection") {
			// fasthttp and net/http split a list differently, and only net/http keeps HTTP/1.0 alive.
			closes := strings.EqualFold(l.value, "close")
			if r.last = r.last || closes; !closes && (!h.IsHTTP11() || strings.ContainsAny(l.value, ", \t")) {
				return false
			}
		}
		r.lines = append(r.lines, l)
	}
	return true
}

func peerOf(conn net.Conn) netip.Addr {
	if tcp, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr()
	}
	return netip.Addr{}
}
