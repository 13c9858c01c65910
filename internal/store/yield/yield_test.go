package breath_test

import (
	"net"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/store/breath"
)

// served counts the datagrams that a goroutine reads while the only processor works through some
// stints, each of which sends one and takes longer than work may go without a pause.
func served(t *testing.T, stints int, patience time.Duration, awaited bool) (atOnce int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	lungs := breath.Open()
	if lungs == nil {
		t.Skip("this system cannot poll a pipe")
	}
	defer lungs.Close()
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var read atomic.Int64
	go func() {
		for _, _, err := server.ReadFrom(make([]byte, 1)); err == nil; _, _, err = server.ReadFrom(make([]byte, 1)) {
			read.Add(1)
		}
	}()

	work := lungs.Begin(patience, func() bool { return awaited })
	for sent := range stints {
		if _, err := server.WriteTo([]byte{0}, server.LocalAddr()); err != nil {
			t.Fatal(err)
		}
		for range 2 { // the reader may be woken just behind the worker
			for began := time.Now(); time.Since(began) < 600*time.Microsecond; {
				continue
			}
			work.Breathe()
		}
		if read.Load() > int64(sent) {
			atOnce++
		}
	}
	return atOnce
}

func TestWorkLetsRequestsInWhileItHasPatienceAndHoldsNothingUp(t *testing.T) {
	const stints = 100
	patient, spent, awaited := served(t, stints, time.Hour, false), served(t, stints, 0, false), served(t, stints, time.Hour, true)
	if patient < stints*9/10 || spent >= patient || awaited >= patient {
		t.Errorf("of %d requests, %d were served at once; %d without patience; %d while awaited", stints, patient, spent, awaited)
	}
}
