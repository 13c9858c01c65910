package history

import (
	"context"
	"slices"
	"strconv"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/link"
)

// onlyChangesOf returns the user whose changes the actor may see, or "" for everybody's.
func onlyChangesOf(actor account.Actor) string {
	if actor.Reach() == nil && actor.Domain == nil {
		return ""
	}
	return actor.Owner
}

// FindChange returns a change to an actor who has the scope need. It treats one that the actor may not see as
// one that does not exist.
func (s *Versions) FindChange(ctx context.Context, actor account.Actor, need account.Scope, id link.ChangeID) (c *link.Change, err error) {
	if err = actor.Need(need); err == nil && id.Valid() {
		c, err = s.Store.BulkChange(ctx, id)
	}
	if err == nil && (c == nil || onlyChangesOf(actor) != "" && c.Actor != actor.Owner) {
		return nil, fault.New(fault.NotFound, "", "there is no change %.40q", id)
	}
	return c, err
}

// RecentChanges returns a page of the changes that the actor may see, newest first, and the cursor of the next page.
func (s *Versions) RecentChanges(ctx context.Context, actor account.Actor, cursor string, rows int) (changes []*link.Change, next string, err error) {
	if err = actor.Need(account.Read); err == nil {
		err = link.CheckPage(rows)
	}
	q := link.ChangeQuery{Actor: onlyChangesOf(actor), Limit: rows + 1}
	if err == nil && cursor != "" {
		if q.After, err = s.FindChange(ctx, actor, account.Read, link.ChangeID(cursor)); fault.Is(err, fault.NotFound) {
			err = link.ErrCursor
		}
	}
	if err != nil {
		return nil, "", err
	}
	if changes, err = s.Store.BulkChanges(ctx, q); len(changes) <= rows {
		return changes, "", err
	}
	return changes[:rows], string(changes[rows-1].ID), err
}

// LinksOfChange returns a page of what a change did to each link, and the cursor of the next page. It leaves out
// the links that have been purged or that the actor may not see, so a page may be short.
func (s *Versions) LinksOfChange(ctx context.Context, actor account.Actor, id link.ChangeID, cursor string, rows int) (links []link.ChangedLink, next string, err error) {
	if _, err = s.FindChange(ctx, actor, account.Read, id); err == nil {
		err = link.CheckPage(rows)
	}
	if err != nil {
		return nil, "", err
	}
	var after int64
	if cursor != "" {
		if after, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return nil, "", link.ErrCursor
		}
	}
	links, more, err := s.Store.ChangedLinks(ctx, id, link.ID(after), rows)
	if err != nil {
		return nil, "", err
	}
	if more {
		next = links[len(links)-1].Link.String()
	}
	links = slices.DeleteFunc(links, func(c link.ChangedLink) bool { return c.Now == nil || !c.Now.VisibleTo(actor) })
	size := 0
	for _, c := range links {
		size += c.Size()
	}
	return links, next, limit.ReserveAnswer(ctx, actor.Owner, size)
}
