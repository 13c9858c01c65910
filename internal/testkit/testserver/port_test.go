package testserver

import (
	"net"
	"testing"
)

func TestFreePortStaysReservedWhileNothingListens(t *testing.T) {
	port := FreePort(t)
	listener, err := net.Listen("tcp", address(port))
	must(t, "listen", err)
	listener.Close()
	if second, err := reserve(port); err == nil {
		second.Close()
		t.Error("the port was reserved twice")
	}
}
