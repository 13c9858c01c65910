package api

import (
	"context"
	"net/http"
	"strings"

	"pith/internal/account"
)

// Identify says who is calling. A stream asks again and again, since rights can be withdrawn.
type Identify func(context.Context) (account.Actor, error)

type (
	identifyKey struct{}
	actorKey    struct{}
)

// As returns a context for a request from within the process, which then needs no token.
func As(ctx context.Context, who Identify) context.Context {
	return context.WithValue(ctx, identifyKey{}, who)
}

// admit returns r with its caller in its context.
func (h *handler) admit(r *http.Request) (*http.Request, error) {
	ctx := r.Context()
	who, inside := ctx.Value(identifyKey{}).(Identify)
	if !inside {
		who = h.byToken(r)
		ctx = As(ctx, who)
	}
	actor, err := who(ctx)
	return r.WithContext(context.WithValue(ctx, actorKey{}, actor)), err
}

func (h *handler) byToken(r *http.Request) Identify {
	header, from := r.Header.Get("Authorization"), h.From(r)
	stranger := header == "" && r.Method == http.MethodPost && r.URL.Path == Prefix+"/links"
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return func(ctx context.Context) (actor account.Actor, err error) {
		if stranger {
			actor, err = h.Accounts.Stranger()
		} else {
			actor, err = h.Accounts.Authenticate(ctx, strings.TrimSpace(token))
		}
		actor.From = from
		return actor, err
	}
}

func actorOf(ctx context.Context) account.Actor { return ctx.Value(actorKey{}).(account.Actor) }

// afresh returns ctx with the caller's rights as they are now.
func afresh(ctx context.Context) (context.Context, error) {
	actor, err := ctx.Value(identifyKey{}).(Identify)(ctx)
	return context.WithValue(ctx, actorKey{}, actor), err
}
