package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3/vfs"

	"pith/internal/store/sqldb"
)

// RemovePurgedStep takes one step towards an index without the purged links.
func RemovePurgedStep(ctx context.Context, db *sqldb.DB) (more bool, err error) {
	err = db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
		more, err = removePurgedStep(ctx, tx)
		return err
	})
	return more, err
}

// OSFile is a file of the default VFS.
type OSFile = osFile

// WrapOSVFS puts a layer between the store's connections and the operating system.
func WrapOSVFS(wrap func(vfs.VFSFilename) vfs.VFSFilename) {
	vfs.Register(cleanVFSName, cleanVFS{wrap(vfs.Find("os").(vfs.VFSFilename))})
}
