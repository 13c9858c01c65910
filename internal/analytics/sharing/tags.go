package sharing

import (
	"context"
	"encoding/json"
	"slices"

	"pith/internal/account"
	"pith/internal/link"
)

// WatchTag is a link.TagWatch. A tag is only a name on links, and the actor may not reach them all, so a share is
// affected only if the tag leaves every link that it could show. It then follows a renaming. A removal ends it, and
// so does a merge, since the other tag's links were never chosen for it.
func (s Service) WatchTag(ctx context.Context, actor account.Actor, r link.Retag) (done func() error, _ error) {
	shares, err := s.List(ctx, account.Admin())
	if err != nil {
		return nil, err
	}
	shares = slices.DeleteFunc(shares, func(share Share) bool {
		return !slices.Contains(share.Filter.Tags, r.From) || share.Filter.State == link.DeletedState // deleted links keep their tags
	})
	before, err := s.seeing(ctx, shares, r.From)
	if err != nil {
		return nil, err
	}
	merged, err := s.seeing(ctx, shares, r.To)
	return func() error {
		ctx := context.WithoutCancel(ctx) // a second try would not find the tag
		after, err := s.seeing(ctx, shares, r.From)
		if err != nil || len(before) == 0 {
			return err
		}
		return s.Accounts.EditShares(ctx, actor, func(c *account.Credential) (json.RawMessage, error) {
			switch {
			case !before[c.ID] || after[c.ID]:
			case r.To != "" && !merged[c.ID]:
				return retagged(c, r)
			case !r.Undo: // which must destroy nothing
				return nil, nil
			}
			return c.Terms.Links, nil
		})
	}, err
}

// seeing returns the IDs of the shares that have a link with the tag within reach. It leaves out the conditions that
// links meet only for a time, such as having no click.
func (s Service) seeing(ctx context.Context, shares []Share, tag string) (link.Set, error) {
	ids := link.Set{}
	if tag == "" {
		return ids, nil
	}
	for _, share := range shares {
		reader, err := s.Accounts.ShareReader(ctx, share.Credential)
		if err != nil {
			return nil, err
		}
		f := share.Filter
		links, _, err := s.Links.List(ctx, reader, link.Filter{Tags: []string{tag}, Domain: f.Domain, Owner: f.Owner, Team: f.Team}, "", "", 1)
		if err != nil && !isRefusal(err) {
			return nil, err
		} else if len(links) > 0 {
			ids[share.ID] = true
		}
	}
	return ids, nil
}

func retagged(c *account.Credential, r link.Retag) (json.RawMessage, error) {
	share, err := Of(c)
	if err != nil {
		return nil, err
	}
	share.Filter.Tags = link.Amend(share.Filter.Tags, []string{r.To}, []string{r.From})
	return json.Marshal(selection{Filter: share.Filter})
}
