package servertest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/base/fault"
	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// EditHosts changes the block or allow list, and returns its hosts.
func (in *Instance) EditHosts(t *testing.T, list string, changes Object) []string {
	t.Helper()
	return Call[api.Hosts](t, in.Client, http.MethodPatch, "/hosts/"+list, changes).Hosts
}

// ManyTags returns n different tags.
func ManyTags(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint("tag", i)
	}
	return list
}

// URLOfLength returns a URL of n bytes.
func URLOfLength(n int) string { return SomeURL + strings.Repeat("a", n-len(SomeURL)) }

// The API's path for domains, and a second domain's name.
const (
	DomainsPath = api.Prefix + "/domains"
	OtherDomain = "go.example"
)

// StartWithDomain starts a server that also has OtherDomain, and returns a visitor to that domain.
func StartWithDomain(t *testing.T) (in *Instance, visitor *pithtest.Client) {
	t.Helper()
	in = Start(t, "--public-url", "https://sho.example:8443/s")
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, DomainsPath, Object{"name": "GO.example"})
	return in, in.As("Host", OtherDomain)
}

// AddDomainNamed adds a domain.
func (in *Instance) AddDomainNamed(t *testing.T, name string) {
	t.Helper()
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, DomainsPath, Object{"name": name})
}

// History follows the cursor through all of a link's events, newest first.
func (in *Instance) History(t *testing.T, key string, limit int) (events []api.Event) {
	t.Helper()
	for cursor := new(""); cursor != nil; {
		page := pithtest.Call[api.History](t, in.Client, http.MethodGet, fmt.Sprint(pithtest.LinkPath(key), "/history?limit=", limit, "&cursor=", *cursor), nil)
		if len(page.Events) == 0 || len(page.Events) > limit {
			t.Fatalf("a page of %d events, with a limit of %d", len(page.Events), limit)
		}
		events, cursor = append(events, page.Events...), page.NextCursor
	}
	return events
}

// Restore asks for an earlier version of a link.
func (in *Instance) Restore(t *testing.T, key string, version int64) pithtest.Response {
	t.Helper()
	return in.Do(t, http.MethodPost, pithtest.LinkPath(key)+"/restore", Object{"version": version})
}

// ChangesIn lists the changes in an event of a link's history.
func ChangesIn(e api.Event) string {
	var changes []string
	for _, c := range e.Changes {
		changes = append(changes, fmt.Sprintf("%s %s>%s", c.Field, c.From, c.To))
	}
	return strings.Join(changes, ", ")
}

// Object is a JSON object.
type Object = pithtest.JSON

// Values that most tests use.
const (
	LinksPath = api.Prefix + "/links"
	BatchPath = LinksPath + "/batch"
	BulkPath  = LinksPath + "/bulk"
	SomeURL   = "https://example.com/"
	Day       = 24 * time.Hour
)

// Post creates a link, and expects the status.
func (in *Instance) Post(t testing.TB, status int, fields Object, headers ...string) api.Link {
	t.Helper()
	r := in.Do(t, http.MethodPost, LinksPath, fields, headers...)
	if r.Status != status {
		t.Fatalf("creating %v: got %v, want %d", fields, r, status)
	}
	return Decode[api.Link](t, r.Body)
}

// Refuse expects the creation of a link to fail as ExpectProblem says.
func (in *Instance) Refuse(t testing.TB, status int, field string, fields Object, headers ...string) {
	t.Helper()
	ExpectProblem(t, in.Do(t, http.MethodPost, LinksPath, fields, headers...), status, field)
}

// ExpectSpent expects a creation to find no key.
func (in *Instance) ExpectSpent(t testing.TB, fields Object) {
	t.Helper()
	r := in.Do(t, http.MethodPost, LinksPath, fields)
	if p := r.Problem(); r.Status != http.StatusConflict || p.Code != fault.Spent || !strings.Contains(p.Detail, "spent") {
		t.Fatalf("creating %v: got %v, want a spent key space", fields, r)
	}
}

// Everything lists all links, deleted ones too, oldest first. It waits for the clicks to be counted,
// so that two lists differ only by what happened between them.
func (in *Instance) Everything(t testing.TB) []api.Link {
	t.Helper()
	in.Through(in.WithToken(pithtest.Token)).AwaitClicks(t)
	return in.List(t, "state=any&sort=created_at&limit=1000")
}

// KeySpace returns the figures for keys of one length, given a number of links.
func (in *Instance) KeySpace(t testing.TB, links, length int) api.KeyLength {
	t.Helper()
	space := pithtest.Call[api.KeySpace](t, in.Client, http.MethodGet, fmt.Sprint(api.Prefix, "/keyspace?links=", links), nil)
	i := slices.IndexFunc(space.Lengths, func(row api.KeyLength) bool { return row.Length == length })
	if i < 0 {
		t.Fatalf("no row for length %d in %+v", length, space)
	}
	return space.Lengths[i]
}

// NumberedURL returns a different URL for each number.
func NumberedURL(i int) string { return fmt.Sprint(SomeURL, i) }

// Numbered returns the fields of a link to NumberedURL(i).
func Numbered(i int) Object { return Object{"url": NumberedURL(i)} }

// LinkPassword has characters that a form must escape.
const LinkPassword = "sésame & open+"

// TinyCapacity is the number of keys in TinySpace.
const TinyCapacity = 8

// TinySpace returns the flags for a space of TinyCapacity keys.
func TinySpace(more ...string) []string {
	return append([]string{"--key-alphabet", "01", "--key-length", "3", "--key-max-length", "3"}, more...)
}

// BehindProxy returns the flags that make a server believe the headers of a test.
func BehindProxy() []string {
	return []string{"--trusted-proxy", "127.0.0.1", "--country-header", "X-Country"}
}

// When returns a rule's condition.
func When(kind string, values ...string) Object { return Object{"type": kind, "values": values} }

// WhenQuery returns a condition on a query parameter.
func WhenQuery(name string, values ...string) Object {
	return With(When("query", values...), Object{"name": name})
}

// RuleTo returns a rule.
func RuleTo(url string, conditions ...Object) Object { return Object{"url": url, "when": conditions} }

// Strategies lists the ways to generate a key.
func Strategies() []string { return []string{"random", "counter", "hash"} }
