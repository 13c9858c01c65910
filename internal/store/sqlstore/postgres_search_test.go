package sqlstore_test

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

func TestPostgresSearchIndexIsMadeOnceItCanBe(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	address := server.NewDatabase(t)
	admin, u := server.Open(t, address), must(url.Parse(address))(t)
	must(admin.Exec("CREATE ROLE limited LOGIN PASSWORD 'secret'; GRANT ALL ON SCHEMA public TO limited"))(t)
	u.User = url.UserPassword("limited", "secret")
	db := &database{address: u.String()}
	s := db.open(t)
	storeMixed(t, db, s, 2000, 0)
	if err := s.BuildSearchIndex(t.Context()); err == nil || !strings.Contains(err.Error(), "CREATE EXTENSION pg_trgm") {
		t.Fatalf("without the right to create the extension: %v", err)
	}
	must(admin.Exec("CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO limited; CREATE EXTENSION pg_trgm SCHEMA extensions"))(t)

	// An open write keeps the build waiting, which leaves time to write beside it and to interrupt it.
	holder := must(admin.Begin())(t)
	must(holder.Exec("UPDATE links SET title = 'held' WHERE id = 1"))(t)
	var build errgroup.Group
	build.Go(func() error { return s.BuildSearchIndex(t.Context()) })
	const builder = " FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'CREATE INDEX%'"
	pithtest.Eventually(t, "the build waits", func() bool { return len(must(s.Ask(t.Context(), "SELECT pid"+builder))(t)) > 0 })
	insert(t, s, db.draft("meanwhile"))
	check(t, db.open(t).BuildSearchIndex(t.Context())) // another node leaves the work to the first
	must(admin.Exec("SELECT pg_cancel_backend(pid)" + builder))(t)
	if build.Wait() == nil {
		t.Fatal("an interrupted build reported no error")
	}
	check(t, holder.Rollback())

	pithtest.Eventually(t, "a search uses the index", func() bool {
		check(t, s.BuildSearchIndex(t.Context()))
		return strings.Contains(strings.Join(must(s.SearchPlan(t.Context(), "meanwhile"))(t), "\n"), "links_trigrams")
	})
}
