package testserver

import (
	"math/rand/v2"
	"net"
	"testing"
)

// The range lies below every system's default ephemeral range, so an outgoing connection
// cannot take the port of a server that is down.
const (
	firstPort    = 15000
	portCount    = 15000
	portAttempts = 1000
)

// FreePort returns a loopback TCP port that no other call, in this process or another,
// returns until the test ends.
func FreePort(t testing.TB) int {
	t.Helper()
	var err error
	for range portAttempts {
		port := firstPort + rand.IntN(portCount)
		var reservation net.PacketConn
		if reservation, err = reserve(port); err == nil {
			t.Cleanup(func() { reservation.Close() })
			return port
		}
	}
	t.Fatalf("find a free port: %v", err)
	return 0
}

// reserve claims a TCP port by holding the UDP port of the same number. Unlike a lock file,
// that holds across users and temporary directories, and leaves nothing behind.
func reserve(port int) (net.PacketConn, error) {
	reservation, err := net.ListenPacket("udp4", address(port))
	if err != nil {
		return nil, err
	}
	probe, err := net.Listen("tcp4", address(port))
	if err != nil {
		reservation.Close()
		return nil, err
	}
	probe.Close()
	return reservation, nil
}
