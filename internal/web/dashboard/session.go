package dashboard

import (
	"net/http"
	"time"

	"pith/internal/account"
)

const sessionCookie = "pith_session"

// user is who is signed in.
type user struct {
	account.Actor
	// Name is what the pages call them.
	Name string
}

// authenticate is the one place that reads the session. With no good one it returns fault.Unauthorized.
func (d *Dashboard) authenticate(r *http.Request) (user, error) {
	secret := ""
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		secret = cookie.Value
	}
	actor, err := d.Accounts.Session(r.Context(), secret)
	actor.From = d.From(r)
	return user{actor, actor.Owner}, err
}

// enter hands a new session to the browser, and goes to a page.
func (c *request) enter(session account.Issued, page string) error {
	c.setCookie(sessionCookie, session.Secret, session.ExpiresAt.Sub(session.CreatedAt).Round(time.Second))
	return c.done(page, "")
}
