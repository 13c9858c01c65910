package link

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// TagUse is a tag, with the totals of the links that have it.
type TagUse struct {
	Tag string
	Totals
}

// Tags returns, by name, those tags of the links that the actor may read which contain search.
func (s *Service) Tags(ctx context.Context, actor account.Actor, search string) ([]TagUse, error) {
	f, err := s.FilterFor(ctx, actor, Filter{})
	if err != nil {
		return nil, err
	}
	tags, err := s.store.Tags(ctx, f, s.now())
	search = foldCase(search)
	tags = slices.DeleteFunc(tags, func(t TagUse) bool { return !strings.Contains(foldCase(t.Tag), search) })
	slices.SortFunc(tags, func(a, b TagUse) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Tag), strings.ToLower(b.Tag)), strings.Compare(a.Tag, b.Tag))
	})
	return tags, err
}

// NeedTag returns a NotFound fault unless a link that the actor may read has the tag.
func (s *Service) NeedTag(ctx context.Context, actor account.Actor, tag string) error {
	links, _, err := s.List(ctx, actor, Filter{Tags: []string{tag}}, "", "", 1)
	if err == nil && len(links) == 0 {
		return fault.New(fault.NotFound, "tag", "no link has the tag %q", tag)
	}
	return err
}

// RenameTag replaces a tag on every link that the actor may change. It refuses to merge two tags,
// which could not be undone.
func (s *Service) RenameTag(ctx context.Context, actor account.Actor, from, to string) error {
	if err := actor.Need(account.Write); err != nil {
		return err
	}
	if err := s.NeedTag(ctx, actor, from); err != nil || from == to {
		return err
	}
	if err := s.NeedTag(ctx, actor, to); err == nil {
		return fault.New(fault.Conflict, "tag", "%q is in use already", to)
	} else if !fault.Is(err, fault.NotFound) {
		return err
	}
	result, err := s.bulk(ctx, actor, retagging(from, to))
	// Renaming again would be refused, now that both tags are in use.
	return interrupted(result, err, fmt.Sprintf("finished by a bulk edit that adds %q to the links with %q and removes that", to, from))
}

// DeleteTags takes tags off every link that the actor may change.
func (s *Service) DeleteTags(ctx context.Context, actor account.Actor, tags []string) error {
	err := actor.Need(account.Write)
	if err == nil {
		tags, err = CleanTags("tag", tags)
	}
	for _, tag := range tags {
		if err == nil {
			_, err = s.Bulk(ctx, actor, retagging(tag))
		}
	}
	return err
}

func retagging(old string, add ...string) Bulk {
	return Bulk{Filter: Filter{Tags: []string{old}}, Action: EditAction, Changes: Fields{RemoveTags: []string{old}, AddTags: add}}
}
