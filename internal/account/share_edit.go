package account

import (
	"bytes"
	"context"
	"encoding/json"

	"pith/internal/account/audit"
)

// ShareEdit returns what a share is to select from now on, or nil to end it.
type ShareEdit func(*Credential) (links json.RawMessage, err error)

// EditShares applies edit to everybody's shares. It checks no permissions: it is for what follows from a change
// that the actor has been allowed to make.
func (s *Service) EditShares(ctx context.Context, actor Actor, edit ShareEdit) error {
	return s.change(ctx, func(ctx context.Context, tx Tx) error { return editShares(ctx, tx, actor, edit) })
}

func editShares(ctx context.Context, tx Tx, actor Actor, edit ShareEdit) error {
	shares, err := tx.Credentials(ctx, ShareKind, "")
	if err != nil {
		return err
	}
	for _, c := range shares {
		links, err := edit(c)
		if err != nil {
			return err
		} else if bytes.Equal(links, c.Terms.Links) {
			continue
		}
		if err := tx.RemoveCredential(ctx, c.Hash); err != nil {
			return err
		}
		if c.Terms.Links = links; links != nil {
			err = tx.AddCredential(ctx, c)
		} else {
			err = recordOn(ctx, tx, actor.Did(audit.ShareEnd), c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// renameInShares is for the shares that select links by an owner's or a team's name. If to is "" it ends them, since
// they would show the links of whoever had the name next.
func renameInShares(ctx context.Context, tx Tx, actor Actor, condition, from, to string) error {
	return editShares(ctx, tx, actor, func(c *Credential) (_ json.RawMessage, err error) {
		var conditions map[string]json.RawMessage
		var name string
		if err = json.Unmarshal(c.Terms.Links, &conditions); conditions[condition] != nil {
			err = json.Unmarshal(conditions[condition], &name)
		}
		switch {
		case err != nil || name != from:
			return c.Terms.Links, err
		case to == "":
			return nil, nil
		}
		if conditions[condition], err = json.Marshal(to); err != nil {
			return nil, err
		}
		return json.Marshal(conditions)
	})
}
