package servertest

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// UserPassword is the password of every Person.
const UserPassword = "correct horse battery"

// Call is pithtest.Call for a path under the API's prefix.
func Call[T any](t testing.TB, c *pithtest.Client, method, path string, body any) T {
	t.Helper()
	return pithtest.Call[T](t, c, method, api.Prefix+path, body)
}

// AddUser returns the user's invitation, as a path.
func (in *Instance) AddUser(t testing.TB, name, role string, teams ...string) string {
	t.Helper()
	u := Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": name, "role": role, "teams": teams})
	_, page, _ := strings.Cut(u.Invitation.URL, "/-/")
	return "/-/" + page
}

// AddTeam adds a team.
func (in *Instance) AddTeam(t testing.TB, name string) {
	t.Helper()
	Call[api.Team](t, in.Client, http.MethodPost, "/teams", Object{"name": name})
}

// AddToken returns a client with a new token, made of the fields.
func (in *Instance) AddToken(t testing.TB, fields Object) *pithtest.Client {
	t.Helper()
	return in.WithToken(Call[api.Token](t, in.Client, http.MethodPost, "/tokens", With(Object{"name": "test", "scopes": []string{"write"}}, fields)).Token)
}

// Member adds a member, and returns a client with their token.
func (in *Instance) Member(t testing.TB, name string, teams ...string) *pithtest.Client {
	t.Helper()
	in.AddUser(t, name, "member", teams...)
	return in.AddToken(t, Object{"user": name})
}

// Person is a browser that keeps its cookies, and follows no redirect.
type Person struct {
	Client  *pithtest.Client
	Cookies map[string]string
}

// NewPerson returns a browser with no cookies.
func NewPerson(c *pithtest.Client) *Person { return &Person{c.WithToken(""), map[string]string{}} }

// Person adds a user, who then joins.
func (in *Instance) Person(t testing.TB, name, role string, teams ...string) *Person {
	t.Helper()
	p := NewPerson(in.Client)
	Same(t, "joining", p.Post(t, in.AddUser(t, name, role, teams...), "password", UserPassword).Status, http.StatusSeeOther)
	return p
}

// At returns the same browser at another node.
func (p *Person) At(in *Instance) *Person { return &Person{in.WithToken(""), p.Cookies} }

// Cookie returns the Cookie header that the browser would send.
func (p *Person) Cookie() string {
	var pairs []string
	for name, value := range p.Cookies {
		pairs = append(pairs, name+"="+value)
	}
	return strings.Join(pairs, "; ")
}

// Do sends a request with the cookies, and keeps those in the answer.
func (p *Person) Do(t testing.TB, method, path string, body any, headers ...string) pithtest.Response {
	t.Helper()
	r := p.Client.Do(t, method, path, body, append([]string{"Cookie", p.Cookie(), "Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
	for _, line := range r.Header["Set-Cookie"] {
		cookie := Must(http.ParseSetCookie(line))
		if p.Cookies[cookie.Name] = cookie.Value; cookie.MaxAge < 0 {
			delete(p.Cookies, cookie.Name)
		}
	}
	return r
}

// Get opens a path.
func (p *Person) Get(t testing.TB, path string) pithtest.Response {
	t.Helper()
	return p.Do(t, http.MethodGet, path, nil)
}

// Post sends names and values in turn.
func (p *Person) Post(t testing.TB, path string, fields ...string) pithtest.Response {
	t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return p.Do(t, http.MethodPost, path, form.Encode())
}

// SignIn sends the sign-in form.
func (p *Person) SignIn(t testing.TB, name, password string) pithtest.Response {
	t.Helper()
	return p.Post(t, "/-/sign-in", "name", name, "password", password)
}

// SignedIn reports whether the session is valid.
func (p *Person) SignedIn(t testing.TB) bool {
	t.Helper()
	return p.Get(t, "/-/settings").Status == http.StatusOK
}

// ExpectHTML expects a status, and a page that has each of the texts.
func ExpectHTML(t testing.TB, r pithtest.Response, status int, texts ...string) {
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
