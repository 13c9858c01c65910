package openid

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// googleIssuer is the one provider whose verified addresses include those of personal accounts.
const googleIssuer = "https://accounts.google.com"

// flag is a Boolean claim, which some providers write as a string or a number.
type flag bool

func (f *flag) UnmarshalJSON(raw []byte) error {
	text := strings.Trim(string(raw), `"`)
	*f = flag(strings.EqualFold(text, "true") || text == "1")
	return nil
}

type claims struct {
	Email    string `json:"email"`
	Verified *flag  `json:"email_verified"`
	// DomainVerified is what Entra ID sends in the place of email_verified.
	DomainVerified *flag `json:"xms_edov"`
	// HostedDomain names a Google account's organisation. A personal account has none.
	HostedDomain string `json:"hd"`
}

// verdict returns nil if the claims do not say whether the address is verified.
func (c claims) verdict() *flag { return cmp.Or(c.Verified, c.DomainVerified) }

func (p *Provider) identify(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, nonce string) (id account.Identity, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: p.o.ClientID}).Verify(ctx, raw)
	if err != nil {
		return id, err
	}
	if token.Nonce != nonce || token.Subject == "" {
		return id, errors.New("the ID token is for another sign-in")
	}
	var c claims
	var payload json.RawMessage
	if err := errors.Join(token.Claims(&c), token.Claims(&payload)); err != nil {
		return id, err
	}
	info := sync.OnceValues(func() (json.RawMessage, error) { return userInfo(ctx, provider, tokens, token.Subject) })
	id = account.Identity{Issuer: token.Issuer, Subject: token.Subject}
	if id.Groups, err = p.groups(payload, info); err != nil {
		return id, err
	}
	if p.o.Issuer == googleIssuer {
		id.Google = &account.GoogleAccount{HostedDomain: c.HostedDomain, Trusted: p.o.TrustEmail}
	}
	// Okta's ID token has the address, and only its UserInfo says whether that is verified.
	if c.Email == "" || c.verdict() == nil && !p.o.TrustEmail {
		var more claims
		answer, err := info()
		if err == nil {
			err = json.Unmarshal(answer, &more)
		}
		if err != nil { // a user who has signed in before needs no address
			id.EmailErr = p.failure(fault.Forbidden, fault.Phrasef("did not say what your verified e-mail address is; try again, or ask an admin to read Pith's log"), err)
			return id, nil
		}
		if more.Email != "" { // replace all the claims: the token's email_verified is about the token's address
			c = more
		}
	}
	id.Email, id.EmailErr = c.Email, p.checkEmail(c)
	return id, nil
}

func userInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) (c json.RawMessage, err error) {
	if provider.UserInfoEndpoint() == "" {
		return json.RawMessage("{}"), nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return c, fmt.Errorf("reading UserInfo: %w", err)
	}
	if info.Subject != subject {
		return c, errors.New("UserInfo is about another person than the ID token")
	}
	err = info.Claims(&c)
	return c, err
}

// checkEmail returns why the e-mail address cannot be trusted and how to fix that, or nil if it can be
// trusted.
func (p *Provider) checkEmail(c claims) error {
	orTrust := fault.Phrasef("If people cannot choose their addresses there, an admin can instead start Pith with --oidc-trust-email")
	var why *fault.Phrase
	switch verdict := c.verdict(); {
	case c.Email == "":
		why = fault.Phrasef("It sent no address at all. Give your account there one, and have an admin let Pith's client have the scope and the claim email")
	case p.o.TrustEmail || verdict != nil && bool(*verdict):
		return nil
	case c.Verified != nil:
		why = fault.Phrasef("It sent email_verified as false. Verify your address there. Authentik sends false for everyone, until an admin gives it "+
			"an email scope mapping that returns true. %s", orTrust)
	case c.DomainVerified != nil:
		why = fault.Phrasef("It sent xms_edov as false. Have an admin verify your address's domain in Entra ID. %s", orTrust)
	default:
		why = fault.Phrasef("It sent no email_verified. For Entra ID, have an admin add the optional claims email and xms_edov to the ID token. %s", orTrust)
	}
	return p.failure(fault.Forbidden, fault.Phrasef("gave no verified e-mail address, so Pith cannot tell who you are. %s", why), nil)
}
