package redirect

import (
	"context"
	"net/http"

	"pith/internal/analytics/click"
	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/link/gate"
	"pith/internal/visitor/agent"
	"pith/internal/web/pages"
)

// guarded answers for a live link with a password, a limit or a confirmation. A limited click is used up last,
// when nothing else can stop the redirect.
func (d *decision) guarded(ctx context.Context, client agent.Agent, to choice) Answer {
	c := d.Target.Controls
	posted := d.Method == http.MethodPost
	if !posted && !d.reads() {
		return notice(http.StatusMethodNotAllowed)
	}
	d.Submitted = posted && (d.Submitted || d.Password != "" || !client.Bot)
	entry := link.Entry{Ticket: gate.NewTicket(d.Nonce, d.Address, d.UserAgent, d.Path, d.Query, to.destination)}
	var who visitor
	if c.OncePerVisitor {
		who = d.identify()
		entry.Visitor, entry.Choice = who.pseudonyms(), d.Target.ChoiceOf(to.destination, to.variant)
	}

	attempting := d.Submitted || d.Method == http.MethodGet && !d.Prefetch && !client.Bot && !d.asksEveryone()
	if attempting = attempting && d.Use != keytext.Preview; !attempting || c.PasswordHash != "" {
		admission, refusal := d.open(ctx, entry)
		switch {
		case !admission.Granted:
			return refusal
		case d.Use == keytext.Preview:
			return d.preview(to.destination)
		case !attempting:
			return d.form(http.StatusOK, admission.Returning)
		}
		if refusal, right := d.checkPassword(ctx); !right {
			return refusal
		}
	}

	entry.Spend = true
	admission, refusal := d.open(ctx, entry)
	if !admission.Granted {
		return refusal
	}
	if admission.Returning {
		if url, name, ok := d.Target.Chosen(admission.Choice); ok {
			if to, refusal, ok = d.locate(url, name); !ok {
				return refusal
			}
		}
	}
	d.flags, d.Prefetch = d.flags|click.Confirmed, false
	if c.MaxClicks > 0 {
		d.flags |= click.Limited
	}
	answer := d.send(to)
	if c.OncePerVisitor {
		answer.SetCookie = d.cookieFor(who)
	}
	return answer
}

// asksEveryone reports whether a person, too, must send a form.
func (d *decision) asksEveryone() bool {
	return d.Target.Controls.Confirm || d.Target.Controls.PasswordHash != ""
}

// form returns the page that a visitor must send to go on.
func (d *decision) form(status int, returning bool) Answer {
	answer := Answer{Status: status, Page: pages.Page{Kind: pages.Confirm, Referrer: d.Referrer, Tags: d.tags()}}
	switch c := d.Target.Controls; {
	case c.PasswordHash != "":
		answer.Page.Kind = pages.Password
	case c.MaxClicks > 0 && !returning:
		answer.Page.Kind = pages.Continue
	}
	// Any other form may answer a prefetch, whose cookie would replace that of a visit which is spending a click.
	if d.asksEveryone() {
		answer.SetCookie = d.newcomerCookie()
	}
	return answer
}

func (d *decision) checkPassword(ctx context.Context) (refusal Answer, right bool) {
	if d.Oversized {
		return d.form(http.StatusRequestEntityTooLarge, false), false
	}
	right, wait, err := d.Gate.Unlock(ctx, d.Target, d.Recorder.Who(link.Network(d.Address), d.now), d.Password, d.now)
	switch {
	case err != nil:
		return notice(http.StatusServiceUnavailable), false
	case wait > 0:
		return Answer{Status: http.StatusTooManyRequests, Page: pages.Page{Kind: pages.LockedOut, Wait: wait}}, false
	case !right:
		refusal = d.form(http.StatusForbidden, false)
		refusal.Page.Wrong = true
	}
	return refusal, right
}

// open asks the link's click limit, and returns what to answer if the visitor is not let through.
func (d *decision) open(ctx context.Context, entry link.Entry) (_ link.Admission, refusal Answer) {
	admission, err := d.Gate.Open(ctx, d.Target, entry, d.now)
	switch {
	case err != nil:
		return link.Admission{}, notice(http.StatusServiceUnavailable)
	case !admission.Granted:
		return admission, d.ended()
	}
	d.repeat = admission.Repeat
	return admission, Answer{}
}
