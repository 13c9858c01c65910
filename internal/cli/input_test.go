package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestAnInterruptEndsAWaitForInput(t *testing.T) {
	for name, read := range map[string]func(*invocation) error{
		"import": func(in *invocation) error {
			file, _, _, err := (&importCommand{File: "-"}).open(in, nil)
			if err == nil {
				_, err = io.ReadAll(file)
			}
			return err
		},
		"password": func(in *invocation) error {
			_, err := in.password("-")
			return err
		},
		"adopted key": func(in *invocation) error {
			_, err := in.oldKey()
			return err
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			stdin, silent := io.Pipe()
			defer silent.Close()
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			var err error
			go func() { err = read(&invocation{ctx: ctx, stdin: stdin}) }()
			synctest.Wait()
			interrupt()
			if synctest.Wait(); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v, want the read to have been ended", name, err)
			}
		})
	}
}

func TestAPasswordFromAWindowsFileKeepsOnlyItsOwnCharacters(t *testing.T) {
	in := &invocation{ctx: t.Context(), stdin: strings.NewReader("\uFEFF open sesame \r\nmore")}
	got, err := in.password("-")
	if want := " open sesame "; err != nil {
		t.Fatal(err)
	} else if *got != want {
		t.Errorf("got %+q, want %+q", *got, want)
	}
}
