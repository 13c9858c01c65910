package linkimport

import (
	"context"
	"strconv"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/create"
)

// pendingRow is a Row that is being planned.
type pendingRow struct {
	*Row
	*outcome
	claim link.Claim // lets a later import find the link again, if the row has no key
}

// outcome is a row's result so far, and all that is kept of the row until its commit.
type outcome struct {
	Result
	want *link.Link
	item *create.Item // if a link is to be made
	// totalOnly means that only the link's imported total changes. Totals are stored last.
	totalOnly bool
}

// fail records err as the row's result if the row is at fault. It returns any other error, which ends the
// import.
func (row *outcome) fail(err error) error {
	if fault.IsFailure(err) {
		return err
	}
	row.Err = err
	return nil
}

// prepare checks the row and sets row.want.
func (b *batch) prepare(ctx context.Context, row *pendingRow) (err error) {
	l := &link.Link{Owner: b.actor.Owner, Origin: link.Custom, CreatedAt: b.creation.Started, Settings: link.Settings{RedirectStatus: link.DefaultStatus}}
	if !row.CreatedAt.IsZero() && row.CreatedAt.Before(b.creation.Started) {
		l.CreatedAt = link.StoredTime(row.CreatedAt)
	}
	if row.Fields.URL == nil {
		return fault.Bad("url", "is required")
	}
	if row.Fields = row.ExemptingURLs(row.Through); len(row.Joining) > 0 {
		row.NotJoined = map[string]error{}
	}
	if row.Copied != "" {
		row.Copied, _ = b.Validator.URLs.Normalize(row.Copied) // a bad one is reported with its own row
	}
	if err = b.creation.Validation.CleanInPlace(ctx, &row.Fields); err != nil {
		return err
	}
	if l.Domain, err = b.Creator.Domains.DomainFor(ctx, b.actor, row.Domain); err != nil {
		return err
	}
	var keys []string
	for _, raw := range row.Keys {
		if key, err := importedKey(raw); err != nil {
			row.Lost = append(row.Lost, err)
		} else {
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 {
		l.Key, l.Aliases = keys[0], keys[1:]
	} else if len(row.Lost) > 0 {
		return row.Lost[0]
	}
	b.fields = row.fieldsFor(l)
	if err := b.fields.Apply(l, b.creation.Started); err != nil {
		return err
	}
	if row.want = l; l.Key == "" {
		name := link.HashOf(l.Identity(), "import", l.Title, l.Notes)
		row.claim = link.Claim{Hash: link.HashOf(name[:], "import", strconv.FormatUint(b.mode.Count(string(name[:])), 10)), Exclusive: true, Kind: link.ItemClaim}
	}
	return nil
}

func (row *pendingRow) fieldsFor(l *link.Link) link.Fields {
	f := row.Fields
	if row.Locked && l.PasswordHash == "" {
		f.Disabled = new(true)
	}
	return f
}

// finish completes the row's result after the commits.
func (row *outcome) finish(totalsStored bool) (err error) {
	switch it := row.item; {
	case it == nil:
		if row.totalOnly && !totalsStored {
			row.Status = Unfinished
		}
	case it.Link == nil:
		if err = row.fail(it.Err); row.Err == nil {
			row.Status = Unfinished
		}
	default:
		if row.ID = it.Link.ID; row.ID != row.want.ID {
			row.Status = Unchanged
		}
	}
	return err
}
