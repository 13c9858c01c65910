package server_test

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

// reader is someone who has signed in to the dashboard, with scripts turned off.
type reader struct {
	t       *testing.T
	client  *pithtest.Client
	cookies string
}

// newReader adds a user and signs them in, in Berlin.
func newReader(t *testing.T, in *instance, name, role string) *reader {
	t.Helper()
	return &reader{t, in.WithToken(""), "pith_zone=Europe/Berlin; " + in.person(t, name, role).cookie()}
}

// document is an answer, parsed as a browser would.
type document struct {
	pithtest.Response
	root *html.Node
}

func (r *reader) ask(method, path, body string, status int, headers ...string) document {
	r.t.Helper()
	answer := r.client.Do(r.t, method, "/-"+path, body, append(headers, "Cookie", r.cookies, "Content-Type", "application/x-www-form-urlencoded")...)
	root, err := html.Parse(strings.NewReader(string(answer.Body)))
	d := document{answer, root}
	if err != nil || answer.Status != status {
		r.t.Fatalf("%s %s: got %v, want %d: %v %q", method, path, answer, status, err, slices.Concat(d.texts("class", "problem"), d.texts("role", "alert")))
	}
	return d
}

func (r *reader) get(path string) document {
	r.t.Helper()
	return r.ask(http.MethodGet, path, "", http.StatusOK)
}

func (r *reader) post(path string, form url.Values, status int) document {
	r.t.Helper()
	return r.ask(http.MethodPost, path, form.Encode(), status)
}

func attributeOf(n *html.Node, name string) (value string, has bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

func textOf(n *html.Node) (text string) {
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			text += child.Data
		}
	}
	return text
}

// find returns the elements whose attribute has the word.
func (d document) find(attribute, word string) (found []*html.Node) {
	for n := range d.root.Descendants() {
		if value, _ := attributeOf(n, attribute); slices.Contains(strings.Fields(value), word) {
			found = append(found, n)
		}
	}
	return found
}

func (d document) texts(attribute, word string) (texts []string) {
	for _, n := range d.find(attribute, word) {
		texts = append(texts, strings.Join(strings.Fields(textOf(n)), " "))
	}
	return texts
}

// keys are those of the links that the page lists.
func (d document) keys() (keys []string) {
	for _, n := range d.find("class", "prefix") {
		keys = append(keys, textOf(n.NextSibling))
	}
	return keys
}

// form is what a browser would send for the controls inside an element, less the nonce, so that a test can send it many times.
func (d document) form(id string) url.Values {
	form := controlsIn(d.find("id", id)[0])
	form.Del("nonce")
	return form
}

// formTo is what a browser would send from the form that is posted to a path.
func (d document) formTo(path string) url.Values { return controlsIn(d.find("action", "/-"+path)[0]) }

func controlsIn(element *html.Node) url.Values {
	form := url.Values{}
	for n := range element.Descendants() {
		name, _ := attributeOf(n, "name")
		kind, _ := attributeOf(n, "type")
		value, _ := attributeOf(n, "value")
		_, checked := attributeOf(n, "checked")
		_, selected := attributeOf(n, "selected")
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "textarea":
			form.Set(name, strings.ReplaceAll(textOf(n), "\n", "\r\n"))
		case n.Data == "option" && n.Parent.Data == "select" && (selected || n.PrevSibling == nil):
			name, _ = attributeOf(n.Parent, "name")
			form.Set(name, value)
		case kind == "checkbox" && checked:
			form.Add(name, cmp.Or(value, "on"))
		case n.Data == "input" && kind != "checkbox":
			form.Set(name, value)
		}
	}
	return form
}

// expectFault expects the one control that is marked wrong to have the name, and the message beside it.
func (d document) expectFault(t *testing.T, name, says string) {
	t.Helper()
	var wrong []string
	for _, n := range d.find("aria-invalid", "true") {
		control, _ := attributeOf(n, "name")
		wrong = append(wrong, control)
	}
	same(t, "the controls marked wrong", wrong, []string{name})
	if message := fmt.Sprint(d.texts("class", "problem")); !strings.Contains(message, says) {
		t.Fatalf("beside %s is %s, want %q", name, message, says)
	}
}

// filledIn sets names to values, in turn, in a copy of form.
func filledIn(form url.Values, pairs ...string) url.Values {
	filled := url.Values{}
	for name, values := range form {
		filled[name] = values
	}
	for i := 0; i < len(pairs); i += 2 {
		filled.Set(pairs[i], pairs[i+1])
	}
	return filled
}
