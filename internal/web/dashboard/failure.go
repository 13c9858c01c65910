package dashboard

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pith/internal/base/fault"
)

var errSignedOut = errors.New("not signed in")

// refusal is a fault in the HTTP request itself, which no rule gets to see.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// explain gives an error its status and what may be shown of it, and logs what may not.
func (c *request) explain(err error) (status int, f *fault.Error) {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok && large.Limit < 1<<20 {
		err = refusal{http.StatusRequestEntityTooLarge, c.t("error.form_too_large", c.text.Number(large.Limit>>10))}
	} else if ok {
		err = refusal{http.StatusRequestEntityTooLarge, c.t("error.too_large", c.text.Number(large.Limit>>20))}
	}
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status, &fault.Error{Code: fault.Invalid, Message: r.text}
	}
	f = fault.From(err)
	if f.Cause != nil && c.ctx.Err() == nil {
		c.Log.Error("a dashboard request failed", "error", f.Cause)
	}
	if f.Wait > 0 {
		c.w.Header().Set("Retry-After", strconv.FormatInt(f.RetryAfter(), 10))
	}
	return f.Code.Status(), f
}

// fail shows an error in place of an answer: as a page, or for htmx as a message over the page.
func (c *request) fail(err error) {
	if errors.Is(err, errSignedOut) {
		c.goTo(withQuery("/sign-in", "next", c.returnAddress()))
		return
	}
	status, f := c.explain(err)
	name, title := "error", "error.title."+strconv.Itoa(status)
	if _, again := errors.AsType[repeated](err); again {
		title = "error.title.repeat"
	} else if !c.text.Has(title) {
		title = "error.title.other"
	}
	if c.partial() {
		name = "error-toast"
		c.w.Header().Set("HX-Retarget", "#toasts")
		c.w.Header().Set("HX-Reswap", "innerHTML")
		c.w.Header().Set("HX-Reselect", ".toast")
		c.w.Header().Set("HX-Push-Url", "false")
	}
	c.problem = nil
	err = c.renderAs(status, name, struct{ Title, Text string }{c.t(title), c.sentence(c.term(f.Field), f.Message)})
	if err != nil {
		c.Log.Error("the error page failed", "error", err)
		http.Error(c.w, http.StatusText(status), status)
	}
}

// returnAddress is the page that the person was on or wanted, to come back to once signed in.
func (c *request) returnAddress() string {
	from := c.r.Referer()
	switch {
	case c.partial():
		from = c.r.Header.Get("HX-Current-URL")
	case c.r.Method == http.MethodGet:
		return c.Base.Path() + c.r.URL.RequestURI()
	}
	if u, err := url.Parse(from); err == nil {
		return c.path(c.pageIn(u.RequestURI()))
	}
	return ""
}

// problem is what is wrong with a form. The control with the fault's field shows it, or else the
// template "problem", which the layouts have.
type problem struct {
	*fault.Error
	placed, homeless bool
}

// reject shows a form again, as it was filled in, with what is wrong with it. htmx gets 200, because
// a browser reports any other answer to a script as an error of the page.
func (c *request) reject(err error, name string, data any) error {
	if fault.Is(err, fault.Internal) {
		return err
	}
	status, f := c.explain(err)
	if c.problem = (&problem{Error: f}); c.partial() {
		status = http.StatusOK
	}
	return c.renderAs(status, name, data)
}

// term returns what people call one of the API's fields.
func (c *request) term(field string) string {
	if c.text.Has("term." + field) {
		return c.t("term." + field)
	}
	return field
}

var (
	fieldName    = regexp.MustCompile(`(^| )[a-z]+_[a-z]+\b`)
	lacksSubject = regexp.MustCompile(`^(is|are|must|has|cannot|works|goes|needs|makes|names|would|may|can|does|contains|leads|together) `)
)

// sentence turns a fault's message into one for people. Many, such as "is required", need a subject.
func (c *request) sentence(subject, message string) string {
	if subject != "" && lacksSubject.MatchString(message) {
		message = subject + " " + message
	}
	message = fieldName.ReplaceAllStringFunc(message, func(match string) string {
		name := strings.TrimSpace(match)
		return strings.TrimSuffix(match, name) + c.term(name)
	})
	if first, size := utf8.DecodeRuneInString(message); size > 0 && !strings.ContainsAny(strings.Fields(message + " .")[0], "./@") {
		message = string(unicode.ToUpper(first)) + message[size:]
	}
	return strings.TrimSuffix(message, ".") + "."
}
