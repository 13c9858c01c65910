package server

import (
	"context"

	"pith/internal/transfer/importer"
)

// newImporter returns an importer whose imports end when stopping does.
func (c *core) newImporter(stopping context.Context) *importer.Importer {
	return importer.NewImporter(importer.Parts{Links: c.links, Visits: c.store, Archives: c.archives, Base: c.base, Now: c.Now, Stopping: stopping})
}
