// Package sqlite is the engine for SQLite. It also has what only a database in a local file needs:
// erasing purged text, and copying and replacing the file.
package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"

	"pith/internal/store/sqldb"
)

type engine struct {
	sqldb.Standard
	read, write      connector
	erasureRequested atomic.Bool
}

func (e *engine) Config() sqldb.Config {
	return sqldb.Config{
		Read: e.read, Write: e.write, WriteConns: 1,
		// Another process that waits for the write lock tries again within about 2 ms.
		BackgroundPause: 3 * time.Millisecond,
		HasTable:        "SELECT 1 FROM sqlite_schema WHERE name = ?",
		DDL: sqldb.DDL{
			Name: "TEXT", Host: "TEXT", VisitKey: "id", Text: "TEXT", Hash: "BLOB", Blob: "BLOB", RowID: "INTEGER",
			Clustered: " WITHOUT ROWID", Partial: true, PartialSort: true,
			ThenID: "", // every index ends in the row's ID already
		},
	}
}

// ComparePair names a collation, which a row's ID lacks. Without one, SQLite seeks by a alone, and then reads
// every row that ties with first.
func (*engine) ComparePair(a, b, op string, first, second sqldb.Value) (string, []sqldb.Value) {
	return fmt.Sprintf("(%s, %s) %s (?, ? COLLATE BINARY)", a, b, op), []sqldb.Value{first, second}
}

// JoinByKey uses the join whose tables SQLite never reorders.
func (*engine) JoinByKey(j sqldb.Join) string { return j.SQL("CROSS JOIN") }

// ForUpdate and SkipLocked are empty, since a write transaction locks the whole database.
func (*engine) ForUpdate() string  { return "" }
func (*engine) SkipLocked() string { return "" }

// Lower changes nothing, since LIKE ignores the case of ASCII letters.
func (*engine) Lower(column string) string { return column }

func (*engine) Classify(err error) sqldb.ErrorKind { return classify(err) }

func classify(err error) sqldb.ErrorKind {
	switch {
	case errors.Is(err, sqlite3.CONSTRAINT), errors.Is(err, sqlite3.TOOBIG):
		return sqldb.Rejected
	case errors.Is(err, sqlite3.FULL), errors.Is(err, sqlite3.IOERR_WRITE), errors.Is(err, sqlite3.IOERR_SHMSIZE), // a quota gives the last two
		errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT): // no file can be created
		return sqldb.DiskFull
	}
	return sqldb.Unclassified
}

// openFailure returns the real reason why the database at path could not be opened. The driver wraps
// SQLite's error in one that blames the pragma which first reads the file, and SQLite does not say why a
// file could not be created.
func openFailure(path string, err error) error {
	if cause, ok := errors.AsType[*sqlite3.Error](err); ok {
		err = cause
	} else if code, ok := errors.AsType[sqlite3.ExtendedErrorCode](err); ok {
		err = code
	}
	if !errors.Is(err, sqlite3.CANTOPEN) {
		return err
	}
	probe, reason := os.CreateTemp(filepath.Dir(RealPath(path)), "pith-probe-")
	if reason != nil {
		return fmt.Errorf("%w: %w", err, errors.Unwrap(reason))
	}
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

// CheckPath refuses an address that is not meant as the path of a file.
func CheckPath(address string) error {
	// Another driver's connection string must not become the name of a file, since it may hold a password.
	if address == "" || address == ":memory:" || regexp.MustCompile(`(password|host|dbname)=|^[^/\\]*:[^/\\].*@|@(tcp|unix)\(|^(postgres|postgresql|mysql|mariadb):`).MatchString(address) {
		return fmt.Errorf("--db must be %s", sqldb.AddressForms)
	}
	return nil
}

// New returns the engine for a file. Unless mustExist is set, it creates a missing file.
func New(address string, mustExist bool) (sqldb.Engine, error) {
	if err := CheckPath(address); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(address)
	if err != nil {
		return nil, err
	}
	if err := prepareFile(path, mustExist); err != nil {
		return nil, err
	}

	const common = "_pragma=busy_timeout(10000)"
	// Each commit invalidates the readers' page caches, so large caches would only waste memory. A sort holds
	// whole rows, so past a megabyte or two it spills to a temporary file.
	const reading = "&_pragma=query_only(on)&_pragma=cache_size(-512)&_pragma=temp_store(file)"
	// synchronous(full) syncs the log at each commit, so that an acknowledged link survives a power cut.
	// secure_delete makes a purge overwrite what it erases.
	writing := "&_pragma=temp_store(memory)&_pragma=synchronous(full)&_pragma=secure_delete(on)&_pragma=cache_size(-8192)" +
		fmt.Sprintf("&_pragma=journal_size_limit(%d)&_pragma=wal_autocheckpoint(4000)&_txlock=immediate", keptLog)
	// The write-ahead log holds the same data as the database, so it gets the same owner and permissions.
	shared := common + "&modeof=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20")
	return &engine{
		read:  connector{path: path, query: shared + reading},
		write: connector{path: path, query: shared + writing, writes: true},
	}, nil
}

// fileURI names the file at an absolute path, with SQLite's options.
func fileURI(path, query string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}).String()
}

// prepareFile creates a missing database file that only its owner can read. SQLite would make it readable
// by every user.
func prepareFile(path string, mustExist bool) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("--db: %s is a folder; name a file in it", path)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case mustExist:
		return fmt.Errorf("%w at %s", sqldb.ErrNoDatabase, path)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("--db: cannot create the database: %w", err)
	}
	return file.Close()
}
