package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"pith/internal/base/partial"
)

const replacedSuffix = ".replaced-"

// Restored describes a database that was put back.
type Restored struct {
	Copy
	// Replaced is where the database that was there before is kept, if there was one.
	Replaced string `json:"replaced,omitempty"`
	Reconciled
}

// Restore makes a verified copy of a backup the SQLite database that o names, and reconciles it with
// the database that was there. It deletes nothing, and refuses while a process has that one open.
// The copy is finished under another name, so a restore that is killed has either happened or not.
func Restore(ctx context.Context, o Options, backup string, replace bool, skip Skipper) (r Restored, err error) {
	if err := CanBackUp(o.Address); err != nil {
		return r, err
	}
	if _, err := os.Stat(backup); err != nil {
		return r, err
	}
	db, err := filepath.Abs(resolved(o.Address))
	if err != nil {
		return r, err
	}
	if err := checkTarget(backup, db, replace); err != nil {
		return r, err
	}
	temporary, err := partial.Create(db)
	if err != nil {
		return r, err
	}
	defer temporary.Discard()
	if r.Copy, err = copyTo(ctx, backup, sqlite3.OPEN_READONLY, temporary.Path); err != nil {
		return r, err
	}
	if err := checkIdle(ctx, db); err != nil {
		return r, err
	}
	before := stampsOf(db)
	o.Address = temporary.Path
	if r.Reconciled, err = reconcileCopy(ctx, o, db, skip); err != nil {
		return r, fmt.Errorf("restoring %s: %w", backup, err)
	}
	if err := inheritOwner(temporary.Path, db, filepath.Dir(db)); err != nil {
		return r, err
	}
	if err := checkIdle(ctx, db); err != nil {
		return r, err
	} else if stampsOf(db) != before {
		return r, fmt.Errorf("%s was written to during the restore, and is left as it is; stop whatever uses it, and restore again", db)
	}
	if r.Replaced, err = setAside(db, o.Now()); err != nil {
		return r, err
	}
	r.File = db
	return r, temporary.Commit()
}

// reconcileCopy leaves the whole of the database that o names in its main file.
func reconcileCopy(ctx context.Context, o Options, db string, skip Skipper) (Reconciled, error) {
	var old *replaced
	if stampOf(db).size > 0 {
		var err error
		if old, err = openReplaced(db); err != nil {
			return Reconciled{}, err
		}
		defer old.close()
	}
	done, err := reconcileAt(ctx, o, old, skip)
	if err != nil {
		return done, err
	}
	err = withSQLite(ctx, fileURI(o.Address, cleanQuery), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI, func(conn *sqlite3.Conn) error { return conn.Exec("PRAGMA wal_checkpoint(TRUNCATE)") })
	if err == nil && stampOf(o.Address+"-wal").size > 0 {
		err = errors.New("the copy's write-ahead log could not be emptied")
	}
	return done, err
}

// checkIdle fails if db is in use, but not if it is missing or damaged. Unless db is damaged, it also
// moves the last commits from the log into the main file.
func checkIdle(ctx context.Context, db string) error {
	if stampOf(db).size == 0 {
		return nil // SQLite would delete the log of an empty file
	}
	err := withSQLite(ctx, fileURI(db, cleanQuery), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI, func(conn *sqlite3.Conn) error {
		// In WAL mode every open connection holds a shared lock, which this mode cannot get past.
		return conn.Exec("PRAGMA busy_timeout = 500; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
	})
	if errors.Is(err, sqlite3.BUSY) {
		return fmt.Errorf("%s is in use; stop the server first", db)
	}
	return ctx.Err()
}

// setAside gives a database a second name, under which it stays once another file has taken its
// place. It returns that name, or "" if there was nothing. A kill at any point leaves the database
// whole under one of its names.
func setAside(db string, now time.Time) (aside string, err error) {
	dropSecondNames(db)
	from, to := filesOf(db), filesOf(db+replacedSuffix+now.UTC().Format("20060102T150405.000Z"))
	hasLog := false
	for i := len(from) - 1; i >= 0; i-- { // the main file last, so that it never lacks its log
		if _, err := os.Lstat(from[i]); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if os.Link(from[i], to[i]) != nil { // not every file system has hard links
			if err := os.Rename(from[i], to[i]); err != nil {
				return aside, err
			}
		}
		aside, hasLog = to[0], hasLog || i > 0 && stampOf(to[i]).size > 0 && !strings.HasSuffix(from[i], "-shm")
	}
	if err := partial.SyncFolder(filepath.Dir(db)); err != nil {
		return aside, err
	}
	// SQLite would apply a log to the next file of that name. Without a log the main file stays, so
	// that no server can start on an empty database; with one it goes first, as it is not whole alone.
	if !hasLog {
		from = from[1:]
	}
	for _, path := range from {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return aside, err
		}
	}
	return aside, partial.SyncFolder(filepath.Dir(db))
}

// dropSecondNames removes the names that a killed setAside gave to a database that is still in place.
func dropSecondNames(db string) {
	info, err := os.Lstat(db)
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(db))
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(db), entry.Name())
		if other, err := entry.Info(); err == nil && strings.HasPrefix(path, db+replacedSuffix) && os.SameFile(info, other) {
			for _, name := range filesOf(path) {
				_ = os.Remove(name) // most do not exist
			}
		}
	}
}
