package redirect

import (
	"context"
	"net/http"

	"pith/internal/link"
	"pith/internal/visitor/agent"
	"pith/internal/web/pages"
)

// controlled answers for a live link that has controls. A plain link never comes here.
func (d *decision) controlled(ctx context.Context) Answer {
	c := d.Target.Controls
	var client agent.Agent
	gated := c.Guarded() || c.Confirm
	if gated || c.Varies() {
		client = agent.Parse(d.UserAgent)
	}
	destination, variant := d.Target.URL, ""
	if c.Varies() {
		destination, variant = d.choose(client)
	}
	to, refusal, ok := d.locate(destination, variant)
	if !ok { // before a click is spent on it
		return refusal
	}
	if gated {
		return d.guarded(ctx, client, to)
	}
	if tags := d.tags(); tags != nil {
		return Answer{Status: http.StatusOK, Page: pages.Page{Kind: pages.Card, Tags: tags, Destination: to.location}}
	}
	return d.send(to)
}

// choice is where a visitor is sent.
type choice struct {
	destination, variant string
	// location is the destination with the visitor's path, if the link takes one.
	location string
}

// locate checks a destination against the host lists, and adds the visitor's path to it.
func (d *decision) locate(destination, variant string) (_ choice, refusal Answer, ok bool) {
	if d.Policy.Bars(destination) {
		return choice{}, notice(http.StatusGone), false
	}
	location, ok := d.withPath(destination)
	if !ok {
		return choice{}, d.refusePath(), false
	}
	return choice{destination, variant, location}, Answer{}, true
}

// choose applies the link's rules and variants to this visitor.
func (d *decision) choose(client agent.Agent) (destination, variant string) {
	place := d.Geo.Locate(d.Address, d.Country)
	return d.Target.Choose(&link.Visitor{
		Address: d.Address, UserAgent: d.UserAgent, Agent: client, AcceptLanguage: d.AcceptLanguage,
		Country: place.Country, City: place.City, Query: d.Query, Now: d.now,
	})
}

// clickID returns the ID that conversions name this click by, or "" if it is not a person's click.
func (d *decision) clickID(variant string) string {
	if d.Method == http.MethodHead || d.Prefetch || d.flags.Bot(agent.Parse(d.UserAgent).Bot) {
		return ""
	}
	return d.ClickIDs.ClickID(d.Target.LinkID, d.now, variant)
}
