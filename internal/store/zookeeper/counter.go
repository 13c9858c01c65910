// Package zookeeper leases counter blocks from a ZooKeeper ensemble.
package zookeeper

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	root           = "/pith"
	sessionTimeout = 10 * time.Second
)

// Counters keeps each counter's next free ID in a node under /pith.
type Counters struct {
	hosts    []string
	instance string
}

// CheckHosts says what is wrong with a value for --zookeeper.
func CheckHosts(hosts []string) error {
	for _, server := range zk.FormatServers(hosts) {
		host, port, err := net.SplitHostPort(server)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" || strings.ContainsAny(host, "/@ ") {
			return errors.New("--zookeeper must be like host1:2181,host2:2181")
		}
	}
	return nil
}

// New returns the counters of the database that instance names. It does no I/O.
func New(hosts []string, instance string) *Counters { return &Counters{hosts, instance} }

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// Lease reserves n consecutive IDs, none below floor. Each lease has its own session: they are
// rare, and an ensemble that has lost its data refuses a client that has seen it before.
func (c *Counters) Lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	conn, _, err := zk.Connect(c.hosts, sessionTimeout, zk.WithLogger(quiet{}))
	if err != nil {
		return 0, err
	}
	type result struct {
		start int64
		err   error
	}
	done := make(chan result, 1)
	// The library takes no context. Closing the connection ends its calls.
	go func() {
		start, err := lease(ctx, conn, root+"/"+c.instance+"-"+url.PathEscape(counter), floor, n)
		done <- result{start, err}
	}()
	defer conn.Close()
	select {
	case r := <-done:
		return r.start, r.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func lease(ctx context.Context, conn *zk.Conn, path string, floor, n int64) (int64, error) {
	for ctx.Err() == nil {
		data, stat, err := conn.Get(path)
		if errors.Is(err, zk.ErrNoNode) {
			if err = errors.Join(create(conn, root), create(conn, path)); err == nil {
				continue
			}
		}
		if err != nil {
			return 0, err
		}
		next, _ := strconv.ParseInt(string(data), 10, 64) // a new node holds nothing
		start := max(next, floor)
		if _, err = conn.Set(path, strconv.AppendInt(nil, start+n, 10), stat.Version); !errors.Is(err, zk.ErrBadVersion) {
			return start, err
		}
	}
	return 0, ctx.Err()
}

func create(conn *zk.Conn, path string) error {
	if _, err := conn.Create(path, nil, 0, zk.WorldACL(zk.PermAll)); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}
