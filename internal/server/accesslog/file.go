package accesslog

import (
	"errors"
	"os"
	"sync"
)

// File appends to the file that is at a path at the time, so that a log can be rotated by renaming it.
type File struct {
	path string
	mu   sync.Mutex
	open *os.File
}

// OpenFile creates the file if need be.
func OpenFile(path string) (*File, error) {
	f := &File{path: path}
	return f, f.Reopen()
}

// Reopen moves to a new file if the name is no longer that of the open one.
func (f *File) Reopen() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	named, gone := os.Stat(f.path)
	if held, err := f.open.Stat(); gone == nil && err == nil && os.SameFile(named, held) {
		return nil
	}
	next, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err == nil {
		_ = f.open.Close() // there may be none yet
		f.open = next
	}
	return err
}

func (f *File) Write(lines []byte) (int, error) {
	n, err := f.current().Write(lines)
	if n == 0 && errors.Is(err, os.ErrClosed) {
		return f.current().Write(lines) // Reopen closed the file during this call
	}
	return n, err
}

// Close closes the file.
func (f *File) Close() error { return f.current().Close() }

func (f *File) current() *os.File {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.open
}
