package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pith/internal/base/fault"
	"pith/internal/web/api"
)

const (
	// maxLine is far above the longest destination, so that an overlong URL gets the API's error,
	// which states the real limit.
	maxLine = 1 << 20
	// byteOrderMark is what some Windows programs start a text with.
	byteOrderMark = "\uFEFF"
)

var errLongLine = fmt.Errorf("is longer than the limit of %d MiB", maxLine>>20)

// firstLine reads a line of standard input, and returns it without its ending.
func (in *invocation) firstLine() (string, error) {
	line, err := bufio.NewReader(io.LimitReader(interruptible{in.ctx, in.stdin}, maxLine)).ReadString('\n')
	if err != nil && err != io.EOF {
		return "", err
	}
	return strings.TrimRight(strings.TrimPrefix(line, byteOrderMark), "\r\n"), nil
}

// inputLine is a line of standard input, without the white space around it.
type inputLine struct {
	label string
	// text is empty if the line is blank or has a problem.
	text    string
	problem *api.Problem
	// last means that no more input is buffered. Flush the results then, since a pipe or a person
	// may be waiting for them.
	last bool
}

// eachLine calls handle for every line of standard input. An unreadable line's problem names field.
func (in *invocation) eachLine(field string, handle func(inputLine) error) error {
	input := bufio.NewReaderSize(interruptible{in.ctx, in.stdin}, maxLine)
	for number := 1; ; number++ {
		raw, readErr := input.ReadSlice('\n')
		text := strings.TrimPrefix(string(raw), byteOrderMark)
		var unreadable error
		if !utf8.ValidString(text) {
			unreadable = errNotText
		}
		for errors.Is(readErr, bufio.ErrBufferFull) {
			unreadable = errLongLine
			_, readErr = input.ReadSlice('\n')
		}
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		if text == "" {
			return nil
		}
		line := inputLine{label: "line " + strconv.Itoa(number), last: input.Buffered() == 0}
		if unreadable != nil {
			line.problem = invalidInput(field, unreadable)
		} else {
			line.text = strings.TrimSpace(text)
		}
		if err := handle(line); err != nil || readErr != nil {
			return err
		}
	}
}

func invalidInput(field string, err error) *api.Problem {
	return &api.Problem{Type: "about:blank", Detail: err.Error(), Code: fault.Invalid, Field: field}
}

// printBlanks prints n placeholders for blank input lines: blank lines, or {} with --json.
func (in *invocation) printBlanks(n int) error {
	for range n {
		if err := printResult(in, struct{}{}, ""); err != nil {
			return err
		}
	}
	return nil
}

// printFailure reports why one input among several failed, and prints a line in its place.
func (in *invocation) printFailure(label string, problem *api.Problem) error {
	in.complain(fmt.Errorf("%s: %w", label, problem))
	return printResult(in, api.BatchResult{Error: problem}, "")
}

// interruptible makes a blocking read return when ctx ends, as on Ctrl-C. The abandoned read lasts
// until the process exits.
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

// errNotText rejects invalid UTF-8, which JSON encoding would silently replace with U+FFFD.
var errNotText = errors.New("is not UTF-8 text")

func checkArguments(args []string) error {
	if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return fmt.Errorf("the argument %.100q %w", args[i], errNotText)
	}
	return nil
}
