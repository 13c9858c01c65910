package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"pith/internal/base/partial"
	"pith/internal/server"
	"pith/internal/web/api"
)

// openFile opens a file to be sent, or standard input for -. The size is 0 if it is not known.
func (in *invocation) openFile(name string) (_ io.ReadCloser, size int64, err error) {
	if name == "-" {
		return io.NopCloser(interruptible{in.ctx, in.stdin}), 0, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder; name a file in it", name)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return readCloser{interruptible{in.ctx, file}, file}, info.Size(), nil // it may be a pipe
}

// explainFile rewrites an API error to name the flag at fault, or else the file.
func explainFile(name string, err error) error {
	p, ok := errors.AsType[*api.Problem](err)
	if !ok || p.Status != http.StatusUnprocessableEntity && p.Field == "" {
		return err
	}
	if name == "-" {
		name = "stdin"
	}
	text := strings.TrimPrefix(p.Detail, p.Field+": ")
	flag := "--" + strings.NewReplacer("add_tags", "tag", "tags", "tag", "aliases", "alias", "_", "-", ".", "-").Replace(p.Field)
	switch {
	case p.Field == "url" || strings.Contains(p.Field, "["):
		return err
	case p.Field != "" && !strings.Contains(text, flag):
		name = flag
	}
	return fmt.Errorf("%s: %s", name, text)
}

// withClientOrStandIn is withClient for a command that may create the database, unless it makes a dry run.
func (in *invocation) withClientOrStandIn(dryRun bool, work func(*client) error) error {
	partial.Sweep(os.TempDir()) // remove any stand-in database left by a killed dry run
	if dryRun && !in.isRemote() {
		forget, err := in.standInDatabase()
		if err != nil {
			return err
		}
		defer forget()
	}
	return in.withClient(creating, work)
}

// standInDatabase gives a dry run a temporary empty database, if --db does not exist yet.
func (in *invocation) standInDatabase() (forget func(), err error) {
	options := in.Options
	local, err := server.OpenLocal(in.ctx, &options, false, func() {})
	if err == nil {
		return func() {}, local.Close()
	} else if !errors.Is(err, server.ErrNoDatabase) {
		return func() {}, nil // withClient reports the error, if it persists with the user's options
	}
	trial, err := partial.Create(filepath.Join(os.TempDir(), "pith.db"))
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(in.stderr, "pith: there is no database yet, so this is a trial against an empty one")
	in.DB = trial.Path
	options = in.Options
	if local, err = server.OpenLocal(in.ctx, &options, true, func() {}); err == nil {
		err = local.Close()
	}
	if forget = trial.Discard; err != nil {
		forget()
	}
	return forget, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

// readingFlags say how to read a file. A command that takes more kinds of file sets the variables in their help.
type readingFlags struct {
	Format   string `group:"Reading the file" placeholder:"FORMAT" help:"${formats=table, json or yaml} (default: detected)."`
	Encoding string `group:"Reading the file" placeholder:"NAME" help:"Such as windows-1252 (default: UTF-8, or what a byte order mark says)."`
	Quotes   string `group:"Reading the file" placeholder:"STYLE" help:"none if quotes in a table are ordinary characters, or csv if they enclose cells."`
	Table    string `group:"Reading the file" placeholder:"NAME" help:"The sheet of a workbook, or ${table=the list in a document that has several}."`
}

func (f readingFlags) query(dryRun bool) url.Values {
	return url.Values{"format": {f.Format}, "encoding": {f.Encoding}, "quotes": {f.Quotes}, "table": {f.Table}, "dry_run": {strconv.FormatBool(dryRun)}}
}
