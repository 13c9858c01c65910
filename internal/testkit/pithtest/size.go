package pithtest

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"
)

// Full reports whether PITH_TEST_FULL=1 asks for the full sizes, and for every case on every engine.
func Full() bool { return os.Getenv("PITH_TEST_FULL") == "1" }

// Size is full if PITH_TEST_FULL=1, and otherwise usual.
func Size(usual, full int) int {
	if Full() {
		return full
	}
	return usual
}

// FullOnly skips a test unless PITH_TEST_FULL=1. The reason says what covers it in the default run.
func FullOnly(t testing.TB, reason string) {
	t.Helper()
	if !Full() {
		t.Skipf("set PITH_TEST_FULL=1 to run this; %s", reason)
	}
}

// RunPerCore sets how many parallel tests run at once on each core, for a package whose tests mostly
// wait. TestMain calls it before m.Run, and an explicit -parallel still wins.
func RunPerCore(tests int) {
	if err := flag.Set("test.parallel", strconv.Itoa(tests*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
}
