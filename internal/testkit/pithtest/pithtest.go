// Package pithtest holds what the tests of a whole server share: an HTTP client, ways to wait and
// to work in parallel, and the rule for programs that are not installed.
package pithtest

import (
	"context"
	"sync/atomic"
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
