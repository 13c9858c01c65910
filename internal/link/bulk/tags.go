package bulk

import (
	"context"
	"fmt"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// RenameTag replaces a tag on every link that the actor may change. It refuses to merge two tags,
// which could not be undone.
func (s *Changer) RenameTag(ctx context.Context, actor account.Actor, from, to string) error {
	if err := actor.Need(account.Write); err != nil {
		return err
	}
	if err := s.Finder.NeedTag(ctx, actor, from); err != nil || from == to {
		return err
	}
	if err := s.Finder.NeedTag(ctx, actor, to); err == nil {
		return fault.New(fault.Conflict, "tag", "%q is in use already", to)
	} else if !fault.Is(err, fault.NotFound) {
		return err
	}
	result, err := s.apply(ctx, actor, retagging(from, to))
	// Renaming again would be refused, now that both tags are in use.
	return interrupted(result, err, fmt.Sprintf("finished by a bulk edit that adds %q to the links with %q and removes that", to, from))
}

// DeleteTags takes tags off every link that the actor may change.
func (s *Changer) DeleteTags(ctx context.Context, actor account.Actor, tags []string) error {
	err := actor.Need(account.Write)
	if err == nil {
		tags, err = link.CleanTags("tag", tags)
	}
	for _, tag := range tags {
		if err == nil {
			_, err = s.Bulk(ctx, actor, retagging(tag))
		}
	}
	return err
}

func retagging(old string, add ...string) Request {
	return Request{Filter: link.Filter{Tags: []string{old}}, Action: link.EditAction, Changes: link.Fields{RemoveTags: []string{old}, AddTags: add}}
}
