package history

import (
	"context"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/edit"
)

// maxUndoChain bounds the walk from an undo to the first change, which an edited export could make a circle.
const maxUndoChain = 100

var errTied error = fault.New(fault.Conflict, "", "a key has moved between it and a link that cannot be put back")

// moves are the keys that a change took from one of its links and gave to another. Such a key must lead
// somewhere after the undo too, so its two links are put back together or not at all.
type moves struct {
	// waiting links want a key back that another link of the change has.
	waiting map[link.ID]bool
	// giving has the keys that each link must give back.
	giving map[link.ID][]string
	// tied links stay as they are.
	tied map[link.ID]bool
}

// movesKeys reports whether a change is an apply, or takes one back. No other gives away a key that is in use.
func (u *undoing) movesKeys(ctx context.Context, c *link.Change) (_ bool, err error) {
	for n := 0; n < maxUndoChain && c != nil && c.Undoes != "" && err == nil; n++ {
		c, err = u.Store.BulkChange(ctx, c.Undoes)
	}
	return c != nil && c.Action == link.ApplyAction, err
}

// prepareMoves finds the change's moves, and frees the aliases that links would otherwise wait for in a circle.
func (u *undoing) prepareMoves(ctx context.Context, c *link.Change) error {
	if moving, err := u.movesKeys(ctx, c); !moving || err != nil {
		return err
	}
	if err := u.findMoves(ctx, c.ID); err != nil || u.dryRun || len(u.giving) == 0 {
		return err
	}
	return u.eachPage(ctx, c.ID, u.release)
}

func (u *undoing) findMoves(ctx context.Context, id link.ChangeID) error {
	wanted, held := map[string]link.ID{}, map[string]link.ID{}
	var staying []link.ID
	err := u.eachPage(ctx, id, func(ctx context.Context, links []link.ChangedLink) error {
		for _, c := range links {
			if c.Now == nil || c.IsBack() {
				continue
			}
			for _, key := range link.Amend(c.KeysBefore(), nil, c.Now.Keys()) {
				wanted[link.Address(c.Now.Domain, key)] = c.Link
			}
			for _, key := range link.Amend(c.Now.Keys(), nil, c.KeysBefore()) {
				held[link.Address(c.Now.Domain, key)] = c.Link
			}
			if _, err := u.former(ctx, c); fault.IsFailure(err) {
				return err
			} else if err != nil {
				staying = append(staying, c.Link)
			}
		}
		return nil
	})
	u.moves = moves{waiting: map[link.ID]bool{}, giving: map[link.ID][]string{}, tied: map[link.ID]bool{}}
	partners := map[link.ID][]link.ID{}
	for address, from := range wanted {
		if to, moved := held[address]; moved {
			_, key := link.SplitAddress(address)
			u.waiting[from], u.giving[to] = true, append(u.giving[to], key)
			partners[from], partners[to] = append(partners[from], to), append(partners[to], from)
		}
	}
	for i := 0; i < len(staying); i++ {
		if id := staying[i]; !u.tied[id] {
			u.tied[id], staying = true, append(staying, partners[id]...)
		}
	}
	return err
}

// release takes the moved aliases from the links that wait for a key themselves. The passes report any refusal.
func (u *undoing) release(ctx context.Context, links []link.ChangedLink) error {
	var steps []edit.Step
	for _, c := range links {
		if c.Now == nil || !u.waiting[c.Link] || len(u.giving[c.Link]) == 0 || u.tied[c.Link] || c.Edited() {
			continue
		}
		f := link.Fields{RemoveAliases: u.giving[c.Link]}
		steps = append(steps, edit.Step{Link: c.Now, Change: func(l *link.Link) (link.Verdict, error) { return l.Edit(f, u.Now()) }})
	}
	_, err := u.take(ctx, steps)
	return err
}
