package api

import (
	"context"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// route describes an operation.
type route struct {
	method, path, id, summary, description string
	example                                string         // of the request's body
	status                                 int            // on success, if not huma's default
	otherwise                              map[int]string // other success statuses, with the same body
	json                                   reflect.Type   // the response type, if the handler writes JSON itself
	media                                  []string       // the response's other media types
	filtered                               bool           // takes a filter for each dimension; see visitFilterOf
	unbounded                              bool           // exempt from requestTimeout and the write deadline
}

func (r route) section() string {
	switch last := path.Base(r.path); {
	case last == "visits", last == "erase", last == "live", last == "conversions", strings.Contains(r.path, "/stats"), strings.HasPrefix(r.path, "/shares"):
		return "Clicks"
	case strings.HasPrefix(r.path, "/links"), strings.HasPrefix(r.path, "/tags"), r.path == importPath, r.path == exportPath, r.path == qrPath:
		return "Links"
	case strings.HasPrefix(r.path, "/checks"), strings.HasPrefix(r.path, "/changes"), r.path == "/abuse-reports":
		return "Links"
	case strings.HasPrefix(r.path, "/domains"):
		return "Domains"
	case strings.HasPrefix(r.path, "/webhooks"):
		return "Webhooks"
	case slices.Contains([]string{"me", "users", "teams", "tokens"}, strings.Split(r.path, "/")[1]):
		return "Accounts"
	}
	return "Instance"
}

// reply is a response with a body.
type reply[T any] struct {
	Body T
}

// register adds a route whose errors are sent as a Problem. Types embedded in I must be exported,
// or huma ignores their parameters.
func register[I, O any](h *handler, r route, serve func(context.Context, *I) (*O, error)) {
	op := huma.Operation{
		Method: r.method, Path: Prefix + r.path, OperationID: r.id, Summary: r.summary, Description: r.description,
		DefaultStatus: r.status, Responses: map[string]*huma.Response{}, Tags: []string{r.section()},
	}
	if r.unbounded {
		op.Middlewares = huma.Middlewares{liftWriteDeadline}
	}
	if r.filtered {
		takeVisitFilter(&op)
	}
	huma.Register(h.huma, op, func(ctx context.Context, in *I) (*O, error) {
		bounded := ctx
		if !r.unbounded {
			var cancel context.CancelFunc
			bounded, cancel = context.WithTimeout(ctx, requestTimeout)
			defer cancel()
		}
		out, err := serve(bounded, in)
		if err != nil {
			return nil, h.problem(ctx, err)
		}
		return out, nil
	})
	h.describe(r, reflect.TypeFor[I]())
}

func liftWriteDeadline(ctx huma.Context, next func(huma.Context)) {
	_, w := humago.Unwrap(ctx)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // an in-process call has no deadline
	next(ctx)
}
