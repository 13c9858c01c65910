package pithtest

import (
	"os"
	"os/exec"
	"testing"
)

// Unavailable skips a test that this machine cannot run, or fails it if PITH_TEST_REQUIRE_ALL=1.
func Unavailable(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("PITH_TEST_REQUIRE_ALL") == "1" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Program returns the path of a program on PATH. Without the program, the test is Unavailable.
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

// Lacking is Missing for a program that does not come from Debian.
func Lacking(t testing.TB, name, remedy string) {
	t.Helper()
	Unavailable(t, "%s is not installed; %s", name, remedy)
}

// Unprivileged skips a test that was refused a privilege, even if PITH_TEST_REQUIRE_ALL=1.
func Unprivileged(t testing.TB, action string, refusal error) {
	t.Helper()
	t.Skipf("needs the privilege to %s, which an ordinary CI machine lacks: %v", action, refusal)
}
