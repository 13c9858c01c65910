package testserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

const (
	logFile      = "server.log"
	logTailBytes = 8 << 10
)

// A Process is a server that a test can break. On error its methods call Fatal on the test
// that started it.
type Process struct {
	dir     workdir
	program string
	// restartArgs gives the arguments for each start after the first.
	restartArgs func() []string
	// usable succeeds once the server does useful work.
	usable func(context.Context) error

	mu     sync.Mutex
	child  *child
	resume func() error // Set while the server is stalled.
}

// newProcess prepares a server that stops with its test; launch starts it.
func newProcess(dir workdir, program string, usable func(context.Context) error) *Process {
	p := &Process{dir: dir, program: program, usable: usable}
	dir.t.Cleanup(func() {
		if err := p.kill(); err != nil {
			dir.t.Errorf("stop %s: %v", p.name(), err)
		}
	})
	return p
}

// Kill sends SIGKILL to the server and all its descendants, and returns once they are gone.
// It does nothing to a server that is already down.
func (p *Process) Kill() {
	p.dir.t.Helper()
	must(p.dir.t, "kill "+p.name(), p.kill())
}

// Restart kills the server if it is up, starts it on the same ports and data,
// and returns once it is usable.
func (p *Process) Restart() {
	p.dir.t.Helper()
	p.Kill()
	p.launch(p.restartArgs())
	p.awaitUsable()
}

// Stall sends SIGSTOP to the server and all its descendants, and returns once they have
// stopped. Connections stay open and new ones are accepted, but nothing is answered.
func (p *Process) Stall() {
	p.dir.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.child.exited() {
		p.dir.t.Fatalf("stall %s: it is not running", p.name())
	}
	if p.resume != nil {
		return
	}
	var err error
	p.resume, err = stallTree(p.child.pid)
	must(p.dir.t, "stall "+p.name(), err)
}

// Resume undoes Stall.
func (p *Process) Resume() {
	p.dir.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	must(p.dir.t, "resume "+p.name(), p.endStall())
}

// Dir holds all of the server's data and logs.
func (p *Process) Dir() string { return p.dir.root }

// endStall needs p.mu held.
func (p *Process) endStall() error {
	resume := p.resume
	if resume == nil {
		return nil
	}
	p.resume = nil
	return resume()
}

func (p *Process) name() string {
	return filepath.Base(p.program)
}

// start launches a server whose arguments never change, and waits for it.
func (p *Process) start(args ...string) {
	p.dir.t.Helper()
	p.restartArgs = func() []string { return args }
	p.launch(args)
	p.awaitUsable()
}

func (p *Process) launch(args []string) {
	p.dir.t.Helper()
	log, err := os.OpenFile(p.dir.path(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(p.dir.t, "open the log of "+p.name(), err)
	defer log.Close()

	cmd := p.dir.command(p.program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	c, err := startChild(cmd)
	must(p.dir.t, "start "+p.name(), err)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.child = c
}

func (p *Process) awaitUsable() {
	p.dir.t.Helper()
	p.mu.Lock()
	c := p.child
	p.mu.Unlock()

	err := poll(func() error {
		if c.exited() {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		return p.usable(ctx)
	})
	switch {
	case c.exited():
		p.dir.t.Fatalf("%s ended while starting (%v)\n%s", p.name(), c.err, p.logTail())
	case err != nil:
		p.dir.t.Fatalf("%s is not usable after %s: %v\n%s", p.name(), patience, err, p.logTail())
	}
}

func (p *Process) kill() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.child == nil {
		return nil
	}
	// In this order, so that a stalled server never gets to act on what it was sent.
	return errors.Join(p.child.kill(), p.endStall())
}

// answering reports whether the server is neither down nor stalled.
func (p *Process) answering() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.child.exited() && p.resume == nil
}

func (p *Process) logTail() string {
	log, err := os.ReadFile(p.dir.path(logFile))
	if err != nil {
		return fmt.Sprintf("no log: %v", err)
	}
	return fmt.Sprintf("the end of its log:\n%s", log[max(0, len(log)-logTailBytes):])
}
