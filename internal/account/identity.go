package account

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

// Identity is a person whom the OpenID provider has authenticated.
type Identity struct {
	Issuer, Subject string
	Email           string
	// EmailErr is the error that says why Email cannot be trusted, or nil if it can.
	EmailErr error
	// Groups are the names in the claims that GroupRules go by.
	Groups []string
	// Google is nil at any other provider.
	Google *GoogleAccount
}

// GoogleAccount holds the Google-specific part of an Identity. Anyone who could once read an
// address's mail can keep a personal Google account under that address, and Google still reports it
// as verified.
type GoogleAccount struct {
	// HostedDomain is the claim hd: the organisation that manages the account, or "" for a personal one.
	HostedDomain string
	// Trusted means that the operator trusts every address (--oidc-trust-email).
	Trusted bool
}

// personal reports whether the identity is a personal Google account under an address that Google does not host.
func (id Identity) personal() bool {
	domain := domainOf(id.Email)
	return id.Google != nil && id.Google.HostedDomain == "" && domain != "gmail.com" && domain != "googlemail.com"
}

func domainOf(email string) string { return fold(email[strings.LastIndexByte(email, '@')+1:]) }

// Newcomers says who gets an account by signing in at the provider, without having been invited.
type Newcomers struct {
	// Role is the role of new accounts. If it is empty, no account is created.
	Role Role
	// Domains, unless empty, restricts new accounts to e-mail addresses at these domains.
	Domains []string
}

func (n Newcomers) lists(domain string) bool {
	return slices.ContainsFunc(n.Domains, func(d string) bool { return fold(d) == fold(domain) })
}

// refusal returns why no account may be created for the identity, or nil if one may.
func (n Newcomers) refusal(id Identity, email string) error {
	switch {
	case n.Role == "" || len(n.Domains) > 0 && !n.lists(domainOf(email)):
		return fault.New(fault.Forbidden, "", "there is no account for %s; ask an admin to add one", email)
	case len(n.Domains) > 0 && id.Google != nil && id.Google.HostedDomain != "" && !n.lists(id.Google.HostedDomain):
		return fault.New(fault.Forbidden, "", "your Google account belongs to %.253s (its claim hd); ask an admin to add an account for %s, or that domain to --oidc-domain",
			id.Google.HostedDomain, email)
	}
	return nil
}

// issuerDigits is how many leading hex digits of a stored subject identify the provider.
const issuerDigits = 16

// subject returns the stored form of the identity: a hash of the issuer, then one of issuer and
// subject.
func (id Identity) subject() string {
	issuer, person := hashOf(id.Issuer), hashOf(strconv.Quote(id.Issuer)+id.Subject)
	return hex.EncodeToString(issuer[:])[:issuerDigits] + hex.EncodeToString(person[:])[issuerDigits:]
}

// SignInAs starts a session for an Identity. The first sign-in at a provider finds the user by
// e-mail address. Later ones use only the subject, so a reassigned address does not give its new
// holder the account.
func (s *Service) SignInAs(ctx context.Context, id Identity) (session Issued, err error) {
	var u *User
	defer func() { err = s.noteRefusal(ctx, u, audit.ViaOpenID, err) }()
	if domain := domainOf(id.Email); id.personal() && s.o.Newcomers.lists(domain) {
		return session, fault.New(fault.Forbidden, "", "this is a personal Google account (it has no claim hd); choose the account that %s manages in Google Workspace", domain)
	}
	subject := id.subject()
	var refused error
	err = s.change(ctx, func(ctx context.Context, tx Tx) (err error) {
		u, err = tx.UserBySubject(ctx, subject)
		if err == nil && u == nil {
			u, err = s.findOrCreateUser(ctx, tx, id, subject)
		}
		if err == nil {
			refused, err = s.followGroups(ctx, tx, u, id)
		}
		if err == nil && refused == nil {
			session, err = s.startSession(ctx, tx, u, audit.ViaOpenID)
		}
		return err
	})
	return session, cmp.Or(err, refused)
}

func (s *Service) findOrCreateUser(ctx context.Context, tx Tx, id Identity, subject string) (*User, error) {
	if id.EmailErr != nil {
		return nil, id.EmailErr
	}
	email, _ := cleanEmail(id.Email)
	if email == "" {
		return nil, fault.New(fault.Forbidden, "", "your provider gave %.100q as your e-mail address, which is not one; correct it there", id.Email)
	}
	u, err := tx.UserByEmail(ctx, email)
	switch {
	case err != nil:
		return nil, err
	case u != nil && id.personal() && !id.Google.Trusted:
		return nil, fault.New(fault.Forbidden, "", "this is a personal Google account (it has no claim hd), which does not prove that %s is still yours; "+
			"choose a Google Workspace or Gmail account, or ask an admin for a link to set a password, or to start Pith with --oidc-trust-email", email)
	case u != nil && strings.HasPrefix(u.Subject, subject[:issuerDigits]):
		return nil, fault.New(fault.Forbidden, "", "the account for %s belongs to another identity at your provider; ask an admin to clear its address, and then to enter it again", email)
	case u != nil:
		u.Subject = subject
		if err := revokeAll(ctx, tx, u.Name, InvitationKind); err != nil {
			return nil, err
		}
		if err := tx.SaveUser(ctx, u); err != nil {
			return nil, err
		}
		return u, tx.Record(ctx, u.did(audit.UserLinked, audit.ViaOpenID))
	}
	newcomers := Newcomers{cmp.Or(s.o.Groups.role(id), s.o.Newcomers.Role), s.o.Newcomers.Domains}
	if newcomers.Role == "" && s.o.Groups.SetRoles() {
		return nil, errNoGroup(id)
	}
	if err := newcomers.refusal(id, email); err != nil {
		return nil, err
	}
	if namesake, err := Owner(ctx, tx, email); namesake != nil || err != nil {
		return nil, cmp.Or[error](err, fault.New(fault.Forbidden, "", "a user here is named %s; if that is you, ask an admin to make it the user's e-mail address too", email))
	}
	u = &User{Email: email, Role: newcomers.Role, Subject: subject}
	if u.Name, err = freeName(ctx, tx, email[:strings.LastIndexByte(email, '@')]); err != nil {
		return nil, err
	}
	return u, s.insertSelf(ctx, tx, u, audit.ViaOpenID)
}

// freeName returns an unused user name based on wish, with a number appended if needed.
func freeName(ctx context.Context, r Reader, wish string) (string, error) {
	stem, err := cleanName(wish[:min(len(wish), maxName-6)])
	if err != nil {
		stem = "user"
	}
	for n, name := 2, stem; ; n, name = n+1, stem+strconv.Itoa(n) {
		if err := checkFreeName(ctx, r, &User{}, name); name != Operator && !fault.Is(err, fault.Conflict) {
			return name, err
		}
	}
}
