// Package panics turns a panic into an error, as net/http does for a request. Every goroutine that reads stored
// or fetched data uses it, since one bad row could otherwise end the process, and again at each start.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"
)

var errPanic = errors.New("panic")

// Catch returns work's error or, if work panics, an error with the cause and the stack, for the log. work must
// release its locks with defer.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	return work()
}

// Caused reports whether err comes from a panic.
func Caused(err error) bool { return errors.Is(err, errPanic) }
