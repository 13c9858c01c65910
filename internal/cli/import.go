package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"pith/internal/web/api"
)

type importCommand struct {
	File string `arg:"" optional:"" help:"CSV, TSV, xlsx, JSON, JSON lines, YAML, a YOURLS dump, _redirects, .htaccess, a list of URLs or Pith's own export, with or without gzip; - reads stdin."`

	DryRun      bool     `help:"Report what would happen, and change nothing."`
	Overwrite   bool     `help:"Change existing links to what the file says, and bring back deleted ones."`
	Partial     bool     `help:"Import as many new links as your rate limit allows; run it again later for the rest."`
	KeepDomains bool     `help:"Add the hosts in the file as domains, and put their links there."`
	Owner       string   `placeholder:"USER" help:"The owner of every link."`
	Team        string   `placeholder:"TEAM" help:"The team of every link."`
	Tag         []string `sep:"none" placeholder:"TAG" help:"Add a tag to every link; may be repeated."`

	readingFlags `embed:"" set:"formats=table, list, json, yaml, sql, netlify or htaccess" set:"table=the table of links in a dump"` //nolint:staticcheck // kong takes one set tag for each variable
	Map          []string                                                                                                            `group:"Reading the file" sep:"none" placeholder:"FIELD=COLUMN" help:"Say which column holds a field, by name or number, such as url=Ziel; may be repeated."`
	DateOrder    string                                                                                                              `group:"Reading the file" placeholder:"ORDER" help:"mdy, dmy or ymd, for dates such as 03/04/2025."`

	From   string `placeholder:"SERVICE" help:"Read a running shlink or kutt in place of a file."`
	URL    string `name:"url" placeholder:"URL" help:"The address of that service."`
	APIKey string `name:"api-key" env:"PITH_IMPORT_API_KEY" secret:"" placeholder:"KEY" help:"The API key of that service."`
}

func (cmd *importCommand) Run(in *invocation) error {
	bar := newProgressBar(in.stderr)
	defer bar.clear()
	file, size, warnings, err := cmd.open(in, bar)
	if err != nil {
		return err
	}
	defer file.Close()
	return in.withClientOrStandIn(cmd.DryRun, func(c *client) error {
		answer, err := c.open(http.MethodPost, cmd.route(in.TZ), io.NopCloser(bar.reader("Reading", file, size)))
		if err != nil && in.ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			return explainFile(cmd.name(), err)
		}
		defer answer.Close()
		last, err := cmd.follow(in, answer, bar)
		bar.clear()
		if s := last.Summary; s != nil {
			s.Warnings += warnings
			if err := printImport(in, s); err != nil {
				return err
			}
			in.offerUndo(s.ChangeID)
		}
		switch {
		case in.ctx.Err() != nil && (err != nil || last.Error != nil):
			return errors.New("interrupted; run the same command again, and it goes on from where it was")
		case err != nil:
			return fmt.Errorf("the import was cut off (%w); run the same command again, and it goes on from where it was", err)
		case last.Error != nil && cmd.DryRun:
			return fmt.Errorf("the import would stop before its end: %w", last.Error)
		case last.Error != nil:
			return fmt.Errorf("the import stopped before its end: %w", last.Error)
		case last.Summary.Errors > 0:
			return errReported
		}
		return nil
	})
}

func (cmd *importCommand) route(zone string) string {
	query := cmd.query(cmd.DryRun)
	maps.Copy(query, url.Values{
		"stream": {"true"}, "date_order": {cmd.DateOrder}, "tz": {zone}, "owner": {cmd.Owner}, "team": {cmd.Team},
		"keep_domains": {strconv.FormatBool(cmd.KeepDomains)}, "overwrite": {strconv.FormatBool(cmd.Overwrite)},
		"partial": {strconv.FormatBool(cmd.Partial)}, "default_keys": {strconv.FormatBool(strings.EqualFold(cmd.From, "shlink"))},
	})
	// Unlike the others, an empty --tag or --map is sent, for the API to refuse.
	return withQuery("/import", query) + "&" + url.Values{"map": cmd.Map, "tag": cmd.Tag}.Encode()
}

func (cmd *importCommand) name() string {
	switch cmd.File {
	case "":
		return cmd.From
	case "-":
		return "stdin"
	}
	return cmd.File
}

// follow shows the import as it goes on, and returns its last event.
func (cmd *importCommand) follow(in *invocation, answer io.Reader, bar *progressBar) (api.ImportEvent, error) {
	for events := json.NewDecoder(answer); ; {
		var e api.ImportEvent
		switch err := events.Decode(&e); {
		case err != nil, e.Summary != nil, e.Error != nil:
			return e, err
		case e.Progress != nil:
			bar.show("Importing", e.Progress.Done, e.Progress.Total)
		case e.Remark != nil:
			bar.say("pith: " + cmd.describe(e.Remark))
		case e.Change != nil && !in.JSON:
			bar.clear()
			fmt.Fprintln(in.stdout, printable(describeRedirect(*e.Change)))
		}
	}
}

func (cmd *importCommand) describe(r *api.ImportRemark) string {
	where := fmt.Sprintf("%s, line %d", cmd.name(), r.Line)
	if cmd.File == "" { // a pulled file is temporary, so its line numbers mean nothing to the user
		where = r.Key
	}
	if !r.Error {
		where += ": warning"
	}
	return where + ": " + r.Text
}
