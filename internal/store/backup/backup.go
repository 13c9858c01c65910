package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"pith/internal/base/partial"
	"pith/internal/store/engine/sqlite"
	"pith/internal/store/sqldb"
)

// ErrExists reports that a backup or a restore would replace a file, and may not.
var ErrExists = errors.New("exists already")

// CheckAddress returns an error unless address is that of a SQLite file.
func CheckAddress(address string) error {
	if strings.Contains(address, "://") {
		return errors.New("only SQLite is backed up and restored by Pith; use pg_dump or mysqldump, or pith export")
	}
	return sqlite.CheckPath(address)
}

// Create copies the SQLite database at db, as of one moment, while others go on writing to it. It does not
// change the database, not even to migrate it. The file appears only once it is verified and on disk.
func Create(ctx context.Context, db, file string, replace bool) (sqlite.Copy, error) {
	if err := CheckAddress(db); err != nil {
		return sqlite.Copy{}, err
	}
	if _, err := os.Stat(db); errors.Is(err, fs.ErrNotExist) {
		return sqlite.Copy{}, fmt.Errorf("%w at %s", sqldb.ErrNoDatabase, db)
	}
	if err := CheckTarget(db, file, replace); err != nil {
		return sqlite.Copy{}, err
	}
	temporary, err := partial.Create(file)
	if err != nil {
		return sqlite.Copy{}, err
	}
	defer temporary.Discard()
	// Opened for writing, SQLite deletes its -wal and -shm files on closing. Left behind, they might belong to
	// another user than the server's.
	made, err := sqlite.CopyTo(ctx, db, sqlite3.OPEN_READWRITE, temporary.Path)
	if err != nil {
		return sqlite.Copy{}, err
	}
	made.File = file
	return made, temporary.Commit()
}

// CheckTarget returns an error unless a copy of the database at source may be written to target.
func CheckTarget(source, target string, replace bool) error {
	existing, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, path := range sqlite.FilesOf(sqlite.RealPath(source)) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("%s is the very database that is to be copied", target)
		}
	}
	switch {
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; name one", target)
	case !replace:
		return fmt.Errorf("%s %w", target, ErrExists)
	}
	return nil
}
