//go:build !linux || !(amd64 || arm64)

package socket

import (
	"io"
	"net"
)

func direct(tcp *net.TCPConn) io.ReadWriter { return tcp }
