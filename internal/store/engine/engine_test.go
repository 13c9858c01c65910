package engine_test

import (
	"os"
	"strings"
	"testing"

	"pith/internal/store/storetest"
)

func TestABadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, address := range []string{
		"", ":memory:", "oracle://u:hunter2@127.0.0.1/d", "host=127.0.0.1 password=hunter2", "u:hunter2@tcp(127.0.0.1)/d",
		"postgres://u:hunter2@127.0.0.1:port/d", "postgres://u:1/hunter2@127.0.0.1/d", "postgres://u:hunter2%zz@127.0.0.1/d",
		"postgres://u:hunter2@127.0.0.1/d?sslmode=maybe", "postgres:/u:hunter2@127.0.0.1/d",
		"postgres://u:p@hunter2@127.0.0.1:1/d", "u:hunter2@/d", "u:hunter2@unix(/run/socket)/d",
		"mysql://u:hunter2@127.0.0.1", "mysql://u:hunter2@127.0.0.1:port/d", "mysql://u:hunter2%zz@127.0.0.1/d", "mysql://u:hunter2/d",
		"mysql://u:1#hunter2@127.0.0.1/d", "mysql://u:hunter2@127.0.0.1/d?ssl-mode=maybe", "mysql://u@127.0.0.1/d?password=hunter2",
		"mysql://u:hunter2@127.0.0.1/d?ssl-ca=missing.pem",
	} {
		_, err := (&storetest.Database{Address: address}).TryOpen(t)
		if err == nil || !strings.HasPrefix(err.Error(), "--db") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
	storetest.Same(t, "files made", storetest.Must(os.ReadDir("."))(t), []string{})
}
