//go:build unix

package sqlite_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"pith/internal/store/sqlstore"
	"pith/internal/store/storetest"
)

func TestOnlyItsOwnerCanReadADatabaseOrItsLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b+c&d%.db")
	defer storetest.Must(sqlstore.Open(t.Context(), sqlstore.Options{Address: path, Now: time.Now}))(t).Close()
	for _, ending := range []string{"", "-wal"} {
		storetest.Same(t, "permissions of the file"+ending, storetest.Must(os.Stat(path+ending))(t).Mode().Perm(), os.FileMode(0o600))
	}
}
