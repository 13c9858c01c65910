package history

import (
	"context"

	"pith/internal/link"
)

// renaming notices an undo that swaps the same two tags on every link, and so takes back the renaming of a tag. A
// change's record cannot say so, since it holds no text.
type renaming struct {
	firstSwap *link.Retag
	// renamed is from the TagWatch. It is nil unless every link so far has had firstSwap.
	renamed func() error
}

// noteTags must be called for each link before it is put back.
func (u *undoing) noteTags(ctx context.Context, now, former []string) (err error) {
	var swap link.Retag
	if lost, gained := link.Amend(now, nil, former), link.Amend(former, nil, now); len(lost) == 1 && len(gained) == 1 {
		swap = link.Retag{From: lost[0], To: gained[0], Undo: true}
	}
	if u.firstSwap == nil {
		if u.firstSwap = &swap; swap.From != "" && !u.dryRun {
			u.renamed, err = u.TagWatch.Begin(ctx, u.actor, swap)
		}
	} else if swap != *u.firstSwap {
		u.renamed = nil
	}
	return err
}
