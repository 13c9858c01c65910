package fastpath_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/fastpath"
)

// playedConn gives a server a stream in pieces, and discards the answers. Unlike a socket, it loses nothing to a reset.
type playedConn struct {
	rest  string
	piece int
	end   func()
}

func (c *playedConn) Read(p []byte) (int, error) {
	if c.rest == "" {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), c.piece)], c.rest)
	c.rest = c.rest[n:]
	return n, nil
}

func (c *playedConn) Close() error                   { c.end(); return nil }
func (c *playedConn) CloseWrite() error              { return c.Close() }
func (*playedConn) Write(p []byte) (int, error)      { return len(p), nil }
func (*playedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*playedConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*playedConn) SetDeadline(time.Time) error      { return nil }
func (*playedConn) SetReadDeadline(time.Time) error  { return nil }
func (*playedConn) SetWriteDeadline(time.Time) error { return nil }

// witness is a server's listener, handler and log. It notes each request, in the same words on both paths.
type witness struct {
	echo
	conns chan net.Conn
	stop  func()
	seen  []string
	// chunked is set once a request has had a chunked body.
	chunked bool
}

func newWitness() (*witness, *http.Server) {
	w := &witness{conns: make(chan net.Conn)}
	w.stop = sync.OnceFunc(func() { close(w.conns) })
	return w, &http.Server{Handler: w, ErrorLog: log.New(w, "", 0), ConnState: func(net.Conn, http.ConnState) {}}
}

func (w *witness) Accept() (net.Conn, error) {
	if conn, open := <-w.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (w *witness) Close() error { w.stop(); return nil }
func (*witness) Addr() net.Addr { return &net.TCPAddr{} }

// Write notes a line of the log, which is where a panic goes.
func (w *witness) Write(line []byte) (int, error) {
	w.seen = append(w.seen, string(line))
	return len(line), nil
}

func (w *witness) note(method, host, path, query string, values func(string) []string, body []byte) {
	line := fmt.Sprintf("%s %q %q %q %q", method, host, path, query, body)
	for _, name := range []string{"A", "User-Agent", "Referer", "Cookie", "Accept-Language", "X-Forwarded-For"} {
		line += fmt.Sprintf(" %q", values(name))
	}
	w.seen = append(w.seen, line)
}

func (w *witness) ServeFast(_ *fastpath.Response, r *fastpath.Request) {
	w.note(r.Method, r.Host, r.Path, r.Query, r.Values, nil)
}

func (w *witness) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken body shows in what was read
	path, query, _ := strings.Cut(r.RequestURI, "?")
	w.note(r.Method, r.Host, path, query, r.Header.Values, body)
	w.chunked = w.chunked || r.ContentLength < 0
}

// play returns the requests that the server finds in a stream.
func (w *witness) play(t testing.TB, stream string, piece int) []string {
	ended, end := context.WithTimeout(t.Context(), pithtest.Patience)
	defer end()
	w.seen, w.chunked = nil, false
	w.conns <- &playedConn{stream, piece, end}
	if <-ended.Done(); context.Cause(ended) == context.DeadlineExceeded { //nolint:errorlint // it is not wrapped
		t.Fatal("the connection stayed open")
	}
	return w.seen
}

// withoutGaps removes the line breaks between requests, which the fast path skips and net/http mostly refuses.
func withoutGaps(stream string) (joined string) {
	for {
		stream = strings.TrimLeft(stream, "\r\n")
		source := strings.NewReader(stream)
		reader := bufio.NewReader(source)
		r, err := http.ReadRequest(reader)
		if err == nil {
			_, err = io.Copy(io.Discard, r.Body)
		}
		if err != nil {
			return joined + stream
		}
		length := len(stream) - source.Len() - reader.Buffered()
		joined, stream = joined+stream[:length], stream[length:]
	}
}

func FuzzAStreamHoldsTheRequestsThatNetHTTPFindsInIt(f *testing.F) {
	for i, request := range requests() {
		if len(request) < 1000 {
			f.Add(request+visit, uint8(i%2*i))
		}
	}
	for _, lines := range []string{
		"Referer: https://a.example/\r\nCookie: a=1; b\r\nCookie: c=2\r\nAccept-Language: de\r\nX-Forwarded-For: ::1\r\n",
		"Connection: close\r\nConnection: keep-alive\r\n", "Connection: keep-alive\r\nConnection: close\r\n", "Connection: a,\tclose\r\n",
		"connection: CLOSE\r\n", "Trailer: A\r\n", "Trailer: Host\r\n", "A : 1\r\n", "A\t: 1\r\n", "A: 1 \t\r\n\t 2 \r\n", "A:\r\n 2\r\n", "A: 1\r\r\n",
		"Host:\r\n", "host: x\r\n", "A: \x7f\r\n", "A: \xff\r\n", "\xff: 1\r\n", "A(: 1\r\n",
	} {
		f.Add("\r\nHEAD /a%20b?c HTTP/1.1\r\nHost: x\r\n"+lines+"\r\n"+visit, uint8(0))
	}
	for _, start := range []string{
		"GET /a HTTP/1.1\r\nHost:", "GET /a HTTP/1.0\r\nHost:\r\nHost: x", "GET /a HTTP/1.1\r\n Host: x", "GET /a HTTP/1.1\r\nHost : x", "GET /a HTTP/1.1\r\r\nHost: x",
		"GET /a\t HTTP/1.1\r\nHost: x", "GET /a?\x01 HTTP/1.1\r\nHost: x", "GET /a  HTTP/1.1\r\nHost: x", "GET /a://b HTTP/1.1\r\nHost: X:80", "GET /a#% HTTP/1.1\r\nHost: x",
		"GET /a HTTP/1.0\r\nConnection: a, keep-alive", "GET /a HTTP/1.0\r\nConnection: a\r\nConnection: keep-alive", "GET /a HTTP/1.0\r\nConnection: keep-alive\r\nConnection: a",
		"GET /a HTTP/1.0\r\nConnection: a,\tkeep-alive", "GET /a HTTP/1.0\r\nConnection: a keep-alive", "GET /a HTTP/1.1\r\nHost: x\r\nConnection: a close",
		"GET /a HTTP/1.0\r\nconnection: keep-alive",
	} {
		f.Add(start+"\r\n\r\n"+visit, uint8(0))
	}

	front, slow := newWitness()
	plain, alone := newWitness()
	server := fastpath.New(front, slow, front)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve() })
	serving.Go(func() { _ = alone.Serve(plain) })
	f.Cleanup(func() {
		check(f, server.Shutdown(context.Background()))
		check(f, alone.Close())
		serving.Wait()
	})
	same(f, "the requests that are noted", len(front.play(f, visit+post+"\r\n"+visit, 1)), 3)

	f.Fuzz(func(t *testing.T, stream string, piece uint8) {
		stream = stream[:min(len(stream), 64<<10)]
		got, want := front.play(t, stream, 1+int(piece-1)*int(piece-1)), plain.play(t, withoutGaps(stream), len(stream))
		if front.chunked { // the connection may then end early, but what it serves must be the same
			want = want[:min(len(got), len(want))]
		}
		if !slices.Equal(got, want) {
			t.Errorf("in %q:\n got %s\nwant %s", stream, strings.Join(got, "\n     "), strings.Join(want, "\n     "))
		}
	})
}
