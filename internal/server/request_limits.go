package server

import (
	"container/list"
	"io"
	"net/http"
	"sync"
	"time"
)

// A limit on connections does not bound the request bodies still arriving, or the HTTP/2 requests of one
// connection. Those have limits of their own, as fractions of --max-connections.
const (
	connectionsPerLargeStream = 40
	connectionsPerBody        = 10
	minRequestLimit           = 16
)

// requestLRU holds a bounded number of requests. Adding to a full one evicts the least recently active.
type requestLRU struct {
	limit   int
	mu      sync.Mutex
	entries list.List // of each request's evict function, the least recently active first
}

func newRequestLRU(limit int) *requestLRU { return &requestLRU{limit: max(limit, minRequestLimit)} }

// add registers a request. evict must not block, and is not called once remove has returned.
func (c *requestLRU) add(evict func()) *list.Element {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries.Len() >= c.limit {
		c.entries.Remove(c.entries.Front()).(func())()
	}
	return c.entries.PushBack(evict)
}

func (c *requestLRU) touch(entry *list.Element) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.MoveToBack(entry)
}

// remove does nothing for a request that was evicted or removed already.
func (c *requestLRU) remove(entry *list.Element) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(entry)
}

// limitRequests limits headers, the HTTP/2 requests under way, and the bodies that are still arriving.
func (o ConnectionOptions) limitRequests(next http.Handler) http.Handler {
	smallStreams, largeStreams := newRequestLRU(o.MaxConnections), newRequestLRU(o.MaxConnections/connectionsPerLargeStream)
	bodies := newRequestLRU(o.MaxConnections / connectionsPerBody)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, ok := limitHeaders(w, r)
		if !ok {
			return
		}
		if r.ProtoMajor > 1 {
			streams := smallStreams
			if size > smallHeader {
				streams = largeStreams
			}
			defer streams.remove(streams.add(func() { cutOff(w) }))
		}
		if r.ContentLength != 0 {
			body := &arrivingBody{r.Body, bodies, bodies.add(func() { cutOff(w) })}
			defer bodies.remove(body.entry)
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

// arrivingBody counts as active each time that a read makes progress.
type arrivingBody struct {
	io.ReadCloser
	bodies *requestLRU
	entry  *list.Element
}

func (b *arrivingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.bodies.remove(b.entry)
	} else {
		b.bodies.touch(b.entry)
	}
	return n, err
}
