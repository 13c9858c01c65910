//go:build unix

package sqlstore_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"pith/internal/store/sqlstore"
)

func TestOnlyItsOwnerCanReadADatabaseOrItsLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b+c&d%.db")
	defer must(sqlstore.Open(t.Context(), sqlstore.Options{Address: path, Now: time.Now}))(t).Close()
	for _, ending := range []string{"", "-wal"} {
		same(t, "permissions of the file"+ending, must(os.Stat(path+ending))(t).Mode().Perm(), os.FileMode(0o600))
	}
}
