package cli

import (
	"errors"
	"fmt"
	"strconv"

	"pith/internal/server"
	"pith/internal/web/api"
)

type keyspaceCommand struct {
	Links int64 `placeholder:"N" help:"Plan for this many links, instead of describing the store."`
}

func (c *keyspaceCommand) Run(in *invocation) error {
	if in.typed("links") && c.Links < 1 {
		return errors.New("--links must be 1 or more")
	}
	var space api.KeySpace
	err := in.withClient(existing, func(client *client) (err error) {
		space, err = get[api.KeySpace](client, fmt.Sprint("/keyspace?links=", c.Links))
		return err
	})
	if errors.Is(err, server.ErrNoDatabase) && c.Links > 0 {
		space, err = server.PlanKeySpace(in.LinkOptions, c.Links)
	}
	if err != nil {
		return err
	}
	if in.JSON {
		return printJSON(in.stdout, space)
	}

	t := newTable(in.stdout)
	t.row("LENGTH", "CAPACITY", "KEYS", "FILL", "NEW KEY COLLIDES", "GUESS HITS")
	for _, r := range space.Lengths {
		t.row(strconv.Itoa(r.Length), grouped(r.Capacity), number(r.Keys), fmt.Sprintf("%.3g%%", 100*r.Fill), odds(r.Collision), odds(r.Guess))
	}
	if err := t.Flush(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.stdout, "\nRecommended length: %d, with an alphabet of %d characters.\n", space.RecommendedLength, space.AlphabetSize)
	return err
}

func odds(chance float64) string {
	switch {
	case chance <= 0:
		return "never"
	case chance >= 1:
		return "always"
	case chance > 0.1:
		return fmt.Sprintf("1 in %.1f", 1/chance)
	case chance < 1e-15:
		return fmt.Sprintf("1 in %.1e", 1/chance)
	}
	return "1 in " + grouped(fmt.Sprintf("%.0f", 1/chance))
}
