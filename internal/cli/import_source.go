package cli

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"pith/internal/transfer/pull"
	"pith/internal/transfer/scratch"
)

// open returns what is to be imported, with its size if that is known.
func (cmd *importCommand) open(in *invocation, bar *progressBar) (_ io.ReadCloser, size, warnings int64, err error) {
	switch pulls := cmd.From != "" || cmd.URL != ""; {
	case pulls && cmd.File != "":
		return nil, 0, 0, errors.New("give either a file or --from, not both")
	case pulls:
		return cmd.pull(in, bar)
	case cmd.File == "":
		return nil, 0, 0, errors.New("name a file, or - for stdin, or a running service with --from and --url")
	}
	file, size, err := in.openFile(cmd.File)
	return file, size, 0, err
}

// pull downloads everything from the old service before importing, so that a failure half-way
// changes nothing in Pith.
func (cmd *importCommand) pull(in *invocation, bar *progressBar) (_ io.ReadCloser, size, warnings int64, err error) {
	if cmd.APIKey == "" {
		return nil, 0, 0, errors.New("--from needs --api-key, or PITH_IMPORT_API_KEY")
	}
	file, err := scratch.NewFile()
	if err != nil {
		return nil, 0, 0, err
	}
	out := bufio.NewWriter(file)
	err = pull.From(in.ctx, strings.ToLower(cmd.From), pull.Options{
		URL: cmd.URL, APIKey: cmd.APIKey,
		Progress: func(done, total int) { bar.show("Fetching", int64(done), int64(total)) },
		Warn: func(message string) {
			warnings++
			bar.say("pith: warning: " + message)
		},
	}, out)
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err == nil && size == 0 {
		err = errors.New("the service shows no links to this key")
	}
	if err != nil {
		return nil, 0, 0, errors.Join(err, file.Close())
	}
	return readCloser{file.Reader(), file}, size, warnings, nil
}
