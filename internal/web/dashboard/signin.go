package dashboard

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/timezone"
	"pith/internal/base/fault"
)

const (
	// ReturnPath is where the OpenID provider sends people back to.
	ReturnPath = Prefix + "/sign-in/return"

	providerCookie = "pith_provider"
	// providerTimeout is how long a user may take to sign in at the provider.
	providerTimeout = 15 * time.Minute
)

func signInRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: "/sign-in", handle: (*request).signInPage, public: true},
		{method: http.MethodPost, pattern: "/sign-in", handle: (*request).signIn, public: true},
		{method: http.MethodGet, pattern: codePage, handle: func(c *request) error { return c.showCodeForm(nil) }, public: true},
		{method: http.MethodPost, pattern: codePage, handle: (*request).signInWithCode, public: true},
		{method: http.MethodGet, pattern: "/sign-in/provider", handle: (*request).leaveForProvider, public: true},
		{method: http.MethodGet, pattern: strings.TrimPrefix(ReturnPath, Prefix), handle: (*request).returnFromProvider, public: true},
		{method: http.MethodPost, pattern: "/sign-out", handle: (*request).signOut},
		{method: http.MethodGet, pattern: "/join/{secret}", handle: (*request).joinPage, public: true},
		{method: http.MethodPost, pattern: "/join/{secret}", handle: (*request).join, public: true},
	}
}

type signInView struct {
	Next, Provider        string
	NeedsSetUp, Anonymous bool
}

func (c *request) signInView() signInView {
	v := signInView{Next: c.next()}
	if c.Provider != nil {
		v.Provider = c.Provider.Name()
	}
	_, closed := c.Accounts.AnonymousActor()
	v.Anonymous = closed == nil
	v.NeedsSetUp, _ = c.Accounts.NeedsSetUp(c.ctx) // it is only a hint
	return v
}

func (c *request) signInPage() error {
	if c.signedIn {
		return c.done(c.pageIn(c.form.Get("next")), "")
	}
	return c.render("sign-in", c.signInView())
}

func (c *request) signIn() error {
	session, err := c.Accounts.SignIn(c.ctx, c.form.Get("name"), c.form.Get("password"), c.From(c.r))
	if f := fault.From(err); f.Code == fault.Unauthorized {
		err = fault.Bad(f.Field, "%s", f.Reason()) // 401 is meant for HTTP authentication schemes, not forms
	}
	if err != nil {
		return c.reject(err, "sign-in", c.signInView())
	}
	if session.Kind == account.PendingKind {
		return c.askForCode(session)
	}
	return c.enter(session, c.pageIn(c.form.Get("next")))
}

func (c *request) leaveForProvider() error {
	if c.Provider == nil {
		return c.noRoute()
	}
	secret := rand.Text()
	address, err := c.Provider.Begin(c.ctx, secret)
	if err != nil {
		return c.reject(err, "sign-in", c.signInView())
	}
	begun := url.Values{"secret": {secret}, "next": {c.form.Get("next")}}
	if len(begun.Encode()) > maxCookie {
		begun.Del("next") // an oversized cookie would be dropped, and the secret with it
	}
	c.setCookie(providerCookie, begun.Encode(), providerTimeout)
	c.seeOther(address)
	return nil
}

func (c *request) returnFromProvider() error {
	if c.Provider == nil {
		return c.noRoute()
	}
	begun, _ := url.ParseQuery(c.cookie(providerCookie)) // a malformed cookie gives no secret, so Finish fails
	c.clearCookie(providerCookie)
	var session account.Issued
	identity, err := c.Provider.Finish(c.ctx, begun.Get("secret"), c.form)
	if err == nil {
		session, err = c.Accounts.SignInAs(c.ctx, identity)
	}
	if c.form = begun; err != nil {
		return c.reject(err, "sign-in", c.signInView())
	}
	return c.enter(session, c.pageIn(begun.Get("next")))
}

func (c *request) signOut() error {
	if err := c.Accounts.SignOut(c.ctx, c.user.Actor); err != nil {
		return err
	}
	c.clearCookie(sessionCookie)
	return c.done("/sign-in", c.t("sign_in.signed_out"))
}

// joinView is the data of the invitation page. User is nil when the first admin is being set up.
type joinView struct {
	User        *account.User
	MinPassword int
	// Zone is the instance's time zone, or "" to propose the browser's.
	Zone string
}

func (c *request) joinView(invitee *account.User) joinView {
	zone, _ := c.TimeZone.Name(c.ctx, account.Admin()) // it is only a proposal
	return joinView{invitee, account.MinPassword, zone}
}

func (c *request) joinPage() error {
	invitee, err := c.Accounts.Invitee(c.ctx, c.r.PathValue("secret"))
	if err != nil {
		return err
	}
	return c.render("join", c.joinView(invitee))
}

func (c *request) join() error {
	secret := c.r.PathValue("secret")
	invitee, err := c.Accounts.Invitee(c.ctx, secret)
	if err != nil {
		return err
	}
	// Only the first admin chooses the zone. A bad one is refused before the invitation is used up.
	setsZone := invitee == nil && c.chosenZone() != ""
	if _, err := timezone.Parse(c.chosenZone()); setsZone && err != nil {
		return c.reject(err, "join", c.joinView(invitee))
	}
	session, err := c.Accounts.Join(c.ctx, secret, c.form.Get("name"), c.form.Get("password"), c.proof())
	if err != nil {
		return c.reject(err, "join", c.joinView(invitee))
	}
	if setsZone {
		admin, err := c.Accounts.Session(c.ctx, session.Secret)
		if err == nil {
			err = c.TimeZone.Set(c.ctx, admin, c.chosenZone())
		}
		if err != nil {
			c.Log.Warn("cannot store the time zone; choose it again in the settings", "error", err)
		}
	}
	return c.enter(session, "/")
}
