package schema_test

import (
	"database/sql"
	"strings"
	"testing"

	"pith/internal/store/sqlstore"
	"pith/internal/store/storetest"
)

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	db := &storetest.Database{Address: "pith.db"}
	db.Open(t)
	conn := storetest.Must(sql.Open("sqlite3", db.Address))(t)
	defer conn.Close()
	storetest.Must(conn.Exec("INSERT INTO schema_versions VALUES (1000)"))(t)
	if _, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: db.Address}); err == nil || !strings.Contains(err.Error(), "newer Pith") {
		t.Errorf("got %v", err)
	}
}
