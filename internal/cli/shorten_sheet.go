package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"strconv"

	"pith/internal/web/api"
)

// checkSheet refuses flags that need --from, and arguments that do not go with it.
func (c *shortenCommand) checkSheet(in *invocation) error {
	switch {
	case !in.typed("from") && (c.DryRun || c.readingFlags != readingFlags{}):
		return errors.New("--dry-run, --format, --encoding, --quotes and --table go only with --from")
	case !in.typed("from"):
		return nil
	case c.From == "":
		return errors.New("--from needs a file, or - for standard input")
	case len(c.URLs) > 1 || c.URLs[0] == "-":
		return errors.New("--from takes one URL, in quotes, such as 'https://example.com/?c={id}'")
	case c.From == "-" && c.Password != nil && *c.Password == "-":
		return errors.New("standard input can hold the password or the sheet, not both")
	}
	return nil
}

// shortenSheet prints the sheet with its links, and then a summary on standard error.
func (c *shortenCommand) shortenSheet(in *invocation, link api.NewLink) error {
	file, _, err := in.openFile(c.From)
	if err != nil {
		return err
	}
	defer file.Close()
	body, contentType, err := sheetForm(link, file)
	if err != nil {
		return err
	}
	query := c.query(c.DryRun)
	if in.JSON {
		query.Set("output", "jsonl")
	}
	return in.withClientOrStandIn(c.DryRun, func(client *client) error {
		answer, err := client.doAs(http.MethodPost, withQuery("/links/sheet", query), contentType, body)
		if err != nil && in.ctx.Err() != nil {
			return errors.New("interrupted; run the same command again, and it goes on from where it was")
		} else if err != nil {
			return explainFile(c.From, err)
		}
		defer answer.Body.Close()
		if _, err := io.Copy(in.stdout, answer.Body); err != nil {
			return fmt.Errorf("the output is not complete (%w); the same command prints it again", err)
		}
		c.summarize(in, answer.Header)
		return nil
	})
}

// sheetForm returns a multipart form that reads the file as it is sent.
func sheetForm(link api.NewLink, file io.Reader) (body io.Reader, contentType string, err error) {
	var text bytes.Buffer
	form := multipart.NewWriter(&text)
	part, err := form.CreateFormField("link")
	if err == nil {
		err = json.NewEncoder(part).Encode(link)
	}
	if err == nil {
		_, err = form.CreateFormFile("file", "sheet")
	}
	head := text.Len()
	err = errors.Join(err, form.Close())
	return io.MultiReader(bytes.NewReader(text.Bytes()[:head]), file, bytes.NewReader(text.Bytes()[head:])), form.FormDataContentType(), err
}

func (c *shortenCommand) summarize(in *invocation, header http.Header) {
	n := func(name string) int64 {
		value, _ := strconv.ParseInt(header.Get(name), 10, 64) // an absent count is 0
		return value
	}
	added, existing, made := n(api.SheetAdded), n(api.SheetLinks)-n(api.SheetAdded), "Made"
	if c.DryRun {
		made = "Would make"
	}
	fmt.Fprint(in.stderr, made, " ", count(added, "link"))
	if existing > 0 {
		fmt.Fprintf(in.stderr, ", and found %s from an earlier run", number(existing))
	}
	fmt.Fprintf(in.stderr, ". The longest short URL has %d characters.\n", n(api.ShortURLLength))
	if changed := n(api.SheetChanged); changed > 0 {
		fmt.Fprintf(in.stderr, "pith: warning: the settings of %s from the earlier run differ from those asked for now, and were kept; pith edit changes them\n", count(changed, "link"))
	}
	if risk, err := strconv.ParseFloat(header.Get(api.TypoRisk), 64); err == nil {
		in.warnOfTypos(risk)
	}
}

func (in *invocation) warnOfTypos(risk float64) {
	fmt.Fprintf(in.stderr, "pith: warning: the keys are dense, so about 1 typo in %s would open another link; use random keys with a greater --length\n", number(int64(math.Round(1/risk))))
}
