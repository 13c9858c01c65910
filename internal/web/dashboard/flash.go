package dashboard

import (
	"encoding/base64"
	"strings"
	"time"

	"pith/internal/link"
)

const (
	flashCookie = "pith_flash"
	maxFlash    = 2000 // bytes
	failureMark = "!"
)

// done redirects to page, which shows message once as a flash message.
func (c *request) done(page, message string) error { return c.doneWithUndo(page, message, "") }

// doneWithUndo is done with a button in the message that undoes a change, unless change is "".
func (c *request) doneWithUndo(page, message string, change link.ChangeID) error {
	return c.goWithFlash(page, message, string(change))
}

// notDone is done for a message that tells of a failure.
func (c *request) notDone(page, message string) error {
	return c.goWithFlash(page, message, failureMark)
}

// goWithFlash puts the message in a cookie, with a mark that is a change's ID, failureMark or "".
func (c *request) goWithFlash(page, message, mark string) error {
	if message != "" {
		value := base64.RawURLEncoding.EncodeToString([]byte(message[:min(len(message), maxFlash)])) + "." + mark
		c.setCookie(flashCookie, strings.TrimSuffix(value, "."), time.Minute)
	}
	c.goTo(page)
	return nil
}

// flash is the message of done.
type flash struct {
	Text string
	Bad  bool
	// Undo is the change that the message offers to undo, and Back the page to show afterwards.
	Undo link.ChangeID
	Back string
}

func (c *request) takeFlash() flash {
	encoded, mark, _ := strings.Cut(c.cookie(flashCookie), ".")
	message, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || len(message) == 0 {
		return flash{}
	}
	c.clearCookie(flashCookie)
	f := flash{Text: strings.ToValidUTF8(string(message), ""), Bad: mark == failureMark}
	if link.ChangeID(mark).Valid() {
		f.Undo, f.Back = link.ChangeID(mark), c.Base.Path()+c.r.URL.RequestURI()
	}
	return f
}
