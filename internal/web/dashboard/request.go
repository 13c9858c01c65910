package dashboard

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pith/internal/analytics/reports"
	"pith/internal/transfer/scratch"
	"pith/internal/web/i18n"
)

// request is one request and who made it. Handlers are its methods.
type request struct {
	*Dashboard
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	user     user // the zero user unless signedIn
	signedIn bool
	text     *i18n.Catalog
	zone     *time.Location

	// form is the body of a POST, and otherwise the query.
	form url.Values
	// posted makes controls show the values in form instead of their initial values.
	posted  bool
	problem *problem
	// upload is the file of a multipart form, if one was sent.
	upload *scratch.File
	// downloading means that the answer should be a download.
	downloading bool
	// asked means that the response is a confirmation prompt, and nothing was changed.
	asked bool
	// retaking is set if the form names the keys of deleted links.
	retaking *retaking
	// pickerAddress, if set, is where the language picker leads, in place of the address that was requested.
	pickerAddress *address
}

func (d *Dashboard) newRequest(w http.ResponseWriter, r *http.Request) *request {
	c := &request{Dashboard: d, w: w, r: r, ctx: r.Context(), zone: time.UTC}
	c.chooseLanguage()
	if zone, err := reports.Zone(c.cookie(zoneCookie)); err == nil {
		c.zone = zone
	}
	return c
}

// t returns a text from the catalogue.
func (c *request) t(key string, args ...string) string { return c.logged(c.text.Text(key, args...)) }

// n returns a text from the catalogue in the plural form for n.
func (c *request) n(key string, n int64, args ...string) string {
	return c.logged(c.text.Count(key, n, args...))
}

func (c *request) logged(text string, err error) string {
	if err != nil {
		c.Log.Error("a page lacks a text", "error", err)
	}
	return text
}

// now is the time in the viewer's zone.
func (c *request) now() time.Time { return c.Reports.Now().In(c.zone) }

// path returns the address of a page, such as "/links", on whichever host the browser used.
func (c *request) path(page string) string { return c.Base.Path() + Prefix + page }

// withQuery appends a query built from name, value pairs. It omits empty values.
func withQuery(address string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Add(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(address+"?"+query.Encode(), "?")
}

// parameter is one field of a query, which a link or a form carries along.
type parameter struct{ Name, Value string }

func withParameters(address string, parameters ...parameter) string {
	var pairs []string
	for _, p := range parameters {
		pairs = append(pairs, p.Name, p.Value)
	}
	return withQuery(address, pairs...)
}

// partial reports whether the request is from htmx, which wants only a fragment of a page.
func (c *request) partial() bool {
	return c.r.Header.Get("HX-Request") != "" && c.r.Header.Get("HX-History-Restore-Request") == ""
}

// goTo sends the browser to a page, such as "/links".
func (c *request) goTo(page string) {
	if c.partial() {
		c.w.Header().Set("HX-Redirect", c.path(page))
		c.w.WriteHeader(http.StatusNoContent)
		return
	}
	c.seeOther(c.path(page))
}

func (c *request) seeOther(address string) {
	c.w.Header().Set("Location", address)
	c.w.WriteHeader(http.StatusSeeOther)
}

// pageIn returns the dashboard page for an untrusted address, such as ?next=. The result is safe to
// redirect to: any address outside the dashboard gives "/".
func (c *request) pageIn(address string) string {
	page, inside := strings.CutPrefix(address, c.path("/"))
	u, err := url.Parse("/" + page)
	if !inside || err != nil || u.Host != "" || strings.Contains(u.Path, "..") || strings.Contains(u.Path, `\`) {
		return "/"
	}
	return u.RequestURI()
}
