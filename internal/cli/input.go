package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
)

const (
	// maxLine is far above the longest destination, so that the API gets to name its own limit.
	maxLine = 1 << 20
	// byteOrderMark is what some Windows programs start a text with.
	byteOrderMark = "\uFEFF"
)

// firstLine reads a line of standard input, and returns it without its ending.
func (in *invocation) firstLine() (string, error) {
	line, err := bufio.NewReader(io.LimitReader(interruptible{in.ctx, in.stdin}, maxLine)).ReadString('\n')
	if err != nil && err != io.EOF {
		return "", err
	}
	return strings.TrimRight(strings.TrimPrefix(line, byteOrderMark), "\r\n"), nil
}

// interruptible lets Ctrl-C end a read from a terminal. The read itself ends with the process.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.Reader.Read(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-r.ctx.Done():
		return 0, context.Cause(r.ctx)
	}
}
