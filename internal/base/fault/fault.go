// Package fault holds the errors whose text is safe to show to a user.
// Any other error is internal: it is logged, and never sent.
//
// A message's format is the key of its translations, so it must be a constant. See Phrase.
package fault

import (
	"context"
	"errors"
	"strings"
	"time"
)

// Code is the kind of a fault. The API sends it as it is, so the values are public names.
type Code string

// The kinds of fault.
const (
	Invalid      Code = "invalid"
	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"
	Limited      Code = "rate_limited"
	NotFound     Code = "not_found"
	Conflict     Code = "conflict"
	Spent        Code = "key_space_spent"
	Unavailable  Code = "unavailable"
	Internal     Code = "internal"
)

// Status is the HTTP status that stands for the code.
func (c Code) Status() int {
	switch c {
	case Invalid:
		return 422
	case Unauthorized:
		return 401
	case Forbidden:
		return 403
	case NotFound:
		return 404
	case Conflict, Spent:
		return 409
	case Limited:
		return 429
	case Unavailable:
		return 503
	case Internal:
	}
	return 500
}

// Error is a failure that tells its reader what to do next.
type Error struct {
	Code    Code
	Field   string // the API's name for the input at fault, if there is one
	Message string
	Cause   error         // for the log only
	Wait    time.Duration // until a Limited caller may try again
	See     string        // the URL of a page that shows what Message ends by naming

	reason *Phrase // Message, for translation
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Text() + ": " + e.Cause.Error()
	}
	return e.Text()
}

// Text is the part of the error that a user may see.
func (e *Error) Text() string {
	text := e.Message
	if e.Field != "" {
		text = e.Field + ": " + text
	}
	if e.See != "" {
		text += ": " + e.See
	}
	return text
}

// Reason is Message as a phrase.
func (e *Error) Reason() *Phrase {
	if e.reason == nil || e.reason.Text != e.Message {
		return Verbatim(e.Message)
	}
	return e.reason
}

// Phrase is Text as a phrase.
func (e *Error) Phrase() *Phrase {
	p := e.Reason()
	if e.Field != "" {
		p = Phrasef("%s: %s", Field(e.Field), p)
	}
	if e.See != "" {
		p = Phrasef("%s: %s", p, e.See)
	}
	return p
}

// Saying returns a copy with another message.
func (e *Error) Saying(reason *Phrase) *Error {
	f := *e
	f.Message, f.reason = reason.Text, reason
	return &f
}

// In returns a copy that names another field.
func (e *Error) In(field string) *Error {
	f := *e
	f.Field = field
	return &f
}

// Because returns a copy with a Cause.
func (e *Error) Because(cause error) *Error {
	f := *e
	f.Cause = cause
	return &f
}

// After returns a copy with a Wait.
func (e *Error) After(wait time.Duration) *Error {
	f := *e
	f.Wait = wait
	return &f
}

// RetryAfter is Wait in whole seconds, rounded up so that a caller who obeys it is not early.
func (e *Error) RetryAfter() int64 { return int64((e.Wait + time.Second - 1) / time.Second) }

func (e *Error) Unwrap() error { return e.Cause }

// New returns a fault. The field may be empty.
func New(code Code, field, format string, args ...any) *Error {
	reason := Phrasef(format, args...)
	return &Error{Code: code, Field: field, Message: reason.Text, reason: reason}
}

// Bad returns an Invalid fault in field.
func Bad(field, format string, args ...any) *Error {
	return New(Invalid, field, format, args...)
}

// From returns the fault inside err, or else one that hides err's text.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return New(Unavailable, "", "the request took too long; try again shortly").Because(err)
	}
	return New(Internal, "", "something went wrong inside Pith; its log has the details").Because(err)
}

// Is reports whether err is a fault of the given kind.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// IsFailure reports whether err is Pith's own failure and no refusal of the input, so that a job of many rows
// must stop rather than skip one.
func IsFailure(err error) bool { return Is(err, Internal) || Is(err, Unavailable) }

// Within names err's field as a part of object.
func Within(object string, err error) error {
	if err == nil {
		return nil
	}
	f := From(err)
	return f.In(strings.TrimSuffix(object+"."+f.Field, "."))
}
