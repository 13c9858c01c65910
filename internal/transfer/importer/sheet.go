package importer

import (
	"context"
	"io"

	"pith/internal/account/audit"
	"pith/internal/link"
	"pith/internal/transfer/sheet"
)

// ShortenSheet makes a link for each row of the user's own sheet. It takes an import's Turn because it needs
// as much of the temporary folder.
func (t *Turn) ShortenSheet(ctx context.Context, file io.Reader, o sheet.Options) (*sheet.Result, error) {
	return untilStopping(ctx, t, func(ctx context.Context) (*sheet.Result, error) {
		return sheet.Shorten(ctx, t.Links.Creator.In(link.NewIrreversibleChange(t.actor, audit.ImportSheet, t.Now())), t.Base, t.actor, file, o)
	})
}
