package find

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// Tags returns the tags that contain search, sorted by name. It counts only the links that the actor may
// read.
func (s *Finder) Tags(ctx context.Context, actor account.Actor, search string) ([]link.TagUse, error) {
	f, err := s.FilterFor(ctx, actor, link.Filter{})
	if err != nil {
		return nil, err
	}
	tags, err := s.Store.Tags(ctx, f, s.Now())
	search = link.FoldCase(search)
	tags = slices.DeleteFunc(tags, func(t link.TagUse) bool { return !strings.Contains(link.FoldCase(t.Tag), search) })
	slices.SortFunc(tags, func(a, b link.TagUse) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Tag), strings.ToLower(b.Tag)), strings.Compare(a.Tag, b.Tag))
	})
	return tags, err
}

// NeedTag returns a NotFound fault unless a link that the actor may read has the tag.
func (s *Finder) NeedTag(ctx context.Context, actor account.Actor, tag string) error {
	links, _, err := s.List(ctx, actor, link.Filter{Tags: []string{tag}}, "", "", 1)
	if err == nil && len(links) == 0 {
		return fault.New(fault.NotFound, "tag", "no link has the tag %q", tag)
	}
	return err
}
