//go:build unix

package e2e_test

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"pith/internal/testkit/pithtest"
)

// atTerminal runs a command on a pseudo-terminal with keys typed ahead, and returns its status and
// what the terminal showed. Standard error goes nowhere.
func (c cli) atTerminal(t *testing.T, keys string, args ...string) (status int, screen string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), pithtest.Patience)
	defer cancel()
	process := exec.CommandContext(ctx, binary, slices.Concat(c.flags, args)...)
	process.Env, process.Dir, process.Stderr = environment(c.env), t.TempDir(), io.Discard
	terminal, err := pty.Start(process)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	_, _ = io.WriteString(terminal, keys) // fails if the command has ended without asking
	shown, _ := io.ReadAll(terminal)      // Linux ends it with an error
	_ = process.Wait()                    // the status says how
	return process.ProcessState.ExitCode(), string(shown)
}

func TestCommandsThatStopManyLinksAskOnATerminal(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"local", "remote"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			db := filepath.Join(t.TempDir(), "pith.db")
			n, c := startNode(t, db), local(db)
			if mode == "remote" {
				c = remote(n)
			}
			c.run(t, "user", "add", "ann")
			for key, host := range map[string]string{"a": "one.example", "b": "one.example", "c": "two.example"} {
				n.Create(t, pithtest.JSON{"key": key, "url": "https://" + host + "/", "owner": "ann", "tags": []string{host}})
			}
			expect := func(command, keys string, wantStatus int, question string, answers ...int) {
				t.Helper()
				status, screen := c.atTerminal(t, keys, strings.Fields(command)...)
				if status != wantStatus || strings.Contains(screen, "[y/N]") != (question != "") || !strings.Contains(screen, question) {
					t.Fatalf("pith %s exited with %d and showed %q, want %d and the question %q", command, status, screen, wantStatus, question)
				}
				n.Sync(t)
				for i, want := range answers {
					same(t, "the answer after "+command, n.Visit(t, string(rune('a'+i))).Status, want)
				}
			}
			const live, gone = http.StatusFound, http.StatusGone

			expect("delete --all", "n\n", 1, "deletes 3 links", live, live, live)
			expect("delete --where-tag one.example --purge", "\n", 1, "erases 2 links", live, live, live)
			expect("edit --all --disabled", "\x04", 1, "away from 3 links", live, live, live)
			expect("edit --all --disabled", "n\n", 1, "takes down 3 links of other owners", live, live, live)
			expect("edit --all --url https://three.example/", "n\n", 1, "replaces the destinations of 3 links")
			contains(t, c.run(t, "expand", "a"), "one.example")
			expect("host block one.example", "no\n", 1, "stops 2 links", live, live, live)
			expect("host allow one.example", "n\n", 1, "stops 1 link.", live, live, live)
			expect("user disable ann", "n\n", 1, "Disabling ann stops 3 links", live, live, live)

			expect("edit --all --add-tag more", "", 0, "")
			expect("delete --all --dry-run", "", 0, "")
			expect("host allow one.example two.example", "", 0, "", live, live, live)

			expect("host allow --remove two.example", "y\n", 0, "stops 1 link.", live, live, gone)
			expect("delete --where-key b", "Yes\n", 0, "deletes 1 link.", live, gone)
			expect("user disable ann --yes", "", 0, "", gone)
			contains(t, c.run(t, "delete", "--all", "--purge"), "Purged 3 links") // with no terminal
		})
	}
}

func TestCommandsSayWhenTheyTakeALinkDown(t *testing.T) {
	t.Parallel()
	c := local(filepath.Join(t.TempDir(), "pith.db"))
	c.run(t, "user", "add", "ann")
	c.run(t, "shorten", "https://example.com/", "--key", "ours")
	for _, key := range []string{"a", "b", "c", "d"} {
		c.run(t, "shorten", "https://example.com/", "--key", key, "--owner", "ann")
	}
	for _, step := range [][2]string{
		{"edit a --disabled", "a is taken down"}, {"delete b", "takes it down"}, {"delete c --purge", "takes down 1 link"},
		{"edit --where-key d --disabled --yes", "takes down 1 link"}, {"edit ours --disabled", ""}, {"delete ours", ""},
	} {
		r := c.try(t, strings.Fields(step[0])...)
		if said := r.stdout + r.stderr; r.status != 0 || !strings.Contains(said, step[1]) || strings.Contains(said, " down") != (step[1] != "") {
			t.Errorf("pith %s exited with %d and said %q, want %q", step[0], r.status, said, step[1])
		}
	}
}

func TestAddingATwinWithLinksAsksOnATerminal(t *testing.T) {
	t.Parallel()
	c := local(filepath.Join(t.TempDir(), "pith.db")).withEnv("PITH_PUBLIC_URL=https://beans.test")
	c.run(t, "shorten", "https://example.com/")
	for _, step := range []struct {
		keys   string
		status int
	}{{"n\n", 1}, {"y\n", 0}} {
		status, screen := c.atTerminal(t, step.keys, "domain", "add", "www.beans.test")
		same(t, "the status", status, step.status)
		contains(t, screen, "stops 1 link. Go on?")
	}
}
