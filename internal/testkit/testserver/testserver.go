// Package testserver starts real, throwaway servers on loopback for tests to use, kill,
// stall and restart. Each stops when its test ends. A missing program skips the test,
// or fails it if PITH_TEST_REQUIRE_ALL=1; on systems other than Linux every server is missing.
package testserver

import (
	"crypto/rand"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	loopback = "127.0.0.1"

	// patience bounds every wait. It is generous because servers share busy CI cores.
	patience = 90 * time.Second
	// probeTimeout bounds one attempt within a wait.
	probeTimeout = 5 * time.Second
	pollInterval = 20 * time.Millisecond
)

func address(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}

// newPassword returns a password that only survives a URL or a DSN if it is escaped properly.
func newPassword() string {
	return "p@ss:w/r?d#%&+ " + rand.Text()[:10]
}

func newDatabaseName() string {
	return "pith_" + strings.ToLower(rand.Text()[:12])
}

// poll calls check until it succeeds, and returns its last error once patience runs out.
func poll(check func() error) error {
	deadline := time.Now().Add(patience)
	tick := time.NewTicker(pollInterval)
	defer tick.Stop()
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		<-tick.C
	}
}

func must(t testing.TB, doing string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
