package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"pith/internal/account"
	"pith/internal/account/openid"
	"pith/internal/analytics/click"
	"pith/internal/base/limit"
	"pith/internal/link/create"
	"pith/internal/web/dashboard"
)

// AccountOptions say who gets in, and how much they may ask for.
type AccountOptions struct {
	AllowAnonymous  bool       `env:"PITH_ALLOW_ANONYMOUS" group:"Abuse" help:"Let anyone shorten, at /-/shorten and in the API."`
	AnonymousLimit  limit.Rate `env:"PITH_ANONYMOUS_LIMIT" group:"Abuse" default:"20/h" help:"New links from one address with no account."`
	UserLimit       limit.Rate `env:"PITH_USER_LIMIT" group:"Abuse" default:"5000/h" help:"New links by one member."`
	AddressLimit    limit.Rate `env:"PITH_ADDRESS_LIMIT" group:"Abuse" default:"10000/h" help:"New links by all the members at one address."`
	AdminLimit      limit.Rate `env:"PITH_ADMIN_LIMIT" group:"Abuse" default:"off" help:"New links by one admin."`
	SignInLimit     limit.Rate `env:"PITH_SIGN_IN_LIMIT" group:"Abuse" default:"10/15m" help:"Failed sign-ins to one name from one address; a whole name or address gets five times as many."`
	ReportLimit     limit.Rate `env:"PITH_REPORT_LIMIT" group:"Abuse" default:"10/h" help:"Reports of links from one address."`
	UnknownKeyLimit limit.Rate `env:"PITH_UNKNOWN_KEY_LIMIT" group:"Abuse" default:"off" help:"Visits to unknown keys from one address, past which all its visits get 429."`

	AuditRetention time.Duration `env:"PITH_AUDIT_RETENTION" group:"Sign-in" default:"17520h" help:"Delete entries of the audit log this old, such as 90d; 0 keeps them for good."`

	OIDCIssuer       string   `name:"oidc-issuer" env:"PITH_OIDC_ISSUER" group:"Sign-in" placeholder:"URL" help:"An OpenID Connect provider to sign in with."`
	OIDCClientID     string   `name:"oidc-client-id" env:"PITH_OIDC_CLIENT_ID" group:"Sign-in" placeholder:"ID" help:"Pith's client ID there."`
	OIDCClientSecret string   `name:"oidc-client-secret" env:"PITH_OIDC_CLIENT_SECRET" group:"Sign-in" secret:"" placeholder:"SECRET" help:"Its secret, unless it is a public client."`
	OIDCName         string   `name:"oidc-name" env:"PITH_OIDC_NAME" group:"Sign-in" placeholder:"TEXT" help:"What the sign-in page calls the provider (default: its host)."`
	OIDCRole         string   `name:"oidc-role" env:"PITH_OIDC_ROLE" group:"Sign-in" placeholder:"ROLE" help:"member or viewer: give an account to anyone whom the provider lets in (default: only to users that an admin has added)."`
	OIDCDomain       []string `name:"oidc-domain" env:"PITH_OIDC_DOMAIN" group:"Sign-in" placeholder:"DOMAIN" help:"Keep new accounts to e-mail addresses at these domains."`
	OIDCTrustEmail   bool     `name:"oidc-trust-email" env:"PITH_OIDC_TRUST_EMAIL" group:"Sign-in" help:"Believe addresses that the provider does not mark as verified. Only for one where people cannot choose theirs."`

	OIDCAdminGroup  []string           `name:"oidc-admin-group" env:"PITH_OIDC_ADMIN_GROUP" group:"Sign-in" sep:";" placeholder:"GROUP" help:"Groups at the provider whose members are admins, checked at each sign-in. Here and in the next three, a semicolon separates values."`
	OIDCMemberGroup []string           `name:"oidc-member-group" env:"PITH_OIDC_MEMBER_GROUP" group:"Sign-in" sep:";" placeholder:"GROUP" help:"Groups that give the role member."`
	OIDCViewerGroup []string           `name:"oidc-viewer-group" env:"PITH_OIDC_VIEWER_GROUP" group:"Sign-in" sep:";" placeholder:"GROUP" help:"Groups that give the role viewer."`
	OIDCTeam        []account.TeamRule `name:"oidc-team" env:"PITH_OIDC_TEAM" group:"Sign-in" sep:";" placeholder:"GROUP=TEAM" help:"Put a group's members in a team, and take others out of it, at each sign-in."`
	OIDCGroupsClaim []string           `name:"oidc-groups-claim" env:"PITH_OIDC_GROUPS_CLAIM" group:"Sign-in" placeholder:"CLAIM" help:"The claims that name a person's groups, such as roles or realm_access.roles (default: groups)."`
	OIDCScope       []string           `name:"oidc-scope" env:"PITH_OIDC_SCOPE" group:"Sign-in" placeholder:"SCOPE" help:"Scopes to ask for besides openid and email (default: with groups, profile, and groups if the provider has it)."`
}

func (o AccountOptions) groups() account.GroupRules {
	return account.GroupRules{Admins: o.OIDCAdminGroup, Members: o.OIDCMemberGroup, Viewers: o.OIDCViewerGroup, Teams: o.OIDCTeam}
}

func (o AccountOptions) groupClaims() []string {
	if len(o.OIDCGroupsClaim) == 0 && o.groups().Any() {
		return []string{"groups"}
	}
	return o.OIDCGroupsClaim
}

func (o AccountOptions) check() error {
	switch role := account.Role(o.OIDCRole); {
	case o.AuditRetention != 0 && o.AuditRetention < 24*time.Hour:
		return errors.New("--audit-retention must be at least 1d, or 0 to keep every entry")
	case (o.OIDCIssuer == "") != (o.OIDCClientID == ""):
		return errors.New("--oidc-issuer and --oidc-client-id go together")
	case o.OIDCIssuer == "" && (o.OIDCClientSecret+o.OIDCName+o.OIDCRole != "" || o.OIDCTrustEmail || o.groups().Any() || len(o.OIDCScope) > 0):
		return errors.New("the --oidc-… options need --oidc-issuer")
	case role != "" && role != account.MemberRole && role != account.ViewerRole:
		return errors.New("--oidc-role must be member or viewer")
	case role == "" && !o.groups().SetRoles() && len(o.OIDCDomain) > 0:
		return errors.New("--oidc-domain needs --oidc-role, or a group that gives a role")
	case len(o.OIDCGroupsClaim) > 0 && !o.groups().Any():
		return errors.New("--oidc-groups-claim needs --oidc-team, or a group that gives a role")
	}
	return openid.CheckIssuer(o.OIDCIssuer)
}

func (s *Server) startAccounts(ctx context.Context) error {
	var shared limit.Shared
	if s.redis != nil {
		shared = s.redis
	}
	s.limiter = limit.New(shared, s.Now)
	o := s.serve
	return s.startServices(ctx, s.resolver,
		create.Limits{Limiter: s.limiter, User: o.UserLimit, Admin: o.AdminLimit, Address: o.AddressLimit, Anonymous: o.AnonymousLimit},
		account.Options{
			Feed: s.resolver, AdminToken: o.AdminToken, AllowAnonymous: o.AllowAnonymous, Limiter: s.limiter, SignInLimit: o.SignInLimit,
			Newcomers: account.Newcomers{Role: account.Role(o.OIDCRole), Domains: o.OIDCDomain}, Groups: o.groups(),
		})
}

// provider returns nil if there is none.
func (s *Server) provider() *openid.Provider {
	o := s.serve
	if o.OIDCIssuer == "" {
		return nil
	}
	return openid.New(openid.Options{
		Issuer: o.OIDCIssuer, ClientID: o.OIDCClientID, ClientSecret: o.OIDCClientSecret, Name: o.OIDCName, TrustEmail: o.OIDCTrustEmail,
		ReturnURL: s.HomeURL() + dashboard.ReturnPath, GroupClaims: o.groupClaims(), Scopes: o.OIDCScope,
	})
}

// prepareFirstStart makes the admin token and the set-up URL that a first start shows.
func (s *Server) prepareFirstStart(ctx context.Context) error {
	secret, err := s.accounts.SetUp(ctx)
	if err != nil {
		return err
	}
	if secret != "" {
		s.SetUpURL = s.HomeURL() + account.JoinPath + secret
	}
	s.FirstToken, err = s.accounts.FirstToken(ctx)
	return err
}

// from is a keyed hash of the network that a request came from.
func (s *Server) from(r *http.Request) uint64 {
	return click.Recorder{Visitors: s.visitors}.Who(s.proxies.OriginOf(r).Address, s.Now())
}
