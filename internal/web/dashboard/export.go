package dashboard

import (
	"context"
	"net/http"

	"pith/internal/account"
	"pith/internal/web/api"
)

func exportRoutes() []route {
	return []route{{method: http.MethodGet, pattern: "/export", handle: (*request).export, long: true}}
}

// Export is the address of the list's links in a format.
func (p linksPage) Export(format string) string {
	return withParameters("/export", append([]parameter{{"format", format}}, p.Filter...)...)
}

// actorNow returns the person's rights as they are now, which a download must keep asking for.
func (c *request) actorNow(ctx context.Context) (account.Actor, error) {
	u, err := c.authenticate(c.r.WithContext(ctx))
	return u.Actor, err
}

// export hands the download to the API, with the filter as the list reads it.
func (c *request) export() error {
	f := c.filter()
	if _, err := c.Links.FilterFor(c.ctx, c.user.Actor, f); err != nil {
		return err
	}
	query := api.Filter{Search: f.Search, Tags: f.Tags, Domain: (&formReader{request: c}).line("domain"), Owner: f.Owner, State: string(f.State)}.Query()
	if format := c.form.Get("format"); format != "" {
		query.Set("format", format)
	}
	call, err := http.NewRequestWithContext(api.As(c.ctx, c.actorNow), http.MethodGet, api.Prefix+"/export?"+query.Encode(), http.NoBody)
	if err == nil {
		c.API.ServeHTTP(c.w, call)
	}
	return err
}
