package link

import (
	"context"

	"pith/internal/account"
)

// Retag is the renaming of a tag or, if To is "", its removal.
type Retag struct {
	From, To string
	// Undo means that an undo has that effect.
	Undo bool
}

// TagWatch keeps what names a tag, other than links, in step with them. It is called before the links change, and
// returns a function to call once all have.
type TagWatch func(ctx context.Context, actor account.Actor, r Retag) (done func() error, err error)

// Begin calls w, which may be nil.
func (w TagWatch) Begin(ctx context.Context, actor account.Actor, r Retag) (done func() error, err error) {
	if w == nil {
		return func() error { return nil }, nil
	}
	return w(ctx, actor, r)
}
