package server_test

import (
	"net/http"
	"regexp"
	"testing"

	"pith/internal/link"
	"pith/internal/testkit/pithtest"
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)

// openForm returns what a browser would send for the form at path, with the password filled in.
func openForm(t testing.TB, c *pithtest.Client, path string) []string {
	t.Helper()
	fields := []string{"password", linkPassword}
	for _, m := range each(t, hiddenField.FindAllStringSubmatch(string(c.Visit(t, path).Body), -1)) {
		fields = append(fields, m[1], m[2])
	}
	return fields
}

func TestADoubleClickCostsOneUnitAndOneClick(t *testing.T) {
	alsoOnRedirectListener(t, TestADoubleClickCostsOneUnitAndOneClick)
	t.Parallel()
	in := start(t)
	nodes := []*instance{in, in.another(t)}
	at := func(node int) *pithtest.Client { return nodes[node].As("User-Agent", "curl/8.5.0") } // always gets a form
	forms, others := map[string][]string{}, map[string][]string{}
	for key, fields := range map[string]object{
		"both": {"password": linkPassword, "max_clicks": 1}, "limit": {"max_clicks": 1}, "password": {"password": linkPassword},
	} {
		in.Create(t, with(fields, object{"key": key, "url": secretURL}))
		forms[key], others[key] = openForm(t, at(0), key), openForm(t, at(0), key)
		pithtest.Parallel(t, 2, func(i int) error {
			expectUncachedRedirect(t, at(i).Submit(t, key, forms[key]...), http.StatusSeeOther, secretURL)
			return nil
		})
		expectUncachedRedirect(t, at(1).Submit(t, key, forms[key]...), http.StatusSeeOther, secretURL)
	}
	for _, n := range nodes {
		n.AwaitClicks(t)
	}
	for key := range forms {
		same(t, "clicks of "+key, in.Get(t, key).Clicks, 1)
	}

	expectPage(t, at(0).Submit(t, "both", append(forms["both"], "password", "wrong")...), http.StatusForbidden)
	for _, key := range []string{"both", "limit"} {
		expectPage(t, at(0).Submit(t, key, others[key]...), http.StatusGone)
		expectPage(t, at(0).As("User-Agent", "curl/8.6.0").Submit(t, key, forms[key]...), http.StatusGone)
		expectPage(t, in.From("127.0.0.2").As("User-Agent", "curl/8.5.0").Submit(t, key, forms[key]...), http.StatusGone)
	}
	in.clock.advance(link.TicketLife)
	expectPage(t, at(0).Submit(t, "both", forms["both"]...), http.StatusGone)
}

func TestALimitAddedJustAfterClicksCountsThem(t *testing.T) {
	t.Parallel()
	in := start(t)
	other := in.another(t)
	in.Create(t, object{"key": "k", "url": someURL})
	for _, n := range []*instance{in, other, in, other, other} {
		n.ExpectRedirect(t, "k", someURL)
	}
	in.Patch(t, "k", object{"max_clicks": 7})
	in.ExpectRedirect(t, "k", someURL)
	in.ExpectRedirect(t, "k", someURL)
	in.ExpectStatus(t, "k", http.StatusGone)
}
