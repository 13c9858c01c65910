package cli

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"pith/internal/web/api"
)

type tokenCommand struct {
	List   tokenListCommand   `cmd:"" default:"1" help:"List the tokens."`
	Add    tokenAddCommand    `cmd:"" help:"Make a token, and print it this once."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token, and the shares that it made."`
}

type tokenListCommand struct{}

func (tokenListCommand) Run(in *invocation) error {
	header := []string{"ID", "NAME", "USER", "SCOPES", "DOMAIN", "EXPIRES", "LAST USED"}
	return listRows(in, "/tokens", func(all api.Tokens) []api.Token { return all.Tokens }, header, func(t api.Token) []string {
		if t.Signing {
			t.Scopes = append(t.Scopes, "signing")
		}
		return []string{t.ID, t.Name, t.User, strings.Join(t.Scopes, ","), *cmp.Or(t.Domain, new("any")), in.timeOrNever(t.ExpiresAt), in.timeOrNever(t.LastUsedAt)}
	})
}

type tokenAddCommand struct {
	Name   string   `arg:"" help:"What it is for."`
	Scope  []string `default:"write" help:"read, create, write (which includes both) or admin."`
	User   string   `placeholder:"USER" help:"Whom it acts as (default: you, or admin on --db)."`
	Domain string   `placeholder:"HOST" help:"The only domain that it works on."`
	expiryFlag
	Adopt   bool `help:"Read an old service's key from stdin, and use it as the secret. It works in the Shlink, YOURLS and Kutt APIs only."`
	Signing bool `help:"Store the secret readably, so that it can make YOURLS's time-limited signatures."`
}

// oldKey reads the key from stdin, since a flag's value would show in the process list.
func (in *invocation) oldKey() (string, error) {
	line, err := in.firstLine()
	if line = strings.TrimSpace(line); line == "" && err == nil {
		return "", errors.New("--adopt: give the old key on stdin, as in: pith token add NAME --adopt < key.txt")
	}
	return line, err
}

func (c *tokenAddCommand) Run(in *invocation) error {
	expires, err := c.expiry(in)
	if err != nil {
		return err
	}
	wanted := api.NewToken{Name: c.Name, Scopes: c.Scope, User: c.User, Domain: c.Domain, ExpiresAt: expires, Signing: c.Signing}
	if c.Adopt {
		if wanted.Secret, err = in.oldKey(); err != nil {
			return err
		}
	}
	return call(in, creating, http.MethodPost, "/tokens", wanted, func(t api.Token) string { return t.Token })
}

type tokenRevokeCommand struct {
	ID string `arg:"" name:"id" help:"From pith token list."`
}

func (c *tokenRevokeCommand) Run(in *invocation) error {
	return remove(in, "/tokens/"+url.PathEscape(c.ID), "Revoked "+c.ID)
}
