package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"pith/internal/api"
	"pith/internal/fault"
	"pith/internal/link"
)

type shortenCommand struct {
	URLs     []string `arg:"" name:"url" help:"Destinations; - reads them from standard input, one a line."`
	Key      string   `help:"A custom key."`
	Strategy string   `help:"random, hash or counter."`
	Length   int      `placeholder:"N" help:"The length of the generated key."`
	Reuse    bool     `help:"Print the existing link for the URL, if there is one."`
	domainFlag
	fieldFlags
}

// shortener sends URLs in batches, and prints a line for each, so that output lines up with input.
type shortener struct {
	*invocation
	client   *client
	template api.NewLink
	several  bool

	batch  []api.NewLink
	labels []string
	bytes  int
	failed error
}

func (c *shortenCommand) Run(in *invocation) error {
	if c.Key != "" && len(c.URLs) > 1 {
		return errors.New("--key takes one URL")
	}
	if c.Password != nil && *c.Password == "-" && slices.Contains(c.URLs, "-") {
		return errors.New("standard input can hold the password or the URLs, not both")
	}
	if in.typed("length") && c.Length < 1 {
		return errors.New("--length must be 1 or more")
	}
	fields, err := c.fields(in)
	if err != nil {
		return err
	}
	fields.Aliases = api.Set(&c.Alias)
	return in.withClient(creating, func(client *client) error {
		s := &shortener{
			invocation: in, client: client, several: len(c.URLs) > 1 || c.URLs[0] == "-",
			template: api.NewLink{Fields: fields, Domain: c.Domain, Key: c.Key, Strategy: c.Strategy, Length: c.Length, Reuse: c.Reuse},
		}
		for _, url := range c.URLs {
			if url == "-" {
				err = s.addLines(in.stdin)
			} else {
				err = s.add(url, fmt.Sprintf("%.80q", url))
			}
			if err != nil {
				return err
			}
		}
		if err := s.flush(); err != nil {
			return err
		}
		return s.failed
	})
}

func (s *shortener) addLines(stdin io.Reader) error {
	// Whatever has been read is answered before waiting for more, as a pipe or a person expects.
	lines := bufio.NewReaderSize(interruptible{s.ctx, stdin}, maxLine)
	for number := 1; ; number++ {
		raw, readErr := lines.ReadSlice('\n')
		url := strings.TrimSpace(strings.TrimPrefix(string(raw), byteOrderMark))
		label := fmt.Sprintf("line %d", number)
		var err error
		switch {
		case errors.Is(readErr, bufio.ErrBufferFull):
			return errors.Join(s.flush(), fmt.Errorf("%s is longer than 1 MiB", label))
		case readErr != nil && readErr != io.EOF:
			return readErr
		case !utf8.ValidString(url):
			if err = s.flush(); err == nil {
				err = s.fail(label, &api.Problem{Type: "about:blank", Detail: errNotText.Error(), Code: fault.Invalid, Field: "url"})
			}
		case url != "":
			err = s.add(url, label)
		}
		if err == nil && lines.Buffered() == 0 {
			err = s.flush()
		}
		if err != nil || readErr != nil {
			return err
		}
	}
}

func (s *shortener) add(url, label string) error {
	n := s.template
	n.URL = api.Set(&url)
	encoded, err := json.Marshal(n)
	if err != nil {
		return err
	}
	if len(s.batch) == link.MaxBatch || s.bytes+len(encoded) > api.MaxBody/2 {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.batch, s.labels, s.bytes = append(s.batch, n), append(s.labels, label), s.bytes+len(encoded)
	return nil
}

func (s *shortener) flush() error {
	if len(s.batch) == 0 {
		return nil
	}
	answer, err := send[api.BatchResults](s.client, http.MethodPost, "/links/batch", api.Batch{Links: s.batch})
	if err != nil {
		return err
	}
	if len(answer.Results) != len(s.batch) {
		return fmt.Errorf("the server answered for %d of %d links", len(answer.Results), len(s.batch))
	}
	for i, r := range answer.Results {
		if r.Error != nil {
			err = s.fail(s.labels[i], r.Error)
		} else {
			s.noteState(r.Link)
			err = printResult(s.invocation, r.Link, r.Link.ShortURL)
		}
		if err != nil {
			return err
		}
	}
	s.batch, s.labels, s.bytes = s.batch[:0], s.labels[:0], 0
	return nil
}

func (s *shortener) fail(label string, problem *api.Problem) error {
	s.failed = errReported
	if !s.several {
		if s.complain(problem); s.JSON {
			return printJSON(s.stdout, api.BatchResult{Error: problem})
		}
		return nil
	}
	s.complain(fmt.Errorf("%s: %w", label, problem))
	return printResult(s.invocation, api.BatchResult{Error: problem}, "")
}
