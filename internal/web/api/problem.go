package api

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pith/internal/base/fault"
)

const problemType = "application/problem+json"

// Problem is an error, in the form of RFC 9457.
type Problem struct {
	Type       string     `json:"type" example:"about:blank"`
	Title      string     `json:"title" example:"Unprocessable Entity"`
	Status     int        `json:"status" example:"422"`
	Detail     string     `json:"detail" example:"url: is required" doc:"What is wrong, for people."`
	Code       fault.Code `json:"code" example:"invalid" doc:"What is wrong, for programs: invalid, unauthorized, forbidden, not_found, conflict, key_space_spent, rate_limited, unavailable or internal. More may be added."`
	Field      string     `json:"field,omitempty" example:"url" doc:"The field, parameter or header at fault."`
	RetryAfter int64      `json:"retry_after,omitempty" doc:"With rate_limited, the seconds to wait, as in Retry-After."`
	See        string     `json:"see,omitempty" doc:"With a conflict over a key of a directory, or in a restore, the page that shows the link in the way."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus tells huma the status.
func (p *Problem) GetStatus() int { return p.Status }

// GetHeaders tells huma the headers.
func (p *Problem) GetHeaders() http.Header {
	switch {
	case p.Status == http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case p.RetryAfter > 0:
		return http.Header{"Retry-After": {strconv.FormatInt(p.RetryAfter, 10)}}
	}
	return nil
}

// ContentType tells huma the media type.
func (p *Problem) ContentType(string) string { return problemType }

func (p *Problem) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), p.GetHeaders())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the client has gone
}

// newProblem reports an error in the HTTP request itself, found before any service is called.
func newProblem(status int, field, message string) *Problem {
	code := fault.Invalid
	if status == http.StatusNotFound {
		code = fault.NotFound
	}
	return problemOf(status, &fault.Error{Code: code, Field: field, Message: message})
}

// Unavailable is the body of a 503, for a node that cannot start its API yet.
func Unavailable(message string) *Problem {
	return problemOf(http.StatusServiceUnavailable, &fault.Error{Code: fault.Unavailable, Message: message})
}

func problemOf(status int, f *fault.Error) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: f.Text(), Code: f.Code, Field: f.Field, RetryAfter: f.RetryAfter(), See: f.See}
}

// problem converts err to a Problem with an HTTP status, and logs any cause that is hidden from the
// client.
func (h *handler) problem(ctx context.Context, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	f := fault.From(err)
	if f.Cause != nil && ctx.Err() == nil {
		h.Log.Error("an API request failed", "error", f.Cause)
	}
	return problemOf(f.Code.Status(), f)
}

// restateProblem converts huma's own errors, such as an invalid parameter, to a Problem.
func restateProblem(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	if model.Status >= http.StatusInternalServerError {
		return problemOf(model.Status, fault.From(model)), nil
	}
	if len(model.Errors) == 0 || model.Errors[0] == nil {
		return newProblem(model.Status, "", model.Detail), nil
	}
	_, field, _ := strings.Cut(model.Errors[0].Location, ".")
	return newProblem(model.Status, field, model.Errors[0].Message), nil
}
