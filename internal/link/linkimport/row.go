package linkimport

import (
	"context"
	"strconv"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/create"
)

// pendingRow is one Row on its way to an answer.
type pendingRow struct {
	Row
	Result
	want  *link.Link
	claim link.Claim   // by which a link with no key of its own is found again
	item  *create.Item // if a link is to be made
	// totalOnly means that nothing of it has been stored until the totals are.
	totalOnly bool
}

// fail keeps an error that is the row's own, and returns any other.
func (a *pendingRow) fail(err error) error {
	if fault.Is(err, fault.Internal) || fault.Is(err, fault.Unavailable) {
		return err
	}
	a.Err = err
	return nil
}

// prepare makes the link that the Row asks for.
func (b *batch) prepare(ctx context.Context, a *pendingRow) (err error) {
	l := &link.Link{Owner: b.actor.Owner, Origin: link.Custom, CreatedAt: b.creation.Started, Settings: link.Settings{RedirectStatus: link.DefaultStatus}}
	if !a.CreatedAt.IsZero() && a.CreatedAt.Before(b.creation.Started) {
		l.CreatedAt = link.StoredTime(a.CreatedAt)
	}
	if a.Fields.URL == nil {
		return fault.Bad("url", "is required")
	}
	if a.Fields = a.ExemptingURLs(a.Through); len(a.Joining) > 0 {
		a.NotJoined = map[string]error{}
	}
	if a.Copied != "" {
		a.Copied, _ = b.Validator.URLs.Normalize(a.Copied) // a bad one is reported with its own row
	}
	if a.Fields, err = b.creation.Validation.Clean(ctx, a.Fields); err != nil {
		return err
	}
	if l.Domain, err = b.Creator.Domains.DomainFor(ctx, b.actor, a.Domain); err != nil {
		return err
	}
	var keys []string
	for _, raw := range a.Row.Keys {
		if key, err := importedKey(raw); err != nil {
			a.Lost = append(a.Lost, err)
		} else {
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 {
		l.Key, l.Aliases = keys[0], keys[1:]
	} else if len(a.Lost) > 0 {
		return a.Lost[0]
	}
	if err := a.fieldsFor(l).Apply(l, b.creation.Started); err != nil {
		return err
	}
	if a.want = l; l.Key == "" {
		name := link.HashOf(l.Identity(), "import", l.Title, l.Notes)
		a.claim = link.Claim{Hash: link.HashOf(name[:], "import", strconv.FormatUint(b.mode.Count(string(name[:])), 10)), Exclusive: true, Kind: link.ItemClaim}
	}
	return nil
}

func (a *pendingRow) fieldsFor(l *link.Link) link.Fields {
	f := a.Fields
	if a.Locked && l.PasswordHash == "" {
		f.Disabled = new(true)
	}
	return f
}

// conclude takes in what the commits have made of the pendingRow.
func (a *pendingRow) conclude(totalsStored bool) (err error) {
	switch it := a.item; {
	case it == nil:
		if a.totalOnly && !totalsStored {
			a.Status = Unfinished
		}
	case it.Link == nil:
		if err = a.fail(it.Err); a.Err == nil {
			a.Status = Unfinished
		}
	default:
		if a.ID = it.Link.ID; a.ID != a.want.ID {
			a.Status = Unchanged
		}
	}
	return err
}
