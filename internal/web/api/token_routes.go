package api

import (
	"context"
	"net/http"
	"time"

	"pith/internal/account"
	"pith/internal/base/calendar"
	"pith/internal/web/wire"
)

// Token is an API token.
type Token struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	User       string     `json:"user"`
	Scopes     []string   `json:"scopes" nullable:"false"`
	Domain     *string    `json:"domain"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  *time.Time `json:"expires_at"`
	LastUsedAt *time.Time `json:"last_used_at" doc:"Up to a minute behind."`
	Signing    bool       `json:"signing" doc:"Whether it can make YOURLS's time-limited signatures."`
	Token      string     `json:"token,omitempty" doc:"The secret, given once, on creation."`
}

// Tokens lists tokens, oldest first.
type Tokens struct {
	Tokens []Token `json:"tokens" nullable:"false"`
}

// NewToken is a request to create a token.
type NewToken struct {
	Name      string   `json:"name" doc:"What it is for, in up to 64 characters."`
	Scopes    []string `json:"scopes" nullable:"false" doc:"read, create, write (which includes both) or admin (everything)."`
	User      string   `json:"user,omitempty" doc:"Whom it acts as, by default the caller."`
	Domain    string   `json:"domain,omitempty" doc:"The only domain that it works on."`
	ExpiresAt string   `json:"expires_at,omitempty" format:"date-time"`
	Secret    string   `json:"secret,omitempty" doc:"Another service's key, to adopt. It then works in the Shlink, YOURLS and Kutt APIs only."`
	Signing   bool     `json:"signing,omitempty" doc:"Store the secret readably, so that it can make YOURLS's time-limited signatures."`
}

type addTokenInput struct {
	Payload[NewToken]
}

type tokenPath struct {
	ID string `path:"id"`
}

func (h *handler) tokenRoutes() {
	register(h, route{method: http.MethodGet, path: "/tokens", id: "list-tokens", summary: "List tokens"},
		func(ctx context.Context, _ *struct{}) (*reply[Tokens], error) {
			tokens, err := h.Accounts.Tokens(ctx, actorOf(ctx))
			return &reply[Tokens]{Tokens{wire.List(tokens, h.showToken)}}, err
		})
	register(h, route{
		method: http.MethodPost, path: "/tokens", id: "add-token", summary: "Make a token", status: http.StatusCreated,
		example: `{"name": "Newsletter", "scopes": ["create"]}`,
	}, h.addToken)
	register(h, route{method: http.MethodDelete, path: "/tokens/{id}", id: "revoke-token", summary: "Revoke a token", description: "It holds on every node within a second."},
		func(ctx context.Context, in *tokenPath) (*struct{}, error) {
			return nil, h.Accounts.RevokeToken(ctx, actorOf(ctx), in.ID)
		})
}

func (h *handler) addToken(ctx context.Context, in *addTokenInput) (*reply[Token], error) {
	body, err := in.decode()
	if err != nil {
		return nil, err
	}
	wanted := account.NewToken{Name: body.Name, Scopes: body.Scopes, User: body.User, Domain: body.Domain, Secret: body.Secret, Signing: body.Signing}
	if wanted.ExpiresAt, err = calendar.ParseTime("expires_at", body.ExpiresAt); err != nil {
		return nil, err
	}
	issued, err := h.Accounts.AddToken(ctx, actorOf(ctx), wanted)
	if err != nil {
		return nil, err
	}
	shown := h.showToken(issued.Credential)
	shown.Token = issued.Secret
	return &reply[Token]{shown}, nil
}

func (h *handler) showToken(c *account.Credential) Token {
	return Token{
		ID: c.ID, Name: c.Name, User: c.User, Scopes: c.Scopes.Names(), Domain: h.hostOrNull(c.Domain),
		CreatedAt: c.CreatedAt, ExpiresAt: wire.OrNull(c.ExpiresAt), LastUsedAt: wire.OrNull(c.UsedAt), Signing: c.SigningKey != "",
	}
}

func (h *handler) hostOrNull(domain *string) *string {
	if domain == nil {
		return nil
	}
	return new(h.Links.HostOf(*domain))
}
