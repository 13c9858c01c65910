package modeltest

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/testkit/testserver"
)

type redisServer struct {
	*testserver.RedisServer
	down atomic.Int32
	// restarts ends the connections from before each.
	restarts atomic.Int64
	// sawAddress is set once a node has sent a visitor's address.
	sawAddress atomic.Bool
}

// startRedis returns nil if Redis is missing, since most of the test needs only Go.
func startRedis(t *testing.T) *redisServer {
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Log("redis-server is not installed, so no schedule uses Redis")
		return nil
	}
	return &redisServer{RedisServer: testserver.Redis(t)}
}

// loseRedis flushes Redis, takes it away, or has it come back with the data that it had some steps before.
func (w *world) loseRedis(s step) {
	r := w.redis
	switch w.redisLost = true; {
	case !w.plan.redis:
	case s.pick%3 == 0:
		r.Do(w.t, "FLUSHDB")
		w.fired("Redis is flushed")
	case s.pick%3 == 1:
		r.down.Add(1)
		w.fired("Redis is down")
		w.repairLater(s, func() { r.down.Add(-1) })
	default:
		// Keys left from an earlier snapshot would give a mixture that no Redis ever held.
		r.Do(w.t, "EVAL", "redis.call('SELECT', 1) redis.call('FLUSHDB')", "0")
		r.Do(w.t, "EVAL", "for _, k in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', k, k, 'DB', 1, 'REPLACE') end", "0")
		w.repairLater(s, func() {
			r.restarts.Add(1)
			r.Do(w.t, "SWAPDB", "0", "1")
			w.fired("Redis returns with old data")
		})
	}
}

// redisConn reads the server's replies as a part of each write. The client's reader then waits on a channel,
// where waiting on the socket would stop the bubble's clock.
type redisConn struct {
	net.Conn
	p        *process
	restarts int64
	server   *bufio.Reader
	unsent   []byte // the start of a command
	open     context.Context
	close    context.CancelFunc

	mu      sync.Mutex
	replies bytes.Buffer
	arrived chan struct{}
}

func (p *process) dialRedis(_ context.Context, address string) (net.Conn, error) {
	if p.w.redis.down.Load() > 0 || p.alive.Err() != nil {
		return nil, errCut
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	c := &redisConn{Conn: conn, p: p, restarts: p.w.redis.restarts.Load(), server: bufio.NewReader(conn), arrived: make(chan struct{}, 1)}
	c.open, c.close = context.WithCancel(p.alive)
	return c, nil
}

func (c *redisConn) Write(data []byte) (int, error) {
	r := c.p.w.redis
	if r.down.Load() > 0 || r.restarts.Load() != c.restarts || c.open.Err() != nil {
		c.close()
		return 0, errCut
	}
	if hasAddress(data) {
		r.sawAddress.Store(true)
	}
	if _, err := c.Conn.Write(data); err != nil {
		return 0, err
	}
	c.unsent = append(c.unsent, data...)
	for commands := bufio.NewReader(bytes.NewReader(c.unsent)); ; {
		var command, reply bytes.Buffer
		if whole := copyValue(&command, commands) == nil; !whole {
			return len(data), nil
		}
		c.unsent = c.unsent[command.Len():]
		if err := copyValue(&reply, c.server); err != nil {
			return 0, err
		}
		c.deliver(reply.Bytes())
	}
}

func (c *redisConn) deliver(reply []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replies.Write(reply)
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *redisConn) Read(into []byte) (int, error) {
	for {
		c.mu.Lock()
		n, _ := c.replies.Read(into)
		c.mu.Unlock()
		if n > 0 {
			return n, nil
		}
		select {
		case <-c.arrived:
		case <-c.open.Done():
			return 0, errCut
		}
	}
}

func (c *redisConn) Close() error {
	c.close()
	return c.Conn.Close()
}

// The deadlines are ignored: they would pass in real time.
func (*redisConn) SetDeadline(time.Time) error      { return nil }
func (*redisConn) SetReadDeadline(time.Time) error  { return nil }
func (*redisConn) SetWriteDeadline(time.Time) error { return nil }

// copyValue copies one value of Redis's protocol, which is a command or a reply.
func copyValue(to *bytes.Buffer, from *bufio.Reader) error {
	line, err := from.ReadSlice('\n')
	if err != nil {
		return err
	}
	to.Write(line)
	kind := line[0]
	if kind != '$' && kind != '=' && kind != '*' && kind != '~' && kind != '%' {
		return nil
	}
	n, err := strconv.Atoi(string(bytes.TrimSpace(line[1:])))
	if kind == '%' {
		n *= 2
	} else if (kind == '$' || kind == '=') && n >= 0 {
		to.Grow(n + 2)
		text := to.AvailableBuffer()[:n+2]
		_, err = io.ReadFull(from, text)
		to.Write(text)
		return err
	}
	for ; n > 0 && err == nil; n-- {
		err = copyValue(to, from)
	}
	return err
}
