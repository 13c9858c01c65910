package dashboard

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"pith/internal/account/once"
	"pith/internal/base/limit"
)

// Every form that is posted carries a nonce, which is new each time that its page is shown. A request
// with the nonce and the contents of an earlier one is a reload or a double click: its handler is not
// called, and it gets the earlier answer.
const (
	nonceField = "nonce"

	// redirectLife is how long a form that ends in a redirect is remembered. A reload does not send
	// such a form again, so a later repeat comes from someone who went back to do the same thing anew.
	redirectLife = time.Minute

	// strangerForms is how many forms a minute are recorded for an address that is signed out. Further
	// ones go straight to their handlers, whose own limits refuse them without a write to the database.
	strangerForms = 30
)

var (
	postedForm = regexp.MustCompile(`^<form\s[^>]*(?:method="post"|hx-post=)`)
	nonceInput = regexp.MustCompile(`<input type="hidden" name="` + nonceField + `" value="\w+">`)
)

func newNonceInput() []byte {
	return []byte(`<input type="hidden" name="` + nonceField + `" value="` + rand.Text() + `">`)
}

// withNonces adds a nonce to each form that is posted. Templates escape the < in any text from users.
func withNonces(html []byte) []byte {
	parts, input := bytes.Split(html, []byte("</form>")), newNonceInput()
	for i, part := range parts[:len(parts)-1] {
		if start := bytes.LastIndex(part, []byte("<form")); start >= 0 && postedForm.Match(part[start:]) {
			parts[i] = slices.Concat(part, input)
		}
	}
	return bytes.Join(parts, []byte("</form>"))
}

// repeated is the refusal of a repeat whose first answer cannot be given.
type repeated struct{ error }

func (r repeated) Unwrap() error { return r.error }

// handleOnce calls the route's handler, unless the request repeats an earlier one.
func (c *request) handleOnce(rt route) error {
	if c.r.Method != http.MethodPost || rt.readOnly || !c.form.Has(nonceField) || !c.mayRecord() {
		return rt.handle(c)
	}
	answer, err := c.Submissions.Do(c.ctx, once.Submission{Key: c.submissionKey(rt), Sender: c.user.Owner}, func(ctx context.Context) once.Outcome {
		recording := newRecording(c.w)
		c.w, c.r, c.ctx = recording, c.r.WithContext(ctx), ctx
		err := rt.handle(c)
		switch {
		case err != nil:
			c.fail(err)
			return once.Outcome{}
		case c.problem != nil || c.asked:
			return once.Outcome{}
		case recording.redirects():
			return once.Outcome{Answer: recording.answer(), Life: redirectLife}
		}
		return once.Outcome{Answer: recording.answer(), Life: once.RecordLife}
	})
	switch {
	case errors.Is(err, once.ErrAnswered):
		return repeated{refusal{http.StatusConflict, c.t("error.repeat_done")}}
	case errors.Is(err, once.ErrPending):
		return repeated{refusal{http.StatusConflict, c.t("error.repeat_pending")}}
	case err != nil || answer == nil:
		return err
	}
	return replay(c.w, answer)
}

func (c *request) mayRecord() bool {
	return c.signedIn || c.Limiter.Take(c.ctx, 1, limit.Quota{
		Name: fmt.Sprintf("forms:%x", c.From(c.r)), Rate: limit.Rate{Count: strangerForms, Window: time.Minute},
	}) == 0
}

// submissionKey digests the address, the fields with the nonce and a file's digest, and the session. A public form
// leaves the session out, since the first of two clicks may have begun one.
func (c *request) submissionKey(rt route) once.Key {
	digest, session := sha256.New(), ""
	if !rt.public {
		session = c.cookie(sessionCookie)
	}
	fmt.Fprintf(digest, "%q %q %t %q", session, c.r.URL.RequestURI(), c.partial(), c.form.Encode())
	return once.Key(digest.Sum(nil))
}
