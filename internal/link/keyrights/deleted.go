package keyrights

import (
	"context"
	"slices"

	"pith/internal/account"
	"pith/internal/link"
)

// DeletedKeys returns the keys, among those given, that belonged to other links, now deleted, and that the
// actor could give to the link with this ID (0 for a new one). The dashboard asks before it reuses such a
// key, since anything printed with it would lead somewhere new.
func (s *Checker) DeletedKeys(ctx context.Context, actor account.Actor, domain string, id link.ID, keys []string) (deleted []string, err error) {
	if err := actor.Need(account.Create); err != nil {
		return nil, err
	}
	if domain, err = s.Domains.DomainFor(ctx, actor, domain); err != nil {
		return nil, err
	}
	for _, raw := range keys[:min(len(keys), link.MaxAliases+1)] {
		key, invalid := link.CleanKey("key", raw)
		if invalid != nil || slices.Contains(deleted, key) {
			continue
		}
		holder, err := s.Store.Target(ctx, link.Address(domain, key))
		if err != nil {
			return nil, err
		}
		if holder != nil && holder.LinkID != id && MayReplace(actor, &link.Link{ID: id}, "key", holder) == nil {
			deleted = append(deleted, key)
		}
	}
	return deleted, nil
}
