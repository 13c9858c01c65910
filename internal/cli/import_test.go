package cli

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
)

func TestAnInterruptEndsAnImportThatWaitsForInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, silent := io.Pipe()
		defer silent.Close()
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		file, _, _, err := (&importCommand{File: "-"}).open(&invocation{ctx: ctx, stdin: stdin}, nil)
		if err != nil {
			t.Fatal(err)
		}
		go func() { _, err = io.ReadAll(file) }()
		synctest.Wait()
		interrupt()
		if synctest.Wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the read to have been ended", err)
		}
	})
}
