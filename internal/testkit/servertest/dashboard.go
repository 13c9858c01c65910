package servertest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"pith/internal/testkit/pithtest"
)

// Reader is someone who has signed in to the dashboard, with scripts turned off.
type Reader struct {
	t       *testing.T
	Client  *pithtest.Client
	Cookies string
}

// NewReader adds a user and signs them in, in Berlin.
func NewReader(t *testing.T, in *Instance, name, role string) *Reader {
	t.Helper()
	return &Reader{t, in.WithToken(""), "pith_zone=Europe/Berlin; " + in.Person(t, name, role).Cookie()}
}

// Document is an answer, parsed as a browser would.
type Document struct {
	pithtest.Response
	Root *html.Node
}

// Ask sends a request to a path of the dashboard, expects the status, and returns the page.
func (r *Reader) Ask(method, path, body string, status int, headers ...string) Document {
	r.t.Helper()
	answer := r.Client.Do(r.t, method, "/-"+path, body, append(headers, "Cookie", r.Cookies, "Content-Type", "application/x-www-form-urlencoded")...)
	root, err := html.Parse(strings.NewReader(string(answer.Body)))
	d := Document{answer, root}
	if err != nil || answer.Status != status {
		r.t.Fatalf("%s %s: got %v, want %d: %v %q", method, path, answer, status, err, slices.Concat(d.Texts("class", "problem"), d.Texts("role", "alert")))
	}
	return d
}

// Get opens a page.
func (r *Reader) Get(path string) Document {
	r.t.Helper()
	return r.Ask(http.MethodGet, path, "", http.StatusOK)
}

// Post sends a form, and expects the status.
func (r *Reader) Post(path string, form url.Values, status int) Document {
	r.t.Helper()
	return r.Ask(http.MethodPost, path, form.Encode(), status)
}

// AttributeOf returns an attribute of an element.
func AttributeOf(n *html.Node, name string) (value string, has bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

// TextOf returns all the text inside an element.
func TextOf(n *html.Node) (text string) {
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			text += child.Data
		}
	}
	return text
}

// Find returns the elements whose attribute has the word.
func (d Document) Find(attribute, word string) (found []*html.Node) {
	for n := range d.Root.Descendants() {
		if value, _ := AttributeOf(n, attribute); slices.Contains(strings.Fields(value), word) {
			found = append(found, n)
		}
	}
	return found
}

// Texts returns the text of each element that Find finds.
func (d Document) Texts(attribute, word string) (texts []string) {
	for _, n := range d.Find(attribute, word) {
		texts = append(texts, strings.Join(strings.Fields(TextOf(n)), " "))
	}
	return texts
}

// Keys are those of the links that the page lists.
func (d Document) Keys() (keys []string) {
	for _, n := range d.Find("class", "prefix") {
		keys = append(keys, TextOf(n.NextSibling))
	}
	return keys
}

// Form is what a browser would send for the controls inside an element, less the nonce, so that a test can send it many times.
func (d Document) Form(id string) url.Values {
	form := controlsIn(d.Find("id", id)[0])
	form.Del("nonce")
	return form
}

// FormTo is what a browser would send from the form that is posted to a path.
func (d Document) FormTo(path string) url.Values { return controlsIn(d.Find("action", "/-"+path)[0]) }

func controlsIn(element *html.Node) url.Values {
	form := url.Values{}
	for n := range element.Descendants() {
		name, _ := AttributeOf(n, "name")
		kind, _ := AttributeOf(n, "type")
		value, _ := AttributeOf(n, "value")
		_, checked := AttributeOf(n, "checked")
		_, selected := AttributeOf(n, "selected")
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "textarea":
			form.Set(name, strings.ReplaceAll(TextOf(n), "\n", "\r\n"))
		case n.Data == "option" && n.Parent.Data == "select" && (selected || n.PrevSibling == nil):
			name, _ = AttributeOf(n.Parent, "name")
			form.Set(name, value)
		case kind == "checkbox" && checked:
			form.Add(name, cmp.Or(value, "on"))
		case n.Data == "input" && kind != "checkbox":
			form.Set(name, value)
		}
	}
	return form
}

// ExpectFault expects the one control that is marked wrong to have the name, and the message beside it.
func (d Document) ExpectFault(t *testing.T, name, says string) {
	t.Helper()
	var wrong []string
	for _, n := range d.Find("aria-invalid", "true") {
		control, _ := AttributeOf(n, "name")
		wrong = append(wrong, control)
	}
	Same(t, "the controls marked wrong", wrong, []string{name})
	if message := fmt.Sprint(d.Texts("class", "problem")); !strings.Contains(message, says) {
		t.Fatalf("beside %s is %s, want %q", name, message, says)
	}
}

// FilledIn sets names to values, in turn, in a copy of form.
func FilledIn(form url.Values, pairs ...string) url.Values {
	filled := url.Values{}
	for name, values := range form {
		filled[name] = values
	}
	for i := 0; i < len(pairs); i += 2 {
		filled.Set(pairs[i], pairs[i+1])
	}
	return filled
}
