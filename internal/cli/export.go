package cli

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"pith/internal/transfer/archive"
)

type exportCommand struct {
	Output string `short:"o" placeholder:"FILE" help:"Write this file, with gzip if it ends in .gz (default: standard output)."`
	Format string `placeholder:"FORMAT" help:"jsonl, csv or nginx (default: by the ending of --output, .csv or .conf, and otherwise jsonl)."`
	filterFlags
}

func (c *exportCommand) Run(in *invocation) error {
	if err := in.refuseEmptyFilters("domain", "output"); err != nil {
		return err
	}
	name, zipped := strings.CutSuffix(strings.ToLower(c.Output), ".gz")
	format := cmp.Or(c.Format, map[string]string{".csv": "csv", ".conf": "nginx", ".map": "nginx"}[filepath.Ext(name)], "jsonl")
	switch {
	case format != "jsonl" && format != "csv" && format != "nginx":
		return errors.New("--format must be jsonl, csv or nginx")
	case c.Format == "" && filepath.Ext(name) == ".xlsx":
		return errors.New("--output: for a spreadsheet, name a .csv file")
	case isSameFile(c.Output, in.DB):
		return errors.New("--output is the database itself; name another file")
	}
	query := c.filter().Query()
	query.Set("format", format)
	return in.withClient(existing, func(client *client) error {
		var last tail
		var lines lineCount
		write := func(w io.Writer) error {
			return client.copy(io.MultiWriter(w, &last, &lines), withQuery("/export", query))
		}
		if zipped {
			write = withGzip(write)
		}
		mode := os.FileMode(readableByOwner)
		if format == "nginx" {
			mode = readableByAll
		}
		if err := deliver(in, c.Output, mode, write); err != nil {
			return err
		}
		if _, counts, found := bytes.Cut(last, []byte("\n"+archive.NginxEnd)); found && format == "nginx" {
			fmt.Fprintln(in.stderr, "pith:", printable(strings.TrimSpace(string(counts))))
		}
		if bytes.HasSuffix(last, []byte(archive.EmptyEnd)) || format == "csv" && lines == 1 {
			fmt.Fprintln(in.stderr, "pith: no links match, so the export is empty")
		}
		return nil
	})
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 256
	*t = append(*t, p[max(0, len(p)-keep):]...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}

// lineCount counts the lines that are written to it.
type lineCount int

func (n *lineCount) Write(p []byte) (int, error) {
	*n += lineCount(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func withGzip(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		zipper := gzip.NewWriter(w)
		if err := write(zipper); err != nil {
			return err
		}
		return zipper.Close()
	}
}
