package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestARestoreNamesWhatMustBeDoneAgain(t *testing.T) {
	t.Parallel()
	c, backup := local(newSQLite(t)), filepath.Join(t.TempDir(), "backup.db")
	run := func(commands ...string) {
		for _, command := range commands {
			c.run(t, strings.Fields(command)...)
		}
	}
	run("user add ann --role admin", "user add bob --role admin", "user add cy")
	for _, key := range []string{"kept", "erased", "gone"} {
		c.run(t, "shorten", numberedURL(0), "--key", key)
	}
	c.run(t, "backup", backup)
	run("user edit bob --role member", "user disable cy", "delete erased --purge", "delete gone",
		"host block spam.example", "shorten example.com --key late")
	said := c.try(t, "restore", backup, "--force").stderr
	for _, line := range []string{
		"Purge these links again: erased", "Delete these links again: gone",
		"Disable these users again: cy", "admin role from these users again: bob", "Block these hosts again: spam.example",
	} {
		contains(t, said, line+"\n")
	}
}
