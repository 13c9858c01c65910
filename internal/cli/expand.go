package cli

import (
	"fmt"
	"strings"

	"pith/internal/api"
	"pith/internal/link"
)

type expandCommand struct {
	Links []string `arg:"" name:"link" help:"Keys, short URLs, or id:ID."`
	domainFlag
}

func (c *expandCommand) Run(in *invocation) error {
	return in.withClient(existing, func(client *client) error {
		return in.forEach(client, c.Links, c.Domain, func(ref linkRef) error {
			l, err := get[api.Link](client, ref.route("", nil))
			if err != nil {
				return err
			}
			in.noteState(&l)
			return printResult(in, l, l.URL)
		})
	})
}

// noteState warns of a link that does not redirect at present.
func (in *invocation) noteState(l *api.Link) {
	if l.TakenDown {
		fmt.Fprintf(in.stderr, "pith: %s was taken down by an admin\n", printable(l.ShortURL))
	} else if l.State != string(link.Active) {
		fmt.Fprintf(in.stderr, "pith: %s is %s\n", printable(l.ShortURL), strings.ReplaceAll(printable(l.State), "_", " "))
	}
}
