package api

import (
	"context"
	"net/http"
	"strings"

	"pith/internal/account"
	"pith/internal/transfer/archive"
)

// Identify returns the caller. A stream calls it repeatedly, since rights can be revoked.
type Identify func(context.Context) (account.Actor, error)

type (
	identifyKey struct{}
	actorKey    struct{}
)

// As returns a context for an in-process request, which acts as who and needs no token.
func As(ctx context.Context, who Identify) context.Context {
	return context.WithValue(ctx, identifyKey{}, who)
}

// authenticate returns r with the caller in its context.
func (h *handler) authenticate(r *http.Request) (*http.Request, error) {
	ctx := r.Context()
	who, inside := ctx.Value(identifyKey{}).(Identify)
	if !inside {
		who = h.byToken(r)
		ctx = As(ctx, who)
	}
	actor, err := who(ctx)
	return r.WithContext(context.WithValue(ctx, actorKey{}, actor)), err
}

// isAnonymous reports whether r asks, with no token, for a link to be made.
func isAnonymous(r *http.Request) bool {
	return r.Header.Get("Authorization") == "" && r.Method == http.MethodPost && r.URL.Path == Prefix+"/links"
}

func (h *handler) byToken(r *http.Request) Identify {
	anonymous, from := isAnonymous(r), h.From(r)
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return func(ctx context.Context) (actor account.Actor, err error) {
		if anonymous {
			actor, err = h.Accounts.AnonymousActor()
		} else {
			actor, err = h.Accounts.Authenticate(ctx, strings.TrimSpace(token))
		}
		actor.From = from
		return actor, err
	}
}

// identifyOf returns the caller's Identify, for a download that checks their rights as it goes.
func identifyOf(ctx context.Context) archive.Who {
	return archive.Who(ctx.Value(identifyKey{}).(Identify))
}

func actorOf(ctx context.Context) account.Actor { return ctx.Value(actorKey{}).(account.Actor) }

// reauthenticate identifies the caller again, and returns ctx with their current rights.
func reauthenticate(ctx context.Context) (context.Context, error) {
	actor, err := identifyOf(ctx)(ctx)
	return context.WithValue(ctx, actorKey{}, actor), err
}
