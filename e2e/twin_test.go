package e2e_test

import "testing"

func TestAShortURLOnATwinNamesTheLinkThatItLeadsTo(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	startNode(t, db, "--public-url", "https://sho.example")
	c := local(db)
	c.run(t, "shorten", numberedURL(0), "--key", "a")
	contains(t, c.run(t, "expand", "https://www.sho.example/a"), numberedURL(0))
	c.run(t, "domain", "add", "www.sho.example")
	c.run(t, "shorten", numberedURL(1), "--key", "a", "--domain", "www.sho.example")
	contains(t, c.run(t, "expand", "https://www.sho.example/a"), numberedURL(1))
	contains(t, c.run(t, "expand", "https://sho.example/a"), numberedURL(0))
}
