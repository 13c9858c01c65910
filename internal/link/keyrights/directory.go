package keyrights

import (
	"context"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// Replace is MayReplace, with a Conflict that leads a member of a directory to the link in the way.
func (c *Check) Replace(ctx context.Context, l *link.Link, field string, holder *link.Target) error {
	return c.pointToDirectory(ctx, holder, MayReplace(c.actor, l, field, holder))
}

// pointToDirectory adds to a refusal where the actor can read the link that caused it, if that is in one of their directories.
func (c *Check) pointToDirectory(ctx context.Context, holder *link.Target, refusal error) error {
	if refusal == nil || holder.Deleted {
		return refusal
	}
	domains, err := c.checker.Index.Domains(ctx)
	if err != nil || !domains[holder.Domain].HasMember(c.actor) {
		return refusal
	}
	f := fault.From(refusal)
	f = f.Saying(fault.Phrasef("%s; %s's link is in the directory", f.Reason(), holder.Owner))
	f.See = link.LookUpURL(c.checker.Home, c.checker.Domains.HostOf(holder.Domain), holder.Key)
	return f
}
