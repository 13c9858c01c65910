package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAShortURLWithNoSchemeNamesALinkUnlessItIsAKey(t *testing.T) {
	t.Parallel()
	c := local(filepath.Join(t.TempDir(), "pith.db")).withEnv("PITH_PUBLIC_URL=http://cafe.test:8080")
	c.run(t, "shorten", numberedURL(1), "--key", "menu")
	same(t, "the destination", c.run(t, "expand", "cafe.test:8080/menu"), numberedURL(1))
	c.fails(t, 1, "other.test/menu", "expand", "other.test/menu")

	c = c.withEnv("PITH_PUBLIC_URL=https://cafe.test")
	same(t, "the destination", c.run(t, "expand", "cafe.test/menu"), numberedURL(1))
	c.run(t, "shorten", numberedURL(2), "--key", "cafe.test/menu")
	same(t, "the key's destination", c.run(t, "expand", "cafe.test/menu"), numberedURL(2))
	c.run(t, "delete", "cafe.test/menu")
	c.fails(t, 1, "deleted", "delete", "cafe.test/menu")

	c.run(t, "domain", "add", "go")
	c.run(t, "shorten", numberedURL(3), "--key", "menu", "--domain", "go")
	same(t, "a go-link's destination", c.run(t, "expand", "go/menu"), numberedURL(3))
}

func TestListShowsTheVariantsThatVisitorsGet(t *testing.T) {
	t.Parallel()
	c := local(filepath.Join(t.TempDir(), "pith.db"))
	c.run(t, "shorten", "https://unused.example/", "--variant", "https://a.example/", "--variant", "https://b.example/")
	if table := c.run(t, "list"); !strings.Contains(table, "https://a.example/ https://b.example/") || strings.Contains(table, "unused") {
		t.Error(table)
	}
}
