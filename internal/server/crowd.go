package server

import (
	"container/list"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

// One connection can hold a body that is still arriving, or many HTTP/2 requests. So those have limits
// of their own, as shares of --max-connections.
const (
	connectionsPerLargeStream = 40
	connectionsPerBody        = 10
	leastCrowd                = 16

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

func tooManyLines() string {
	return fmt.Sprintf("a request may have at most %d header lines", maxHeaderLines)
}

// boundRequests limits the HTTP/2 requests under way, and the bodies that are still arriving.
func (o ConnectionOptions) boundRequests(next http.Handler) http.Handler {
	smallStreams, largeStreams := newCrowd(o.MaxConnections), newCrowd(o.MaxConnections/connectionsPerLargeStream)
	bodies := newCrowd(o.MaxConnections / connectionsPerBody)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines, size := 0, len(r.RequestURI)
		for name, values := range r.Header {
			for _, value := range values {
				lines, size = lines+1, size+len(name)+len(value)
			}
		}
		if lines > maxHeaderLines {
			_ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0)) // or net/http would wait for the body
			w.Header().Set("Connection", "close")
			plain(w, http.StatusRequestHeaderFieldsTooLarge, tooManyLines())
			return
		}
		if r.ProtoMajor > 1 {
			streams := smallStreams
			if size > smallHead {
				streams = largeStreams
			}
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
