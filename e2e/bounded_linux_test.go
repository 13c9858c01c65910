package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const (
	// dataLimit is what a small machine lets the server allocate. Past it the process dies.
	dataLimit = 1 << 30
	// memoryBound is the most that any user's requests may make the server hold, in MiB.
	memoryBound = 400
)

// startBoundedNode starts a server on SQLite under dataLimit. It also returns a client for a user
// with the role of member.
func startBoundedNode(t testing.TB, flags ...string) (n *node, member *pithtest.Client) {
	t.Helper()
	prlimit := pithtest.Program(t, "prlimit", "util-linux")
	n = (&node{db: newSQLite(t), flags: flags, launcher: []string{prlimit, fmt.Sprint("--data=", dataLimit)}}).start(t)
	pithtest.Call[api.User](t, n.Client, http.MethodPost, api.Prefix+"/users", pithtest.JSON{"name": "mia", "role": "member"})
	token := pithtest.Call[api.Token](t, n.Client, http.MethodPost, api.Prefix+"/tokens", pithtest.JSON{"user": "mia", "name": "test", "scopes": []string{"read", "create", "write"}})
	return n, n.WithToken(token.Token)
}

// expectBounded runs work while an admin goes on creating links. It fails the test if a creation
// fails, or if the server has ever held more than memoryBound.
func (n *node) expectBounded(t testing.TB, work func()) {
	t.Helper()
	var creations errgroup.Group
	done := make(chan struct{})
	creations.Go(func() error {
		for i := 0; ; i++ {
			// A flood may close this idle connection just as it is used. The header lets net/http send the request again.
			if _, err := n.TryCreate(numbered(i), "Idempotency-Key", fmt.Sprint("steady-", i)); err != nil {
				return err
			}
			select {
			case <-done:
				return nil
			case <-time.After(20 * time.Millisecond): // a steady trickle, which leaves the processor to work
			}
		}
	})
	func() {
		defer close(done)
		work()
	}()
	succeed(t, creations.Wait())
	peak := n.peakMiB(t)
	if t.Logf("the server's memory peaked at %d MiB", peak); peak > memoryBound {
		t.Errorf("the server held %d MiB, above the bound of %d", peak, memoryBound)
	}
}

func (n *node) peakMiB(t testing.TB) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.process.Process.Pid))
	succeed(t, err)
	found := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if found == nil {
		t.Fatal("the server has died")
	}
	kib, err := strconv.Atoi(string(found[1]))
	succeed(t, err)
	return kib >> 10
}
