package testserver

import (
	"context"
	"net/url"
	"strconv"
	"testing"
)

// A RedisServer is Redis or Valkey. Restart brings it back with the data of the last SAVE,
// and empty if the test sent none.
type RedisServer struct {
	*Process
	// Addr is the server's host:port.
	Addr string
	// URL is redis://:password@host:port.
	URL string

	port     int
	password string
}

// Redis starts redis-server, or else valkey-server.
func Redis(t testing.TB) *RedisServer {
	t.Helper()
	return startRedis(t, newPassword())
}

func startRedis(t testing.TB, password string, extraArgs ...string) *RedisServer {
	t.Helper()
	program := findProgram(t, "redis-server",
		"redis-server", "valkey-server", "/usr/bin/redis-server", "/usr/bin/valkey-server")
	dir, port := newWorkdir(t), FreePort(t)
	r := &RedisServer{Addr: address(port), port: port, password: password}
	r.URL = "redis://" + url.UserPassword("", password).String() + "@" + r.Addr
	r.Process = newProcess(dir, program, func(ctx context.Context) error {
		_, err := r.call(ctx, "PING")
		return err
	})
	r.start(append([]string{
		"--bind", loopback,
		"--port", strconv.Itoa(port),
		"--requirepass", password,
		"--dir", dir.root,
		"--save", "",
		"--appendonly", "no",
	}, extraArgs...)...)
	return r
}

// Do runs one command on a new connection and returns the reply as text: "" for nil, and an
// array's elements one to a line. An error reply, a cluster's MOVED included, fails the test.
func (r *RedisServer) Do(t testing.TB, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	reply, err := r.call(ctx, args...)
	if err != nil {
		t.Fatalf("redis %s: %q: %v", r.Addr, args, err)
	}
	return reply
}

// Flush deletes every key.
func (r *RedisServer) Flush(t testing.TB) {
	t.Helper()
	r.Do(t, "FLUSHALL")
}
