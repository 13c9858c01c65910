package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"pith/internal/base/fault"
	"pith/internal/server"
	"pith/internal/store/sqlstore"
	"pith/internal/web/api"
	"pith/internal/web/status"
)

// The exit statuses of pith status, beside those of every command.
const (
	exitWarning exitStatus = 3
	exitFailing exitStatus = 4
)

const (
	// statusTimeout is longer than a server takes for a report while everything is stalled.
	statusTimeout = 15 * time.Second
	readyTimeout  = 5 * time.Second
)

type statusCommand struct{}

func (statusCommand) Help() string {
	return "Exits with 0 if no check finds a fault, 3 for a warning and 4 for a failure."
}

func (statusCommand) Run(in *invocation) error {
	report, err := in.statusReport()
	if err != nil {
		return err
	}
	if in.JSON {
		err = printJSON(in.stdout, report)
	} else {
		err = printStatus(in.stdout, report)
	}
	switch {
	case err != nil:
		return err
	case report.State == string(status.Failing):
		return exitFailing
	case report.State == string(status.Warning):
		return exitWarning
	}
	return nil
}

// statusReport turns a server or a database that does not answer into a report. It fails only for the user's mistakes.
func (in *invocation) statusReport() (report api.StatusReport, err error) {
	bounded := *in
	var cancel context.CancelFunc
	bounded.ctx, cancel = context.WithTimeout(in.ctx, statusTimeout)
	defer cancel()
	var remote *client
	if in.isRemote() {
		if remote, err = in.remote(); err != nil {
			return report, err
		}
	}
	err = bounded.withClient(existing, func(c *client) (err error) {
		report, err = get[api.StatusReport](c, "/status/checks")
		return err
	})
	problem, answered := errors.AsType[*api.Problem](err)
	switch {
	case report.State != "":
		return report, nil // even if closing the database has failed
	case err == nil:
		return report, errors.New("the server's answer is not a report; check --server")
	case in.ctx.Err() != nil, errors.Is(err, server.ErrNoDatabase), sqlstore.IsOtherFormat(err), answered && problem.Code != fault.Unavailable:
		return report, err
	case remote == nil:
		return api.ShowStatusReport(status.NoDatabase(err)), nil
	case remote.lacksDatabase(): // and so cannot check the token
		return api.ShowStatusReport(status.NoDatabase(fault.Phrasef("the server is running, and gets no answer from it"))), nil
	}
	return api.ShowStatusReport(status.NoServer(err)), nil
}

// lacksDatabase asks the readiness probe, which needs no token.
func (c *client) lacksDatabase() bool {
	ctx, cancel := context.WithTimeout(c.ctx, readyTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/-/ready", nil)
	if err != nil {
		return false
	}
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(answer.Body, 1<<10)) // a part of the text will not match
	return strings.TrimSpace(string(text)) == server.NoDatabaseAnswer
}

func printStatus(w io.Writer, r api.StatusReport) error {
	t, node, counts := newTable(w), "", map[status.State]int64{}
	for _, c := range r.Checks {
		if c.Node != nil && *c.Node != node {
			heading := "Node " + *c.Node
			if node = *c.Node; node == *cmp.Or(r.Node, new("")) {
				heading += ", which made this report"
			}
			fmt.Fprintf(t, "\n%s\n", printable(heading))
		}
		state := c.State
		if counts[status.State(state)]++; state == string(status.Warning) || state == string(status.Failing) {
			state = strings.ToUpper(state)
		}
		summary := strings.Join(strings.Fields(c.Summary), " ")                  // a driver's error has a line for each attempt
		t.row(fmt.Sprintf("%-7s", state), fmt.Sprintf("%-12s", c.Name), summary) // padded, so that the nodes' tables line up
		if c.Advice != nil {
			t.row("", "", "→ "+*c.Advice)
		}
	}
	fmt.Fprintf(t, "\n%s failing, %s with a warning, %s unknown.\n", number(counts[status.Failing]), number(counts[status.Warning]), number(counts[status.Unknown]))
	return t.Flush()
}
