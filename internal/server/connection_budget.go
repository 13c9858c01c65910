package server

import (
	"container/list"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"pith/internal/server/socket"
)

// What a connection costs in memory, with the garbage collector's headroom, in bytes.
const (
	plainConnectionCost = 24 << 10
	// fastConnectionCost includes fasthttp's read buffer, which is as large as the largest head.
	fastConnectionCost = 96 << 10
	encryptionCost     = 40 << 10
	// headByteCost is charged for each byte of a request's head past smallHead, and until the connection
	// closes: a head of many short lines grows that much when parsed, and buffers stay as large as they grew.
	headByteCost = 16
	smallHead    = 4 << 10

	leastConnectionBudget = 8 << 20
)

// connections keeps the open ones, on all listeners, within a number and a budget of memory. Refusing a
// newcomer would let idle or slow clients lock everyone out, so old connections are closed instead.
type connections struct {
	limit, budget int

	mu           sync.Mutex
	count, total int
	// queues are by kind of connection. The costliest gives up its stalest member, so that a flood of
	// one kind cannot push out the others.
	queues [4]connectionQueue
}

type connectionQueue struct {
	members list.List // of *trackedConn, the stalest first
	cost    int
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, budget: max(limit*plainConnectionCost, leastConnectionBudget)}
}

// trackedConn is an accepted connection. It reports a large head as soon as the bytes arrive.
type trackedConn struct {
	*socket.Conn
	owner *connections // set when a server takes the connection
	// busy is set from the end of a request's head to the end of its answer.
	busy     atomic.Bool
	headRead atomic.Int64

	// These belong to owner.mu.
	baseCost, headCost int
	queue              *connectionQueue // nil once the connection is closed
	place              *list.Element
}

func (c *trackedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.busy.Load() {
		if read := int(c.headRead.Add(int64(n))); read > smallHead && n > 0 {
			c.owner.update(c, (min(read, maxHeader)-smallHead)*headByteCost)
		}
	}
	return n, err
}

// listen opens a port for a server that reports to connections.track.
func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return trackedListener{listener}, nil
}

type trackedListener struct{ net.Listener }

func (l trackedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &trackedConn{Conn: socket.Wrap(conn.(*net.TCPConn))}, nil
}

// track is a server's hook for a connection from listen. cost is what the server spends on each.
func (cs *connections) track(conn net.Conn, state http.ConnState, cost int) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn, cost = secured.NetConn(), cost+encryptionCost
	}
	c := conn.(*trackedConn)
	switch state {
	case http.StateNew:
		c.owner, c.baseCost = cs, cost
		cs.mu.Lock()
		cs.add(c)
		cs.unlockAndEvict()
	case http.StateActive, http.StateIdle:
		c.busy.Store(state == http.StateActive)
		c.headRead.Store(0)
		cs.update(c, 0)
	case http.StateClosed, http.StateHijacked:
		cs.mu.Lock()
		cs.remove(c)
		cs.mu.Unlock()
	}
}

// update makes c the freshest of its kind, and charges it at least headCost.
func (cs *connections) update(c *trackedConn, headCost int) {
	cs.mu.Lock()
	defer cs.unlockAndEvict()
	switch {
	case c.queue == nil:
	case headCost <= c.headCost && c.queue == cs.queueFor(c):
		c.queue.members.MoveToBack(c.place)
	default:
		cs.remove(c)
		c.headCost = max(c.headCost, headCost)
		cs.add(c)
	}
}

func (cs *connections) queueFor(c *trackedConn) *connectionQueue {
	kind := 0
	if c.busy.Load() {
		kind++
	}
	if c.headCost > 0 {
		kind += 2
	}
	return &cs.queues[kind]
}

func (cs *connections) add(c *trackedConn) {
	c.queue = cs.queueFor(c)
	c.place = c.queue.members.PushBack(c)
	cost := c.baseCost + c.headCost
	cs.count, cs.total, c.queue.cost = cs.count+1, cs.total+cost, c.queue.cost+cost
}

func (cs *connections) remove(c *trackedConn) {
	if c.queue == nil {
		return
	}
	c.queue.members.Remove(c.place)
	cost := c.baseCost + c.headCost
	cs.count, cs.total, c.queue.cost = cs.count-1, cs.total-cost, c.queue.cost-cost
	c.queue = nil
}

// unlockAndEvict closes connections until the rest fit. Closing waits for the connection's reader to wake,
// so it must not hold the lock. It goes beneath TLS, whose goodbye could wait on the client.
func (cs *connections) unlockAndEvict() {
	var evicted []*trackedConn
	for cs.count > cs.limit || cs.total > cs.budget {
		costliest := &cs.queues[0]
		for i := range cs.queues {
			if cs.queues[i].cost > costliest.cost {
				costliest = &cs.queues[i]
			}
		}
		stalest := costliest.members.Front().Value.(*trackedConn)
		cs.remove(stalest)
		evicted = append(evicted, stalest)
	}
	cs.mu.Unlock()
	for _, c := range evicted {
		_ = c.Close() // it may have just closed by itself
	}
}
