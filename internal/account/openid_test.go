package account_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
	"pith/internal/web/dashboard"
)

// directory is who can sign in at the provider. A user's ID, name and password are the same.
type directory map[string]*storage.User

func (d directory) GetUserByID(id string) *storage.User         { return d[id] }
func (d directory) GetUserByUsername(name string) *storage.User { return d[name] }
func (directory) ExampleClientID() string                       { return "" }

// provider is ZITADEL's implementation of OpenID Connect, on loopback.
type provider struct {
	*httptest.Server
	browser *pithtest.Client
}

func newProvider(t *testing.T) provider {
	people := directory{}
	for name, email := range map[string]string{
		"known": "Known@corp.example", "twin": "known@corp.example", "new": "new@corp.example", "outsider": "new@other.example", "unverified": "boss@corp.example",
	} {
		people[name] = &storage.User{ID: name, Username: name, Password: name, Email: email, EmailVerified: name != "unverified"}
	}
	client := storage.WebClient("pith", "client secret", "https://sho.example"+dashboard.ReturnPath)
	server := httptest.NewUnstartedServer(nil)
	server.Config.Handler = exampleop.SetupServer("http://"+server.Listener.Addr().String(),
		storage.NewStorageWithClients(people, map[string]*storage.Client{"pith": client}), nil, false)
	server.Start()
	t.Cleanup(server.Close)
	return provider{server, pithtest.NewClient(server.URL, "")}
}

func (o provider) flags(more ...string) []string {
	return append([]string{"--public-url", "https://sho.example", "--oidc-issuer", o.URL, "--oidc-client-id", "pith", "--oidc-client-secret", "client secret"}, more...)
}

// visit takes p through the provider, and returns the path that it sends the browser back to.
func (o provider) visit(t *testing.T, p *Person, name string) string {
	t.Helper()
	away := Must(url.Parse(p.Get(t, "/-/sign-in/provider?next=/-/settings/tokens").Location()))
	Same(t, "PKCE", away.Query().Get("code_challenge_method"), "S256")
	at := NewPerson(o.browser)
	request := Must(url.Parse(at.Get(t, away.RequestURI()).Location())).Query().Get("authRequestID")
	callback := at.Post(t, "/login/username", "id", request, "username", name, "password", name).Location()
	back, ours := strings.CutPrefix(at.Get(t, strings.TrimPrefix(callback, o.URL)).Location(), "https://sho.example")
	Same(t, "the provider sends the browser back", ours, true)
	return back
}

func (o provider) signIn(t *testing.T, in *Instance, name string) (*Person, pithtest.Response) {
	t.Helper()
	p := NewPerson(in.Client)
	return p, p.Get(t, o.visit(t, p, name))
}

func TestSigningInByOpenIDConnect(t *testing.T) {
	t.Parallel()
	o := newProvider(t)
	in := Start(t, o.flags()...)
	open := in.Another(t, o.flags("--oidc-role", "viewer", "--oidc-domain", "corp.example")...)
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "known", "email": "known@corp.example"})
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "boss", "email": "boss@corp.example", "role": "admin"})

	t.Run("a user is found by address, on any node, and returns to their page", func(t *testing.T) {
		p := NewPerson(in.Client)
		Same(t, "next page", p.At(open).Get(t, o.visit(t, p, "known")).Location(), "/-/settings/tokens")
		ExpectHTML(t, p.Get(t, "/-/settings"), http.StatusOK, "known@corp.example")
	})
	t.Run("nobody else gets in", func(t *testing.T) {
		for _, c := range []struct {
			node       *Instance
			name, says string
		}{{in, "new", "no account"}, {open, "outsider", "no account"}, {open, "unverified", "no verified"}, {open, "twin", "another identity"}} {
			p, r := o.signIn(t, c.node, c.name)
			ExpectHTML(t, r, http.StatusForbidden, c.says)
			Same(t, c.name+" is signed in", p.SignedIn(t), false)
		}
	})
	t.Run("a newcomer gets the role", func(t *testing.T) {
		p, _ := o.signIn(t, open, "new")
		Same(t, "signed in", p.SignedIn(t), true)
		Same(t, "role", Call[api.User](t, in.Client, http.MethodGet, "/users/new", nil).Role, "viewer")
	})
	t.Run("an answer is good only in the browser that asked", func(t *testing.T) {
		victim := NewPerson(in.Client)
		theirs := Must(url.Parse(o.visit(t, NewPerson(in.Client), "known")))
		ExpectHTML(t, victim.Get(t, theirs.String()), http.StatusForbidden, "not begun in this browser")
		o.visit(t, victim, "known")
		ExpectHTML(t, victim.Get(t, theirs.String()), http.StatusForbidden, "not begun in this browser")
		Same(t, "signed in", victim.SignedIn(t), false)
	})
	t.Run("a code from another sign-in fails PKCE", func(t *testing.T) {
		in := in.Another(t, o.flags()...)
		in.TolerateErrors()
		thief := NewPerson(in.Client)
		stolen, own := Must(url.Parse(o.visit(t, NewPerson(in.Client), "known"))).Query(), Must(url.Parse(o.visit(t, thief, "new"))).Query()
		stolen.Set("state", own.Get("state"))
		ExpectHTML(t, thief.Get(t, dashboard.ReturnPath+"?"+stolen.Encode()), http.StatusForbidden, "did not confirm")
	})
	t.Run("a disabled user stays out", func(t *testing.T) {
		Call[api.User](t, in.Client, http.MethodPatch, "/users/known", Object{"disabled": true})
		_, r := o.signIn(t, in, "known")
		ExpectHTML(t, r, http.StatusUnauthorized, "disabled")
	})
	t.Run("a provider that is down stops neither the start nor the page", func(t *testing.T) {
		down := provider{Server: httptest.NewServer(http.NotFoundHandler())}
		defer down.Close()
		in := in.Another(t, down.flags()...)
		in.TolerateErrors()
		ExpectHTML(t, NewPerson(in.Client).Get(t, "/-/sign-in/provider"), http.StatusServiceUnavailable, "is not answering", `name="password"`)
	})
}

func TestAUserCanBeTiedToAnotherIdentity(t *testing.T) {
	t.Parallel()
	o := newProvider(t)
	in := Start(t, o.flags()...)
	Call[api.User](t, in.Client, http.MethodPost, "/users", Object{"name": "one", "email": "new@corp.example"})
	setAddress := func(email string) {
		Call[api.User](t, in.Client, http.MethodPatch, "/users/one", Object{"email": email})
	}
	getsIn := func(o provider, in *Instance, name string) bool {
		p, _ := o.signIn(t, in, name)
		return p.SignedIn(t)
	}

	mistaken, _ := o.signIn(t, in, "new")
	setAddress("New@corp.example")
	Same(t, "signed in after saving the same address", mistaken.SignedIn(t), true)
	setAddress("known@corp.example")
	Same(t, "the wrong person, once the address is corrected", []bool{mistaken.SignedIn(t), getsIn(o, in, "new")}, []bool{false, false})
	Same(t, "the right one, and then another with that address", []bool{getsIn(o, in, "known"), getsIn(o, in, "twin")}, []bool{true, false})

	next := newProvider(t)
	moved := in.Another(t, next.flags()...)
	Same(t, "at a new provider", []bool{getsIn(next, moved, "twin"), getsIn(next, moved, "known")}, []bool{true, false})
}
