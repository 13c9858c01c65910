package e2e_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

// cli runs commands that end by themselves.
type cli struct {
	flags []string // in front of every command
	env   []string // NAME=value
	stdin string
	dir   string // by default a new, empty folder
	// heardBy has heard of a command's changes when run returns. It could otherwise take a second.
	heardBy *node
}

// local works on a database directly.
func local(db string) cli { return cli{flags: []string{"--db", db}} }

// remote works on a running server.
func remote(n *node) cli { return cli{flags: []string{"--server", n.Base, "--token", n.Token}} }

func (c cli) withEnv(variables ...string) cli {
	c.env = slices.Concat(c.env, variables)
	return c
}

func (c cli) withStdin(text string) cli {
	c.stdin = text
	return c
}

// outcome is how a command ended. Its status is -1 if it did not start or did not end.
type outcome struct {
	args           []string
	status         int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("pith %q exited with %d\nstdout: %.2000s\nstderr: %.2000s", o.args, o.status, o.stdout, o.stderr)
}

// try is safe in any goroutine.
func (c cli) try(t testing.TB, args ...string) outcome {
	ctx, cancel := context.WithTimeout(t.Context(), pithtest.Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	process := exec.CommandContext(ctx, binary, slices.Concat(c.flags, args)...)
	process.Env, process.Stdin, process.Stdout, process.Stderr = environment(c.env), strings.NewReader(c.stdin), &stdout, &stderr
	if process.Dir = c.dir; c.dir == "" {
		process.Dir = t.TempDir()
	}
	if err := process.Run(); process.ProcessState == nil {
		fmt.Fprint(&stderr, err)
	}
	return outcome{args: process.Args[1:], status: process.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
}

// run expects success, and returns the output without its last line break.
func (c cli) run(t testing.TB, args ...string) string {
	t.Helper()
	o := c.try(t, args...)
	if o.status != 0 {
		t.Fatal(o)
	}
	if c.heardBy != nil {
		c.heardBy.Sync(t)
	}
	return strings.TrimSuffix(o.stdout, "\n")
}

// keyOf returns the last segment of a short URL.
func keyOf(shortURL string) string { return shortURL[strings.LastIndex(shortURL, "/")+1:] }
