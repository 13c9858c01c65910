package socket_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/net/nettest"

	"pith/internal/server/socket"
)

func connect() (ours *socket.Conn, theirs *net.TCPConn, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	if theirs, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err != nil {
		return nil, nil, err
	}
	accepted, err := listener.AcceptTCP()
	if err != nil {
		return nil, nil, err
	}
	return socket.Wrap(accepted), theirs, nil
}

func pair(t *testing.T) (*socket.Conn, *net.TCPConn) {
	ours, theirs, err := connect()
	must(t, err)
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	return ours, theirs
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestItBehavesAsANetConn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, processors := range []int{1, 2} {
		runtime.GOMAXPROCS(processors)
		nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
			ours, theirs, err := connect()
			if err != nil {
				return nil, nil, nil, err
			}
			return ours, socket.Wrap(theirs), func() { _, _ = ours.Close(), theirs.Close() }, nil
		})
	}
}

func TestOnlyTheLastDeadlineCounts(t *testing.T) {
	for _, earlier := range []time.Duration{-time.Second, time.Millisecond, time.Hour} {
		conn, _ := pair(t)
		last := time.Now().Add(30 * time.Millisecond)
		must(t, conn.SetReadDeadline(time.Now().Add(earlier)), conn.SetReadDeadline(last))
		_, err := conn.Read(make([]byte, 1))
		failure, ok := errors.AsType[*net.OpError](err)
		if !ok || failure.Op != "read" || !errors.Is(err, os.ErrDeadlineExceeded) || time.Now().Before(last) {
			t.Errorf("after one of %v: %v, %v before the deadline", earlier, err, time.Until(last))
		}
	}
}

func TestAWriteThatOutlastsALiftedDeadlineSendsEachByteOnce(t *testing.T) {
	conn, theirs := pair(t)
	sent := make([]byte, 16<<20) // more than the kernel's buffers hold
	for i := range sent {
		sent[i] = byte(i % 251)
	}
	received := make(chan []byte)
	must(t, conn.SetWriteDeadline(time.Now().Add(20*time.Millisecond)), conn.SetWriteDeadline(time.Time{}))
	time.AfterFunc(60*time.Millisecond, func() {
		got, _ := io.ReadAll(theirs)
		received <- got
	})
	n, err := conn.Write(sent)
	must(t, err, conn.CloseWrite())
	if got := <-received; n != len(sent) || !bytes.Equal(got, sent) {
		t.Errorf("wrote %d of %d bytes, and %d arrived", n, len(sent), len(got))
	}
}

func TestAResetIsNotTakenForTheEnd(t *testing.T) {
	conn, theirs := pair(t)
	must(t, theirs.SetLinger(0), theirs.Close())
	_, err := conn.Read(make([]byte, 1))
	if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != "read" {
		t.Errorf("reading gave %v", err)
	}
	if _, err := conn.Write([]byte("late")); err == nil {
		t.Error("writing gave no error")
	}
}

func TestAnExchangeAllocatesNothing(t *testing.T) {
	conn, theirs := pair(t)
	buffer := make([]byte, 100)
	allocations := testing.AllocsPerRun(100, func() {
		_, asking := theirs.Write(buffer)
		_, reading := io.ReadFull(conn, buffer)
		waiting := conn.SetDeadline(time.Now().Add(time.Minute))
		_, answering := conn.Write(buffer)
		_, hearing := io.ReadFull(theirs, buffer)
		must(t, asking, reading, waiting, answering, hearing)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
