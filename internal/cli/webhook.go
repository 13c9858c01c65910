package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pith/internal/web/api"
	"pith/internal/webhook"
)

type webhookCommand struct {
	List   webhookListCommand   `cmd:"" default:"1" help:"List the webhooks."`
	Add    webhookAddCommand    `cmd:"" help:"Add a webhook, and print its signing secret."`
	Edit   webhookEditCommand   `cmd:"" help:"Change a webhook."`
	Test   webhookTestCommand   `cmd:"" help:"Send a test event; fails unless the receiver accepts it."`
	Log    webhookLogCommand    `cmd:"" help:"Show the latest deliveries."`
	Retry  webhookRetryCommand  `cmd:"" help:"Have the server send now all that has not been delivered."`
	Remove webhookRemoveCommand `cmd:"" help:"Remove a webhook, with its backlog and log."`
}

type webhookID struct {
	ID string `arg:"" help:"The webhook's ID, as pith webhook list shows it."`
}

func (w webhookID) path() string { return "/webhooks/" + url.PathEscape(w.ID) }

type webhookEvents struct {
	Event []string `placeholder:"EVENT" help:"link.created, link.edited, link.deleted, link.clicked, conversion.created, link.broken or link.recovered; may be repeated (default for a new one: the first four)."`
}

func (w webhookEvents) fields(address *string) api.WebhookFields {
	f := api.WebhookFields{URL: given(address)}
	if len(w.Event) > 0 {
		f.Events = api.Set(&w.Event)
	}
	return f
}

type webhookListCommand struct{}

func (webhookListCommand) Run(in *invocation) error {
	header := []string{"ID", "URL", "EVENTS", "STATE", "WAITING", "DROPPED"}
	return listRows(in, "/webhooks", func(all api.Webhooks) []api.Webhook { return all.Webhooks }, header, func(w api.Webhook) []string {
		state := "active"
		if w.Disabled {
			state = "disabled"
		} else if w.Failing {
			state = "failing"
		}
		return []string{w.ID, w.URL, strings.Join(w.Events, ","), state, number(w.Backlog), number(w.Dropped)}
	})
}

type webhookAddCommand struct {
	URL string `arg:"" name:"url" help:"Where events are posted."`
	webhookEvents
}

func (c *webhookAddCommand) Run(in *invocation) error {
	return call(in, creating, http.MethodPost, "/webhooks", c.fields(&c.URL), func(w api.Webhook) string {
		fmt.Fprintf(in.stderr, "Added webhook %s. Its signing secret is shown only this once.\n", printable(w.ID))
		return w.Secret
	})
}

type webhookEditCommand struct {
	webhookID
	webhookEvents
	URL       *string `name:"url" placeholder:"URL" help:"Where events are posted, those that are waiting too."`
	Disabled  *bool   `negatable:"" help:"Queue and send nothing."`
	NewSecret bool    `help:"Replace the signing secret, and print the new one."`
}

func (c *webhookEditCommand) Run(in *invocation) error {
	f := c.fields(c.URL)
	f.Disabled = given(c.Disabled)
	if c.NewSecret {
		f.Secret = api.Set[string](nil)
	}
	return call(in, existing, http.MethodPatch, c.path(), f, func(w api.Webhook) string { return cmp.Or(w.Secret, w.ID) })
}

type webhookTestCommand struct{ webhookID }

func (c *webhookTestCommand) Run(in *invocation) error {
	return in.withClient(existing, func(client *client) error {
		d, err := exchange[api.Delivery](client, http.MethodPost, c.path()+"/test", nil)
		switch {
		case err != nil:
			return err
		case d.State != string(webhook.Delivered):
			return fmt.Errorf("the test event was not accepted: %s", outcomeOf(d))
		}
		return printResult(in, d, outcomeOf(d))
	})
}

func outcomeOf(d api.Delivery) string { return *cmp.Or(d.Outcome, new("-")) }

type webhookLogCommand struct {
	webhookID
	State string `placeholder:"STATE" help:"Only pending, delivered or failed ones."`
	Limit int    `default:"50" help:"How many."`
}

func (c *webhookLogCommand) Run(in *invocation) error {
	route := withQuery(c.path()+"/deliveries", url.Values{"state": {c.State}, "limit": {fmt.Sprint(c.Limit)}})
	header := []string{"TIME", "EVENT", "LINK", "STATE", "ATTEMPTS", "OUTCOME"}
	return listRows(in, route, func(all api.Deliveries) []api.Delivery { return all.Deliveries }, header, func(d api.Delivery) []string {
		return []string{d.Timestamp.In(in.localZone()).Format(time.DateTime), d.Type, *cmp.Or(d.ShortURL, new("-")), d.State, fmt.Sprint(d.Attempts), outcomeOf(d)}
	})
}

type webhookRetryCommand struct{ webhookID }

func (c *webhookRetryCommand) Run(in *invocation) error {
	return call(in, existing, http.MethodPost, c.path()+"/retry", none{}, func(w api.Webhook) string { return "Due now: " + number(w.Backlog) })
}

type webhookRemoveCommand struct{ webhookID }

func (c *webhookRemoveCommand) Run(in *invocation) error {
	return remove(in, c.path(), "Removed "+c.ID)
}
