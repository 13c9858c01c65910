package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

const userPassword = "correct horse battery"

// call is pithtest.Call for a path under the API's prefix.
func call[T any](t testing.TB, c *pithtest.Client, method, path string, body any) T {
	t.Helper()
	return pithtest.Call[T](t, c, method, api.Prefix+path, body)
}

// addUser returns the user's invitation, as a path.
func (in *instance) addUser(t testing.TB, name, role string, teams ...string) string {
	t.Helper()
	u := call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": name, "role": role, "teams": teams})
	_, page, _ := strings.Cut(u.Invitation.URL, "/-/")
	return "/-/" + page
}

func (in *instance) addTeam(t testing.TB, name string) {
	t.Helper()
	call[api.Team](t, in.Client, http.MethodPost, "/teams", object{"name": name})
}

// token returns a client with a new token, made of the fields.
func (in *instance) token(t testing.TB, fields object) *pithtest.Client {
	t.Helper()
	return in.WithToken(call[api.Token](t, in.Client, http.MethodPost, "/tokens", with(object{"name": "test", "scopes": []string{"write"}}, fields)).Token)
}

// member adds one, and returns a client with their token.
func (in *instance) member(t testing.TB, name string, teams ...string) *pithtest.Client {
	t.Helper()
	in.addUser(t, name, "member", teams...)
	return in.token(t, object{"user": name})
}

// person is a browser that keeps its cookies, and follows no redirect.
type person struct {
	client  *pithtest.Client
	cookies map[string]string
}

func newPerson(c *pithtest.Client) *person { return &person{c.WithToken(""), map[string]string{}} }

// person adds a user, who then joins.
func (in *instance) person(t testing.TB, name, role string, teams ...string) *person {
	t.Helper()
	p := newPerson(in.Client)
	same(t, "joining", p.post(t, in.addUser(t, name, role, teams...), "password", userPassword).Status, http.StatusSeeOther)
	return p
}

// at returns the same browser at another node.
func (p *person) at(in *instance) *person { return &person{in.WithToken(""), p.cookies} }

func (p *person) cookie() string {
	var pairs []string
	for name, value := range p.cookies {
		pairs = append(pairs, name+"="+value)
	}
	return strings.Join(pairs, "; ")
}

func (p *person) do(t testing.TB, method, path string, body any, headers ...string) pithtest.Response {
	t.Helper()
	r := p.client.Do(t, method, path, body, append([]string{"Cookie", p.cookie(), "Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
	for _, line := range r.Header["Set-Cookie"] {
		cookie := must(http.ParseSetCookie(line))
		if p.cookies[cookie.Name] = cookie.Value; cookie.MaxAge < 0 {
			delete(p.cookies, cookie.Name)
		}
	}
	return r
}

func (p *person) get(t testing.TB, path string) pithtest.Response {
	t.Helper()
	return p.do(t, http.MethodGet, path, nil)
}

// post sends names and values in turn.
func (p *person) post(t testing.TB, path string, fields ...string) pithtest.Response {
	t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return p.do(t, http.MethodPost, path, form.Encode())
}

func (p *person) signIn(t testing.TB, name, password string) pithtest.Response {
	t.Helper()
	return p.post(t, "/-/sign-in", "name", name, "password", password)
}

func (p *person) signedIn(t testing.TB) bool {
	t.Helper()
	return p.get(t, "/-/settings").Status == http.StatusOK
}

// expectHTML expects a status, and a page that has each of the texts.
func expectHTML(t testing.TB, r pithtest.Response, status int, texts ...string) {
	t.Helper()
	if r.Status != status {
		t.Fatalf("got %v, want %d:\n%s", r, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(string(r.Body), text) {
			t.Fatalf("the page lacks %q:\n%s", text, r.Body)
		}
	}
}
