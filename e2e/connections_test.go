package e2e_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

// stalls are what a client sends before it falls silent.
var stalls = map[string]string{
	"nothing":         "",
	"half a head":     "GET /a HTTP/1.1\r\nHost: x\r\nX-Padding: " + strings.Repeat("x", 60<<10),
	"half a body":     "POST /-/sign-in HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 9999\r\n\r\nname=",
	"a whole request": "GET /a HTTP/1.1\r\nHost: x\r\n\r\n",
}

func (n *node) connect(t testing.TB, send string) net.Conn {
	t.Helper()
	return connectTo(t, strings.TrimPrefix(n.Base, "http://"), send)
}

func connectTo(t testing.TB, address, send string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	succeed(t, err)
	t.Cleanup(func() { conn.Close() })
	succeed(t, conn.SetDeadline(time.Now().Add(pithtest.Patience/2)))
	_, _ = io.WriteString(conn, send) // the server may have hung up already
	return conn
}

// hungUpOn reads until the connection ends, and reports whether the server ended it.
func hungUpOn(conn net.Conn) bool {
	_, err := io.Copy(io.Discard, conn)
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

func TestSlowAndIdleConnectionsAreClosed(t *testing.T) {
	t.Parallel()
	pair := testserver.NewKeyPair(t)
	for stall, flags := range map[string][]string{
		"nothing":         {"--header-timeout", "200ms", "--tls-cert", pair.CertFile, "--tls-key", pair.KeyFile},
		"half a head":     {"--header-timeout", "200ms"},
		"half a body":     {"--read-timeout", "200ms"},
		"a whole request": {"--idle-timeout", "200ms"},
	} {
		n := startNode(t, newSQLite(t), append([]string{"--header-timeout", "1h", "--read-timeout", "1h", "--idle-timeout", "1h"}, flags...)...)
		same(t, "closed after "+stall, hungUpOn(n.connect(t, stalls[stall])), true)
	}
}

func TestStalledConnectionsMakeRoomForVisitors(t *testing.T) {
	t.Parallel()
	const flood = 200
	// Large heads and bodies cost more memory, so far fewer of them are kept than there may be connections.
	for stall, c := range map[string]struct{ limit, kept int32 }{
		"nothing": {32, 32}, "a whole request": {32, 32}, "half a head": {1200, 32}, "half a body": {320, 32},
	} {
		n := startNode(t, newSQLite(t), "--max-connections", fmt.Sprint(c.limit), "--header-timeout", "1h", "--read-timeout", "1h", "--idle-timeout", "1h")
		l := n.Create(t, numbered(0))
		var closed atomic.Int32
		for i := range flood {
			conn := n.connect(t, stalls[stall])
			go func() {
				if hungUpOn(conn) {
					closed.Add(1)
				}
			}()
			if i%20 == 0 {
				n.Close() // each visitor comes anew
				n.ExpectRedirect(t, l.Key, l.URL)
			}
		}
		pithtest.Eventually(t, "the surplus is closed after "+stall, func() bool { return closed.Load() >= flood-c.kept })
	}
}

func TestStalledStreamsMakeRoomForVisitors(t *testing.T) {
	t.Parallel()
	const limit, flood = 16, 80
	pair := testserver.NewKeyPair(t)
	n := startNode(t, newSQLite(t), "--max-connections", fmt.Sprint(limit), "--tls-cert", pair.CertFile, "--tls-key", pair.KeyFile)
	origin, client := strings.Replace(n.Base, "http:", "https:", 1), testserver.TrustingClient(t, pair.Roots, "")
	// One connection, whose streams take almost none of an answer until it is read.
	transport := client.Transport.(*http.Transport)
	transport.DisableKeepAlives, transport.HTTP2 = false, &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 10}
	var unread []*http.Response
	for range flood {
		r, err := client.Get(origin + "/-/static/swagger-ui/swagger-ui.css")
		succeed(t, err)
		defer r.Body.Close()
		same(t, "the answer", r.Proto+" "+r.Status, "HTTP/2.0 200 OK")
		unread = append(unread, r)
	}
	same(t, "a visitor is served", answers(client, origin), true)
	for i, r := range unread {
		_, err := io.Copy(io.Discard, r.Body)
		same(t, fmt.Sprint("stream ", i, " was cut off"), err != nil, i <= flood-limit)
	}
}

func TestOversizedRequestsAreRefusedBeforeTheyEnd(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	l := n.Create(t, numbered(0))
	const gigabyte = " HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000000\r\nContent-Type: application/x-www-form-urlencoded\r\n"
	for _, c := range []struct {
		head string
		// sent is all that the server gets, so it must answer without more.
		sent, status int
	}{
		{"GET /", 128 << 10, http.StatusRequestHeaderFieldsTooLarge},
		{"GET /a HTTP/1.1\r\nHost: x\r\nCookie: ", 128 << 10, http.StatusRequestHeaderFieldsTooLarge},
		{"POST /-/sign-in HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n" + strings.Repeat("a:\r\n", 201) + "\r\n", 0, http.StatusRequestHeaderFieldsTooLarge},
		{"POST /api/v1/links" + gigabyte + "Authorization: Bearer " + n.Token + "\r\n\r\n", 9 << 20, http.StatusRequestEntityTooLarge},
		{"POST /api/v1/links" + gigabyte + "\r\n", 0, http.StatusUnauthorized},
		{"POST /-/sign-in" + gigabyte + "\r\n", 256 << 10, http.StatusRequestEntityTooLarge},
	} {
		conn := n.connect(t, c.head)
		go conn.Write([]byte(strings.Repeat("x", c.sent))) //nolint:errcheck // the server may stop reading
		r, err := http.ReadResponse(bufio.NewReader(conn), nil)
		succeed(t, err)
		same(t, fmt.Sprintf("the answer to %.30q", c.head), r.StatusCode, c.status)
		n.ExpectRedirect(t, l.Key, l.URL)
	}
}
