package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"golang.org/x/term"

	"pith/internal/link"
	"pith/internal/web/api"
)

var errDeclined = errors.New("nothing was changed")

// yesFlag belongs to each command that can stop or erase many links.
type yesFlag struct {
	Yes bool `short:"y" help:"Do not ask on a terminal before stopping or erasing links."`
}

// confirm asks a person at a terminal whether to go on, and returns errDeclined unless they agree.
// question runs only then, since counting can take long. It returns "" if no link is at stake.
func (f yesFlag) confirm(in *invocation, question func() (string, error)) error {
	keyboard, ok := in.stdin.(*os.File)
	if f.Yes || !ok || !term.IsTerminal(int(keyboard.Fd())) {
		return nil
	}
	text, err := question()
	if text == "" || err != nil {
		return err
	}
	// The terminal itself, so that the question is seen when standard error is redirected.
	prompt := printable(text) + " [y/N] "
	if _, err := io.WriteString(keyboard, prompt); err != nil {
		fmt.Fprint(in.stderr, prompt)
	}
	answer, err := in.firstLine()
	if answer = strings.ToLower(strings.TrimSpace(answer)); err != nil || answer != "y" && answer != "yes" {
		return errDeclined
	}
	return nil
}

// patchAsking is call for a PATCH whose dry run counts the links that it would stop. what starts the question.
func patchAsking[Out interface{ Stopped() int64 }, In any](in *invocation, yes yesFlag, mode access, route string, body In, what string, line func(Out) string) error {
	return in.withClient(mode, func(client *client) error {
		err := yes.confirm(in, func() (string, error) {
			out, err := send[Out](client, http.MethodPatch, route+"?dry_run=true", body)
			if err != nil || out.Stopped() == 0 {
				return "", err
			}
			return fmt.Sprintf("%s stops %s. Go on?", what, count(out.Stopped(), "link")), nil
		})
		if err != nil {
			return err
		}
		out, err := send[Out](client, http.MethodPatch, route, body)
		if err != nil {
			return err
		}
		return printResult(in, out, line(out))
	})
}

// bulkQuestion counts the links that a bulk change would stop or erase.
func bulkQuestion(c *client, bulk api.Bulk) (string, error) {
	bulk.DryRun = true
	r, err := send[api.BulkResult](c, http.MethodPost, "/links/bulk", bulk)
	if err != nil || !r.Stops || r.Matched == 0 {
		return "", err
	}
	switch links := count(r.Matched, "link"); link.Action(bulk.Action) {
	case link.PurgeAction:
		return "This erases " + links + ", with visits and history, for good. Go on?", nil
	case link.DeleteAction:
		return "This deletes " + links + ". Go on?", nil
	default:
		return "This change turns visitors away from " + links + ". Go on?", nil
	}
}
