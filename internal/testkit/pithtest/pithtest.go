// Package pithtest holds what the tests of a whole server share: an HTTP client, ways to wait and
// to work in parallel, and the rule for programs that are not installed.
package pithtest

import (
	"context"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// Patience bounds every wait. It is far more than anything takes, so only a hang reaches it.
	Patience = 60 * time.Second
	// Clients is how many clients a test of concurrency runs.
	Clients = 64
	// Token is an admin token for servers under test.
	Token = "pith-test-admin-token-0123456789"
)

// TB is the part of testing.TB that the helpers need, which a *rapid.T has too.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Eventually waits until holds returns true, and fails the test once Patience is over.
func Eventually(t TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain until %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

// Parallel calls work for 0 to n-1 from Clients goroutines, and fails the test at the first error.
func Parallel(t TB, n int, work func(i int) error) {
	t.Helper()
	group, failed := errgroup.WithContext(context.Background())
	var next atomic.Int64
	for range min(n, Clients) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && failed.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatalf("%v", err)
	}
}

// Program returns the path of a program on PATH. Without it the test is skipped, or fails if
// PITH_TEST_REQUIRE_ALL=1.
func Program(t testing.TB, name, debianPackage string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, debianPackage)
	}
	return path
}

// Missing ends a test that needs a program which is not installed, as Program does.
func Missing(t testing.TB, name, debianPackage string) {
	t.Helper()
	Lacking(t, name, "on Debian: apt-get install "+debianPackage)
}

// Lacking is Missing for what comes from elsewhere.
func Lacking(t testing.TB, name, remedy string) {
	t.Helper()
	end := t.Skipf
	if os.Getenv("PITH_TEST_REQUIRE_ALL") == "1" {
		end = t.Fatalf
	}
	end("%s is not installed; %s", name, remedy)
}

// Size is full if PITH_TEST_FULL=1, and otherwise usual.
func Size(usual, full int) int {
	if os.Getenv("PITH_TEST_FULL") == "1" {
		return full
	}
	return usual
}
