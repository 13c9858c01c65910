package account

import (
	"context"
	"encoding/base32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/otp/totp"

	"pith/internal/account/audit"
	"pith/internal/base/fault"
)

// The kinds of a draft's credential.
const (
	NewAppKind    Kind = "new app"   // a secret for an app, with recovery codes
	NewCodesKind  Kind = "new codes" // recovery codes alone
	ConfirmedKind Kind = "confirmed" // either, once it has taken effect
)

const draftLife = time.Hour

var errNoDraft error = fault.New(fault.Conflict, "", "this set-up has expired or was replaced, and nothing has changed; start again")

func draftKinds() []Kind { return []Kind{NewAppKind, NewCodesKind, ConfirmedKind} }

// Draft is a change to a second factor, which takes effect only once its user has seen and confirmed it.
// Its contents are derived from a secret that the browser keeps, so they can be shown again after a reload,
// although the server stores only hashes of the recovery codes.
type Draft struct {
	Kind Kind
	// Secret and URL are the app's secret, as text and as an otpauth: URL. Only a NewAppKind has them.
	Secret, URL string
	// Codes are the recovery codes, less any that have been used.
	Codes []string
}

func derive(secret, purpose string) []byte {
	hash := hashOf(purpose + ":" + secret)
	return hash[:]
}

func appKey(secret string) []byte { return derive(secret, "app")[:20] }

func recoveryCodesOf(secret string) (codes []string) {
	for i := range recoveryCodes {
		code := strings.ToLower(base32.StdEncoding.EncodeToString(derive(secret, "recovery "+strconv.Itoa(i))))
		codes = append(codes, code[:4]+"-"+code[4:8]+"-"+code[8:12]+"-"+code[12:recoveryLength])
	}
	return codes
}

// BeginDraft returns the secret of a new draft of NewAppKind or NewCodesKind, which replaces the user's earlier one.
func (s *Service) BeginDraft(ctx context.Context, actor Actor, kind Kind, password, code string) (draft Issued, err error) {
	err = s.changeOwnFactor(ctx, actor, password, code, func(ctx context.Context, tx Tx, u *User) error {
		if kind != NewAppKind && u.SecondFactor == nil {
			return errNoFactor
		}
		if err := dropDrafts(ctx, tx, u.Name); err != nil {
			return err
		}
		draft = s.issueBound(kind, u, actor.Session, draftLife)
		return tx.AddCredential(ctx, draft.Credential)
	})
	return draft, err
}

// Draft returns the contents of a session's draft, or nil if there is none. An app lists the account under host.
func (s *Service) Draft(ctx context.Context, actor Actor, secret, host string) (*Draft, error) {
	c, u, err := s.bound(ctx, s.read, secret, actor.Session, draftKinds()...)
	if c == nil {
		return nil, err
	}
	d := &Draft{Kind: c.Kind, Codes: recoveryCodesOf(secret)}
	if c.Kind == ConfirmedKind {
		d.Codes = slices.DeleteFunc(d.Codes, func(code string) bool {
			return u.SecondFactor == nil || !slices.Contains(u.SecondFactor.Recovery, recoveryHash(code))
		})
	}
	if c.Kind != NewAppKind {
		return d, nil
	}
	// In the URL, a colon ends the issuer.
	key, err := totp.Generate(totp.GenerateOpts{Issuer: strings.ReplaceAll(host, ":", "_"), AccountName: u.Name, Secret: appKey(secret), Period: codeStep})
	if err != nil {
		return nil, err
	}
	d.Secret, d.URL = key.Secret(), key.URL()
	return d, nil
}

// ConfirmDraft puts a draft into effect. shown is its first recovery code as the user saw it, so that a stale
// page cannot confirm other codes than its own. A new app must give a code, and ends the user's other
// sessions. Confirming again changes nothing.
func (s *Service) ConfirmDraft(ctx context.Context, actor Actor, secret, shown, code string) error {
	return s.change(ctx, func(ctx context.Context, tx Tx) error {
		c, u, err := s.bound(ctx, tx, secret, actor.Session, draftKinds()...)
		codes, action := recoveryCodesOf(secret), audit.RecoveryCodes
		switch {
		case err != nil:
			return err
		case c == nil || shown != codes[0]:
			return errNoDraft
		case c.Kind == ConfirmedKind:
			return nil
		case c.Kind == NewAppKind:
			f := &SecondFactor{Secret: base32.StdEncoding.EncodeToString(appKey(secret))}
			if f.LastStep = stepOf(cleanCode(code), f.Secret, s.now()); f.LastStep == 0 {
				return errWrongCode
			}
			u.SecondFactor, action = f, audit.FactorOn
			if err := signOut(ctx, tx, u.Name, actor.Session); err != nil {
				return err
			}
		case u.SecondFactor == nil:
			return errNoFactor
		}
		u.SecondFactor.Recovery = nil
		for _, code := range codes {
			u.SecondFactor.Recovery = append(u.SecondFactor.Recovery, recoveryHash(code))
		}
		if err := saveFactor(ctx, tx, u, actor.Did(action)); err != nil {
			return err
		}
		c.Kind = ConfirmedKind
		return tx.AddCredential(ctx, c)
	})
}

// DropDraft ends the user's draft, so that it can be neither confirmed nor shown again.
func (s *Service) DropDraft(ctx context.Context, actor Actor) error {
	if actor.Session == "" {
		return errNoSession
	}
	return s.change(ctx, func(ctx context.Context, tx Tx) error { return dropDrafts(ctx, tx, actor.Owner) })
}

func dropDrafts(ctx context.Context, tx Tx, user string) error {
	return revokeAll(ctx, tx, user, draftKinds()...)
}
