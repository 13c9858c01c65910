package testserver

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Process states, as /proc reports them. A process that is gone counts as dead.
const (
	deadStates    = "ZX"
	stoppedStates = "Tt" + deadStates
)

func childAttributes(asNobody bool) *syscall.SysProcAttr {
	// Go sets Pdeathsig after the change of user, which would otherwise clear it. Galera's
	// transfer scripts signal their whole process group, which must not be the test's.
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if asNobody {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

// stopTree stops pid and its descendants, and returns them all, parents first. It follows
// parentage because PostgreSQL's children leave its process group, and lists a process's
// children only once it has stopped and can fork no more.
func stopTree(pid int) ([]int, error) {
	var tree []int
	for generation := []int{pid}; len(generation) > 0; generation = childrenOf(generation) {
		tree = append(tree, generation...)
		if err := signalAll(generation, syscall.SIGSTOP); err != nil {
			return tree, err
		}
		if err := awaitStates(generation, stoppedStates); err != nil {
			return tree, err
		}
	}
	return tree, nil
}

// killTree stops the tree first, so that no member sees another die and reacts.
func killTree(pid int) error {
	tree, stopErr := stopTree(pid)
	if err := signalAll(tree, syscall.SIGKILL); err != nil {
		return err
	}
	return errors.Join(stopErr, awaitStates(tree, deadStates))
}

func signalAll(pids []int, signal syscall.Signal) error {
	for _, pid := range pids {
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("signal process %d: %w", pid, err)
		}
	}
	return nil
}

// awaitStates waits until every thread of every process is in one of the states.
func awaitStates(pids []int, states string) error {
	return poll(func() error {
		for _, pid := range pids {
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
			for _, thread := range threads {
				if state, _ := readStat(thread); !strings.Contains(states, state) {
					return fmt.Errorf("%s is still in state %s", thread, state)
				}
			}
		}
		return nil
	})
}

func childrenOf(parents []int) []int {
	isParent := make(map[int]bool, len(parents))
	for _, pid := range parents {
		isParent[pid] = true
	}
	var children []int
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		if _, parent := readStat(dir); isParent[parent] {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			children = append(children, pid)
		}
	}
	return children
}

func readStat(dir string) (state string, parent int) {
	stat, _ := os.ReadFile(filepath.Join(dir, "stat"))
	// The fields follow the program's name, which may itself hold spaces and parentheses.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 {
		return "X", 0
	}
	parent, _ = strconv.Atoi(fields[1])
	return fields[0], parent
}
