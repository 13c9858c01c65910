// Package sharing lets people with no account read the report on some links. A share is a credential of
// its maker's, so package account keeps its secret and says what it may read.
package sharing

import (
	"context"
	"encoding/json"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/reports"
	"pith/internal/base/fault"
	"pith/internal/base/strictjson"
	"pith/internal/link"
	"pith/internal/link/services"
)

// Share is a report that its secret lets anyone read.
type Share struct {
	*account.Credential
	// Link is the one link that is shared. If it is 0, the links are those that match Filter at each reading.
	Link   link.ID
	Filter link.Filter
	// Secret is set only in a share that has just been made.
	Secret string
}

// selection is the stored form of a share's links. Exports have it, so never rename a member.
type selection struct {
	Link link.ID `json:"link,omitempty"`
	link.Filter
}

// Of returns the share that a credential stands for.
func Of(c *account.Credential) (Share, error) {
	var s selection
	// A condition that is not understood must not be dropped, since that would share more links.
	_, err := strictjson.Decode(c.Terms.Links, &s)
	return Share{Credential: c, Link: s.Link, Filter: s.Filter}, err
}

// Service makes, lists and ends shares.
type Service struct {
	Accounts *account.Service
	Links    *services.Links
}

// Request asks for a share of one link, of the links that match a filter, or of all.
type Request struct {
	Name      string
	Link      *link.Ref
	Filter    link.Filter
	All       bool
	ExpiresAt time.Time
}

// Add makes a share.
func (s Service) Add(ctx context.Context, actor account.Actor, r Request) (Share, error) {
	if err := actor.Need(account.Write); err != nil {
		return Share{}, err
	}
	chosen, err := s.choose(ctx, actor, r)
	if err != nil {
		return Share{}, err
	}
	links, err := json.Marshal(chosen)
	if err != nil {
		return Share{}, err
	}
	issued, err := s.Accounts.AddShare(ctx, actor, account.NewShare{Name: r.Name, Links: links, ExpiresAt: r.ExpiresAt})
	if err != nil {
		return Share{}, err
	}
	made, err := Of(issued.Credential)
	made.Secret = issued.Secret
	return made, err
}

func (s Service) choose(ctx context.Context, actor account.Actor, r Request) (selection, error) {
	switch {
	case r.Link != nil && (r.All || !r.Filter.Empty()):
		return selection{}, fault.Bad("link_id", "cannot go with a filter, or with all")
	case r.Link != nil:
		l, err := s.Links.Get(ctx, actor, *r.Link)
		if err != nil {
			return selection{}, err
		}
		return selection{Link: l.ID}, nil
	case r.Filter.Empty() && !r.All:
		return selection{}, fault.Bad("filter", "is empty; to share the report on every link, set all")
	}
	f, err := s.Links.FilterFor(ctx, actor, r.Filter)
	f.CreatedAfter, f.CreatedBefore = f.CreatedAfter.UTC(), f.CreatedBefore.UTC()
	return selection{Filter: f}, fault.Within("filter", err)
}

// List returns the actor's shares or, for an admin, everyone's, oldest first.
func (s Service) List(ctx context.Context, actor account.Actor) (shares []Share, _ error) {
	credentials, err := s.Accounts.Shares(ctx, actor)
	if err != nil {
		return nil, err
	}
	for _, c := range credentials {
		share, err := Of(c)
		if err != nil {
			return nil, err
		}
		shares = append(shares, share)
	}
	return shares, nil
}

// Open returns the share that has a secret, and the visits that it may show now. Whatever the reason that
// it may show none, the error is the same NotFound fault.
func (s Service) Open(ctx context.Context, secret string) (share Share, scope reports.Scope, err error) {
	c, reader, err := s.Accounts.OpenShare(ctx, secret)
	if err == nil {
		share, err = Of(c)
	}
	switch {
	case err != nil:
	case share.Link != 0:
		scope, err = reports.LinkScope(ctx, s.Links, reader, share.Link.Ref())
	default:
		scope, err = reports.FilterScope(ctx, s.Links, reader, share.Filter)
	}
	if isRefusal(err) {
		return Share{}, reports.Scope{}, fault.New(fault.NotFound, "", "this report is not shared, or is no longer")
	}
	return share, scope, err
}

// isRefusal reports whether err means that a share can show nothing.
func isRefusal(err error) bool {
	return fault.Is(err, fault.Unauthorized) || fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) || fault.Is(err, fault.Invalid)
}
