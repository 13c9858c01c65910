package linkstore

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// HandOn gives h's heir those of the links that h.Name owns, and changes nothing else about them. Each gets
// a new version, since caches hold a link's owner.
func HandOn(ctx context.Context, tx *sqldb.Tx, h *account.HandOver, ids []link.ID) error {
	links, err := lockLinks(ctx, tx, ids)
	if err != nil {
		return err
	}
	event := link.Event{At: tx.Now(), Actor: h.Actor, Token: h.Token, Action: link.InheritAction}
	if h.Renamed {
		event.Action = link.RenameOwnerAction
	}
	var pending ChangeSet
	var rows sqldb.RowChanges
	var history [][]sqldb.Value
	var changes []linkChange
	for _, old := range links {
		if old.Owner != h.Name {
			continue
		}
		l := old.Clone()
		if l.Owner, l.Version = h.Heir, old.Version+1; !h.Renamed {
			l.Token = "" // people name tokens after themselves
		}
		rows.Add(linkRow(old), linkRow(l))
		event.Version, event.Before = l.Version, old.Snapshot()
		event.Before.Owner = h.Replacement()
		history = append(history, HistoryRow(l.ID, event))
		for _, key := range l.Keys() {
			pending.keyChanged(l, key)
		}
		if !l.Deleted() { // which has no claims, and whose deletion webhooks have heard of
			changes = append(changes, linkChange{old: old, now: l, actor: h.Actor})
		}
	}
	if err := tx.UpdateRows(ctx, linksTable(), rows); err != nil {
		return err
	}
	if _, err := tx.Insert(ctx, HistoryTable(), "", history...); err != nil {
		return err
	}
	if err := moveClaims(ctx, tx, changes); err != nil {
		return err
	}
	pending.links = changes
	return Publish(ctx, tx, pending)
}

var errUserGone error = fault.New(fault.Unavailable, "", "a user was removed or renamed while this request ran; send it again")

// goneUser is errUserGone with the user's name, which must reach no log.
type goneUser struct{ name string }

func (goneUser) Error() string { return errUserGone.Error() }
func (goneUser) Unwrap() error { return errUserGone }

// refuseGoneUsers fails if a transaction has stored a name that no user has, as an owner or as an actor.
// Such links would pass to whoever got the name next.
func refuseGoneUsers(ctx context.Context, tx *sqldb.Tx, c ChangeSet) error {
	names := link.Set{}
	for _, actor := range c.actors {
		names[actor] = true
	}
	for _, change := range c.links {
		if names[change.actor] = true; change.old == nil || change.old.Owner != change.now.Owner {
			names[change.now.Owner] = true
		}
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool { return !account.MayBeUser(name) })
	err := tx.EachIn(ctx, func(rows *sql.Rows) error {
		name, err := sqldb.Scalar[string](rows)
		delete(names, name)
		return err
	}, "SELECT name FROM users WHERE name IN (?)", sqldb.Strings(slices.Sorted(maps.Keys(names))))
	if err != nil {
		return err
	}
	for name := range names {
		return goneUser{name}
	}
	return nil
}

// commitWithout refuses the drafts of the user that refusal is about, and stores the rest. ok is false if
// refusal is not from refuseGoneUsers.
func (s *Store) commitWithout(ctx context.Context, drafts []*link.Draft, refusal error) (outcomes []link.Outcome, ok bool, err error) {
	gone, ok := errors.AsType[goneUser](refusal)
	if !ok {
		return nil, false, nil
	}
	theirs := func(d *link.Draft) bool {
		return d.Link.Owner == gone.name || d.Change != nil && d.Change.Actor == gone.name
	}
	rest, err := s.commitDrafts(ctx, slices.DeleteFunc(slices.Clone(drafts), theirs))
	if err != nil {
		return nil, true, err
	}
	for _, d := range drafts {
		if theirs(d) {
			outcomes = append(outcomes, link.Outcome{Result: link.Refused, Err: refusal})
		} else {
			outcomes, rest = append(outcomes, rest[0]), rest[1:]
		}
	}
	return outcomes, true, nil
}
