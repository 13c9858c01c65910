package click

import (
	"context"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/link/services"
)

// Scope selects clicks: those of Link if it is set, or else of the links that match Tag, Domain and
// Reach. Links are matched by their current values, not those at the time of the click.
type Scope struct {
	Link   *link.Link
	Tag    string
	Domain *string
	Reach  *account.Reach // nil selects every owner's links
}

// WholeDomains reports whether the scope is one domain or all, and so has visits to unknown keys.
func (s Scope) WholeDomains() bool { return s.Link == nil && s.Tag == "" && s.Reach == nil }

// LinkScope selects the clicks of a link that the actor may read.
func LinkScope(ctx context.Context, links *services.Links, actor account.Actor, ref link.Ref) (Scope, error) {
	l, err := links.Get(ctx, actor, ref)
	return Scope{Link: l}, err
}

// GroupScope selects the clicks that the actor may read, of a tag and a domain. Either may be empty.
func GroupScope(ctx context.Context, links *services.Links, actor account.Actor, tag, domain string) (Scope, error) {
	scope := Scope{Reach: actor.Reach(), Domain: actor.Domain}
	err := actor.Need(account.Read)
	if tag != "" && err == nil {
		scope.Tag, err = link.CleanTag(tag)
	}
	if domain != "" && err == nil {
		scope.Domain = new(string)
		*scope.Domain, err = links.DomainFor(ctx, actor, domain)
	}
	return scope, err
}
