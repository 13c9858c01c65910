package compat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

// maxBody is large enough for a link with the maximum number of rules.
const maxBody = 1 << 20

// Query returns the query parameters. A malformed one is an error, since dropping it could widen a
// filter.
func (c *Call) Query() (url.Values, error) { return parseForm(c.R.URL.RawQuery) }

// parseForm treats a semicolon as ordinary text, as PHP and Express do.
func parseForm(text string) (url.Values, error) {
	form, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		return form, fault.Bad("", "the parameters are not percent-encoded properly")
	}
	return form, nil
}

func (c *Call) body() ([]byte, error) {
	body, err := io.ReadAll(limit.Body(c.Ctx, c.Actor.Owner, http.MaxBytesReader(c.W, c.R.Body, maxBody), c.R.ContentLength, maxBody))
	if fault.Is(err, fault.Limited) {
		return nil, err
	} else if err != nil {
		return nil, fault.Bad("", "the body was cut off, or is longer than the limit of %d MiB", maxBody>>20)
	}
	return body, nil
}

// Form returns the fields of a body that is URL-encoded or multipart.
func (c *Call) Form() (url.Values, error) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	return c.formIn(body)
}

func (c *Call) formIn(body []byte) (url.Values, error) {
	mediaType, options, _ := mime.ParseMediaType(c.R.Header.Get("Content-Type")) // anything but multipart is read as URL-encoded
	if mediaType != "multipart/form-data" {
		return parseForm(string(body))
	}
	form, err := multipart.NewReader(bytes.NewReader(body), options["boundary"]).ReadForm(2 * maxBody) // all in memory
	if err != nil {
		return nil, fault.Bad("", "the multipart body is malformed")
	}
	return form.Value, nil
}

// errNotUTF8 rejects bytes that encoding/json would silently replace with U+FFFD, even in a
// destination.
var errNotUTF8 error = fault.Bad("", "the body must be in UTF-8")

// Body decodes a JSON object, whatever the Content-Type says, or else a form. It ignores unknown
// fields.
func Body[T any](c *Call) (fields T, err error) {
	body, err := c.body()
	if err != nil {
		return fields, err
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if start := bytes.TrimSpace(body); len(start) == 0 || start[0] != '{' && !strings.Contains(c.R.Header.Get("Content-Type"), "json") {
		form, err := c.formIn(body)
		if err != nil {
			return fields, err
		}
		if body, err = formAsJSON(form); err != nil {
			return fields, err
		}
	}
	if !utf8.Valid(body) {
		return fields, errNotUTF8
	}
	err = json.Unmarshal(body, &fields)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field, _, _ := strings.Cut(wrong.Field, ".")
		return fields, fault.Bad(field, "has a value of the wrong type")
	} else if err != nil {
		return fields, fault.Bad("", "the body must be a JSON object, or a form")
	}
	return fields, nil
}

func formAsJSON(form url.Values) ([]byte, error) {
	object, lists := map[string]json.RawMessage{}, Lists(form)
	for name, values := range lists {
		if slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }) {
			return nil, errNotUTF8
		}
		if bracketed := len(values) > len(form[name]); bracketed {
			object[name] = json.RawMessage(Encode(values))
		} else {
			object[name] = json.RawMessage(Encode(values[len(values)-1]))
		}
	}
	return []byte(Encode(object)), nil
}

// Lists merges PHP-style list parameters (name[], or name[0], name[1] and so on) under name.
func Lists(form url.Values) url.Values {
	byIndex := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	lists := url.Values{}
	for _, key := range slices.SortedFunc(maps.Keys(form), byIndex) {
		name, _, _ := strings.Cut(key, "[")
		lists[name] = append(lists[name], form[key]...)
	}
	return lists
}

// Field is a value that may be absent. null and "" decode to the zero value. A number or a boolean
// may be given as a string, since forms have only strings.
type Field[T any] struct {
	Value T
	Set   bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Field[T]) UnmarshalJSON(data []byte) error {
	if *f = (Field[T]{Set: true}); string(data) == `""` {
		return nil
	}
	err := json.Unmarshal(data, &f.Value)
	if text := ""; err != nil && json.Unmarshal(data, &text) == nil && json.Unmarshal([]byte(text), &f.Value) == nil {
		return nil
	}
	return err
}

// Given returns nil if the field was absent.
func (f Field[T]) Given() *T {
	if !f.Set {
		return nil
	}
	return &f.Value
}

// OneLine collapses whitespace in a title, since clients send page titles with their line breaks.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
