package e2e_test

import (
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
	"pith/internal/web/pages"
)

func TestFullDiskTakesAPasswordAndLimitsGuesses(t *testing.T) {
	t.Parallel()
	prlimit, n := pithtest.Program(t, "prlimit", "util-linux"), startNode(t, newSQLite(t))
	limitFiles := func(bytes int64) {
		succeed(t, exec.Command(prlimit, "--pid", fmt.Sprint(n.process.Process.Pid), fmt.Sprintf("--fsize=%d:", bytes)).Run())
	}
	n.Create(t, pithtest.JSON{"key": "k", "url": numberedURL(0), "password": "right"})
	submit := func(password string) int {
		return n.Submit(t, "k", pages.NonceField, strings.Repeat("n", 26), pages.PasswordField, password).Status
	}
	wrong := 0
	for ; wrong < 4; wrong++ {
		same(t, "a wrong password", submit("wrong"), 403)
	}

	limitFiles(1)
	contains(t, n.Do(t, "POST", api.Prefix+"/links", numbered(1)).String(), "503", "out of disk space")
	same(t, "the right password", submit("right"), 303)
	for wrong < 30 && submit("wrong") == 403 {
		wrong++
	}
	// The counts start again each quarter of an hour, which may fall within the test.
	if wrong < 10 || wrong > 20 {
		t.Errorf("%d wrong passwords were judged, want 10", wrong)
	}
	same(t, "while locked out", submit("right"), 429)

	limitFiles(math.MaxInt64)
	same(t, "once there is room again", submit("right"), 429)
}
