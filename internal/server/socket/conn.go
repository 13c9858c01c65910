// Package socket makes a TCP connection cheaper for many small requests, where the work around each
// read and write would cost as much as deciding the answer.
package socket

import (
	"errors"
	"io"
	"net"
	"runtime"
	"sync/atomic"
	"time"
)

// Conn behaves as the connection that it wraps.
type Conn struct {
	net.Conn
	tcp        *net.TCPConn
	bytes      io.ReadWriter
	read, sent deadline
	// together has answers leave in bursts. On one processor, the code that decides them and the
	// kernel's code that sends them would otherwise push each other out of its caches.
	together bool
	// asked is set by a read. Only an answer's first write waits for the others, or a long one would crawl.
	asked atomic.Bool
}

// Wrap takes tcp over.
func Wrap(tcp *net.TCPConn) *Conn {
	return &Conn{
		Conn: tcp, tcp: tcp, bytes: direct(tcp), together: runtime.GOMAXPROCS(0) == 1,
		read: deadline{arm: tcp.SetReadDeadline}, sent: deadline{arm: tcp.SetWriteDeadline},
	}
}

func (c *Conn) Read(p []byte) (int, error) {
	for {
		if n, err := c.bytes.Read(p); err == nil || !c.read.falseAlarm(err) {
			if c.together && n > 0 {
				c.asked.Store(true)
			}
			return n, err
		}
	}
}

func (c *Conn) Write(p []byte) (written int, err error) {
	if c.together && c.asked.Swap(false) {
		runtime.Gosched()
	}
	for {
		n, err := c.bytes.Write(p[written:])
		if written += n; err == nil || !c.sent.falseAlarm(err) {
			return written, err
		}
	}
}

// CloseWrite lets a client read a refusal before the connection is reset.
func (c *Conn) CloseWrite() error { return c.tcp.CloseWrite() }

// SetDeadline is as for any net.Conn.
func (c *Conn) SetDeadline(t time.Time) error { return errors.Join(c.read.set(t), c.sent.set(t)) }

// SetReadDeadline is as for any net.Conn.
func (c *Conn) SetReadDeadline(t time.Time) error { return c.read.set(t) }

// SetWriteDeadline is as for any net.Conn.
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.sent.set(t) }
