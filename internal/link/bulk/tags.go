package bulk

import (
	"context"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// RenameTag replaces a tag on every link that the actor may change. If the new name is in use, the two
// tags are merged; an undo parts them again.
func (s *Changer) RenameTag(ctx context.Context, actor account.Actor, from, to string) (Result, error) {
	old, err := s.usedTag(ctx, actor, from)
	if err != nil {
		return Result{}, err
	}
	name, err := link.CleanTags("name", []string{to})
	if err != nil || name[0] == old {
		return Result{}, err
	}
	return s.retag(ctx, actor, link.Retag{From: old, To: name[0]})
}

// RenameTagApart is RenameTag for Shlink's API, which refuses to merge two tags.
func (s *Changer) RenameTagApart(ctx context.Context, actor account.Actor, from, to string) error {
	if _, err := s.usedTag(ctx, actor, from); err != nil || from == to {
		return err
	}
	if err := s.Finder.NeedTag(ctx, actor, to); err == nil {
		return fault.New(fault.Conflict, "tag", "%q is in use already", to)
	} else if !fault.Is(err, fault.NotFound) {
		return err
	}
	result, err := s.RenameTag(ctx, actor, from, to)
	if err != nil && result.Changed > 0 { // renaming again would be refused, now that both tags are in use
		f := fault.From(err)
		return f.Saying(fault.Phrasef("%s; run it with pith tag rename, or in the dashboard, since this API does not merge tags", f.Reason()))
	}
	return err
}

// DeleteTag takes a tag off every link that the actor may change.
func (s *Changer) DeleteTag(ctx context.Context, actor account.Actor, tag string) (Result, error) {
	tag, err := s.usedTag(ctx, actor, tag)
	if err != nil {
		return Result{}, err
	}
	return s.retag(ctx, actor, link.Retag{From: tag})
}

// DeleteTags is DeleteTag for several tags, which need not be in use.
func (s *Changer) DeleteTags(ctx context.Context, actor account.Actor, tags []string) error {
	err := actor.Need(account.Write)
	if err == nil {
		tags, err = link.CleanTags("tag", tags)
	}
	for _, tag := range tags {
		if err == nil {
			_, err = s.retag(ctx, actor, link.Retag{From: tag})
		}
	}
	return err
}

// usedTag returns a tag as it is stored, or an error unless the actor may change links that have it.
func (s *Changer) usedTag(ctx context.Context, actor account.Actor, tag string) (string, error) {
	if err := actor.Need(account.Write); err != nil {
		return "", err
	}
	tags, err := link.CleanTags("tag", []string{tag})
	if err != nil {
		return "", err
	}
	return tags[0], s.Finder.NeedTag(ctx, actor, tags[0])
}

func (s *Changer) retag(ctx context.Context, actor account.Actor, r link.Retag) (Result, error) {
	done, err := s.TagWatch.Begin(ctx, actor, r)
	if err != nil {
		return Result{}, err
	}
	changes := link.Fields{RemoveTags: []string{r.From}}
	if r.To != "" {
		changes.AddTags = []string{r.To}
	}
	result, err := s.Bulk(ctx, actor, Request{Filter: link.Filter{Tags: []string{r.From}}, Action: link.EditAction, Changes: changes})
	if err == nil {
		err = done()
	}
	return result, err
}
