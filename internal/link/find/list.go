package find

import (
	"cmp"
	"context"
	"strings"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/link"
)

// FilterFor checks f and returns it as the store takes it, limited to the links that the actor may read.
func (s *Finder) FilterFor(ctx context.Context, actor account.Actor, f link.Filter) (_ link.Filter, err error) {
	if err := actor.Need(account.Read); err != nil {
		return f, err
	}
	if f.Domain != nil {
		domain, err := s.Domains.DomainFor(ctx, actor, *f.Domain)
		if err != nil {
			return f, err
		}
		f.Domain = &domain
	}
	f.Reach, f.Domain = actor.Reach(), cmp.Or(f.Domain, actor.Domain)
	if f, err = f.Clean(); err != nil {
		return f, err
	}
	if f.Blocked != nil {
		if f.Policy, err = s.Index.Policy(ctx); err != nil {
			return f, err
		}
	}
	f.Named, err = s.linksNamedIn(ctx, f.Search)
	return f, err
}

// FilterToChange is FilterFor for a change to the links. An empty filter means every link only if all is set.
func (s *Finder) FilterToChange(ctx context.Context, actor account.Actor, f link.Filter, all bool) (_ link.Filter, err error) {
	if err := actor.Need(account.Write); err != nil {
		return f, err
	}
	unfiltered := f.Empty() // before a token's own domain is added to it
	if f, err = s.FilterFor(ctx, actor, f); err != nil {
		return f, fault.Within("filter", err)
	}
	if f.Key != "" && f.Domain == nil {
		domain, err := s.Domains.DomainOfKey(ctx, actor, "", f.Key) // as everywhere, a key alone is on one domain
		if f.Domain = &domain; err != nil {
			return f, fault.Within("filter", err)
		}
	}
	if unfiltered && !all {
		return f, fault.Bad("filter", `is empty; to change every link, say so with "all": true`)
	}
	return f, nil
}

// List returns a page of links, and the cursor of the next page if there is one.
func (s *Finder) List(ctx context.Context, actor account.Actor, filter link.Filter, sort, cursor string, rows int) (links []*link.Link, next string, err error) {
	if err := link.CheckPage(rows); err != nil {
		return nil, "", err
	}
	q := link.Query{Limit: rows + 1, Now: s.Now()}
	if q.Filter, err = s.FilterFor(ctx, actor, filter); err != nil {
		return nil, "", err
	}
	if q.Sort, q.After, err = parsePosition(sort, cursor); err != nil {
		return nil, "", err
	}
	found, err := s.Store.List(ctx, q)
	if err = cmp.Or(err, link.MarkBlocked(ctx, s.Index, found...)); err != nil {
		return nil, "", err
	}
	return pageOf(ctx, actor, found, q.Sort, rows)
}

// pageOf returns the first of the links that were found, and the cursor of the next page if there are more.
func pageOf(ctx context.Context, actor account.Actor, found []*link.Link, order link.Sort, rows int) (links []*link.Link, next string, err error) {
	links, size := link.CutPage(found, rows)
	if err := limit.ReserveAnswer(ctx, actor.Owner, size); err != nil {
		return nil, "", err
	}
	if len(links) < len(found) {
		next = order.CursorAfter(links[len(links)-1])
	}
	return links, next, nil
}

// parsePosition reads an order, and the cursor of a page in it. after is nil for the first page.
func parsePosition(sort, cursor string) (order link.Sort, after *link.Position, err error) {
	if order, err = parseSort(sort); err == nil && cursor != "" {
		after, err = order.ParseCursor(cursor)
	}
	return order, after, err
}

// Count returns how many of the links that the actor may read match. Unlike a page, it may read every link.
func (s *Finder) Count(ctx context.Context, actor account.Actor, f link.Filter) (int64, error) {
	f, err := s.FilterFor(ctx, actor, f)
	if err != nil {
		return 0, err
	}
	return s.Store.Count(ctx, f, s.Now())
}

func parseSort(text string) (link.Sort, error) {
	if text == "" {
		return link.NewestFirst(), nil
	}
	name, descending := strings.CutPrefix(text, "-")
	if field := link.SortField(name); field == link.ByCreation || field == link.ByClicks || field == link.ByKey {
		return link.Sort{Field: field, Descending: descending}, nil
	}
	return link.Sort{}, fault.Bad("sort", "must be created_at, clicks or key, with - in front for descending")
}
