package testserver

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// nobody is the uid and gid that SQL servers get when the test runs as root: PostgreSQL
// refuses root, and a MariaDB that changed uid itself would outlive the test process.
const nobody = 65534

// A workdir holds one server's files, and runs programs as the user who owns them.
type workdir struct {
	t        testing.TB
	root     string
	asNobody bool
}

func newWorkdir(t testing.TB) workdir {
	t.Helper()
	return makeWorkdir(t, os.TempDir())
}

func newUnprivilegedWorkdir(t testing.TB) workdir {
	t.Helper()
	if os.Geteuid() != 0 {
		return newWorkdir(t)
	}
	parent := os.TempDir()
	if !reachableByAll(parent) {
		parent = "/tmp"
	}
	w := makeWorkdir(t, parent)
	w.asNobody = true
	w.handOver(w.root)
	return w
}

// makeWorkdir avoids t.TempDir, whose parent only the test's own user may enter.
func makeWorkdir(t testing.TB, parent string) workdir {
	t.Helper()
	root, err := os.MkdirTemp(parent, "pith-server-")
	must(t, "make a server's directory", err)
	t.Cleanup(func() {
		if err := os.RemoveAll(root); err != nil {
			t.Errorf("remove a server's directory: %v", err)
		}
	})
	return workdir{t: t, root: root}
}

func reachableByAll(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	parent := filepath.Dir(dir)
	return parent == dir || reachableByAll(parent)
}

func (w workdir) path(name string) string {
	return filepath.Join(w.root, name)
}

// write stores a file that the server can read, and returns its path.
func (w workdir) write(name, content string) string {
	w.t.Helper()
	must(w.t, "write "+name, os.WriteFile(w.path(name), []byte(content), 0o600))
	w.handOver(w.path(name))
	return w.path(name)
}

func (w workdir) mkdir(name string) {
	w.t.Helper()
	must(w.t, "make "+name, os.Mkdir(w.path(name), 0o700))
	w.handOver(w.path(name))
}

// handOver gives a file to the user that the server runs as.
func (w workdir) handOver(path string) {
	w.t.Helper()
	if w.asNobody {
		must(w.t, "hand a file to the server's user", os.Chown(path, nobody, nobody))
	}
}

func (w workdir) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.root
	cmd.Env = append(os.Environ(), "HOME="+w.root, "TMPDIR="+w.root, "LC_ALL=C")
	cmd.SysProcAttr = childAttributes(w.asNobody)
	return cmd
}

// run runs a program to its end and returns all that it printed.
func (w workdir) run(program string, args ...string) string {
	w.t.Helper()
	var output bytes.Buffer
	cmd := w.command(program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	c, err := startChild(cmd)
	if err == nil {
		err = c.wait()
	}
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", cmd, err, &output)
	}
	return output.String()
}
