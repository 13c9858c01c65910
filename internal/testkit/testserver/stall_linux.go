package testserver

import (
	"errors"
	"os/exec"
	"strconv"
	"syscall"
)

// stallTree stops pid and its descendants, and returns the function that resumes them.
func stallTree(pid int) (resume func() error, err error) {
	tree, err := stopTree(pid)
	if err != nil {
		return nil, err
	}
	// A shell resumes them when its input closes, which also happens if the test process dies.
	// Only the root gets the parent-death signal; the rest must run to notice it and exit.
	args := []string{"-c", `read -r _; kill -CONT "$@"; exit 0`, "resume"}
	for _, pid := range tree {
		args = append(args, strconv.Itoa(pid))
	}
	shell := exec.Command("/bin/sh", args...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Out of reach of Ctrl-C.
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(input.Close(), shell.Wait()) }, nil
}
