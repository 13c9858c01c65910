package dashboard

import (
	"net/http"

	"pith/internal/link"
	"pith/internal/link/create"
)

func publicRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: "/shorten", handle: (*request).publicPage, public: true},
		{method: http.MethodPost, pattern: "/shorten", handle: (*request).publicShorten, public: true},
	}
}

type publicView struct{ ShortURL, Destination string }

func (c *request) publicPage() error {
	if _, closed := c.Accounts.AnonymousActor(); closed != nil {
		return c.noRoute()
	}
	return c.render("public", publicView{})
}

func (c *request) publicShorten() error {
	anonymous, closed := c.Accounts.AnonymousActor()
	if closed != nil {
		return c.noRoute()
	}
	anonymous.From = c.From(c.r)
	made, err := c.Links.Create(c.ctx, anonymous, []create.Request{{Fields: link.Fields{URL: new(c.form.Get("url"))}}}, c.idempotency())
	if err == nil {
		err = made[0].Err
	}
	if err != nil {
		return c.reject(err, "public", publicView{})
	}
	c.posted = false
	return c.render("public", publicView{c.shortURL(made[0].Link), made[0].Link.URL})
}
