package server

import (
	"container/list"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"pith/internal/socket"
)

// A limit on connections alone would let each hold megabytes: a head of many short lines takes
// twenty times its size once parsed, and HTTP/2 carries many requests. So the costly things have
// limits of their own, as shares of --max-connections.
const (
	connectionsPerLargeHead = 40
	connectionsPerBody      = 10
	leastCrowd              = 16

	smallHead      = 4 << 10
	maxHeaderLines = 200
)

// crowd holds a bounded number of members. A further one displaces the stalest.
type crowd struct {
	limit   int
	mu      sync.Mutex
	members list.List
}

func newCrowd(limit int) *crowd { return &crowd{limit: max(limit, leastCrowd)} }

// join adds a member. displace must not block, and is not called once leave has returned.
func (c *crowd) join(displace func()) *list.Element {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members.Len() >= c.limit {
		c.members.Remove(c.members.Front()).(func())()
	}
	return c.members.PushBack(displace)
}

func (c *crowd) refresh(member *list.Element) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members.MoveToBack(member)
}

// leave does nothing for a member that has gone already.
func (c *crowd) leave(member *list.Element) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members.Remove(member)
}

// listen opens a port for a server that reports to Server.track.
func (o ConnectionOptions) listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return headListener{listener, newCrowd(o.MaxConnections / connectionsPerLargeHead)}, nil
}

type headListener struct {
	net.Listener
	large *crowd
}

func (l headListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &headConn{Conn: socket.Wrap(conn.(*net.TCPConn)), large: l.large}, nil
}

// headConn is in a crowd while it has sent much and still no whole head.
type headConn struct {
	*socket.Conn
	large *crowd

	mu      sync.Mutex
	waiting bool
	read    int
	member  *list.Element
}

func (c *headConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting && c.member == nil {
		if c.read += n; c.read > smallHead {
			c.member = c.large.join(func() { _ = c.Close() }) // it may have just closed by itself
		}
	}
	return n, err
}

// trackHead tells a headConn, which may be under TLS, whether a head is awaited.
func trackHead(conn net.Conn, state http.ConnState) {
	if secured, ok := conn.(interface{ NetConn() net.Conn }); ok {
		conn = secured.NetConn()
	}
	c, ok := conn.(*headConn)
	if !ok {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.member != nil {
		c.large.leave(c.member)
	}
	c.waiting, c.read, c.member = state == http.StateNew || state == http.StateIdle, 0, nil
}

func tooManyLines() string {
	return fmt.Sprintf("a request may have at most %d header lines", maxHeaderLines)
}

// boundRequests limits the HTTP/2 requests under way, and the bodies that are still arriving.
func (o ConnectionOptions) boundRequests(next http.Handler) http.Handler {
	streams, bodies := newCrowd(o.MaxConnections), newCrowd(o.MaxConnections/connectionsPerBody)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines := 0
		for _, values := range r.Header {
			lines += len(values)
		}
		if lines > maxHeaderLines {
			_ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0)) // or net/http would wait for the body
			w.Header().Set("Connection", "close")
			plain(w, http.StatusRequestHeaderFieldsTooLarge, tooManyLines())
			return
		}
		if r.ProtoMajor > 1 {
			defer streams.leave(streams.join(func() { cutOff(w) }))
		}
		if r.ContentLength != 0 {
			body := &arrivingBody{r.Body, bodies, bodies.join(func() { cutOff(w) })}
			defer bodies.leave(body.member)
			r = r.WithContext(r.Context()) // a copy, since net/http looks at the type of its own body
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

// cutOff fails a request's reads and writes. Its errors would only say that they have failed already.
func cutOff(w http.ResponseWriter) {
	control, past := http.NewResponseController(w), time.Unix(1, 0)
	_ = control.SetWriteDeadline(past)
	_ = control.SetReadDeadline(past)
}

// arrivingBody keeps its place fresh for as long as it makes progress.
type arrivingBody struct {
	io.ReadCloser
	crowd  *crowd
	member *list.Element
}

func (b *arrivingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.crowd.leave(b.member)
	} else {
		b.crowd.refresh(b.member)
	}
	return n, err
}
