package servertest

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

// Foreigner is a client of another shortener, which knows nothing of bearer tokens.
type Foreigner struct {
	Client *pithtest.Client
	Key    string
}

// Foreign returns a client of the compatible APIs that has the token of c as its key.
func Foreign(c *pithtest.Client) Foreigner { return Foreigner{c.WithToken(""), c.Token} }

// Send takes a request such as "GET /path", and adds the key as Shlink's and Kutt's clients do.
func (f Foreigner) Send(t testing.TB, request string, body any, headers ...string) pithtest.Response {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	return f.Client.Do(t, method, path, body, slices.Concat([]string{"X-Api-Key", f.Key, "Content-Type", "application/json"}, headers)...)
}

// Shlink is Send for a path under Shlink's prefix.
func (f Foreigner) Shlink(t testing.TB, request string, body any, headers ...string) pithtest.Response {
	t.Helper()
	return f.Send(t, strings.Replace(request, " ", " /rest/v3", 1), body, headers...)
}

// Yourls posts a form, which gets the key as its signature and JSON as its format unless it has others.
func (f Foreigner) Yourls(t testing.TB, form string) pithtest.Response {
	t.Helper()
	fields := Must(url.ParseQuery(form + "&format=json&signature=" + url.QueryEscape(f.Key)))
	for name, values := range fields {
		fields[name] = values[:1]
	}
	return f.Client.Do(t, http.MethodPost, "/yourls-api.php", fields.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}
