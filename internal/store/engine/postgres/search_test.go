package postgres_test

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

func TestPostgresSearchIndexIsMadeOnceItCanBe(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	address := server.NewDatabase(t)
	admin, u := server.Open(t, address), storetest.Must(url.Parse(address))(t)
	storetest.Must(admin.Exec("CREATE ROLE limited LOGIN PASSWORD 'secret'; GRANT ALL ON SCHEMA public TO limited"))(t)
	u.User = url.UserPassword("limited", "secret")
	db := &storetest.Database{Address: u.String()}
	s := db.Open(t)
	storetest.StoreMixed(t, db, s, 2000, 0)
	if err := s.BuildSearchIndex(t.Context()); err == nil || !strings.Contains(err.Error(), "CREATE EXTENSION pg_trgm") {
		t.Fatalf("without the right to create the extension: %v", err)
	}
	storetest.Must(admin.Exec("CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO limited; CREATE EXTENSION pg_trgm SCHEMA extensions"))(t)

	// An open write keeps the build waiting, which leaves time to write beside it and to interrupt it.
	holder := storetest.Must(admin.Begin())(t)
	storetest.Must(holder.Exec("UPDATE links SET title = 'held' WHERE id = 1"))(t)
	var build errgroup.Group
	build.Go(func() error { return s.BuildSearchIndex(t.Context()) })
	const builder = " FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'CREATE INDEX%'"
	pithtest.Eventually(t, "the build waits", func() bool { return len(storetest.Query(t, s, "SELECT pid"+builder)) > 0 })
	storetest.Insert(t, s, db.Draft("meanwhile"))
	storetest.Check(t, db.Open(t).BuildSearchIndex(t.Context())) // another node leaves the work to the first
	storetest.Must(admin.Exec("SELECT pg_cancel_backend(pid)" + builder))(t)
	if build.Wait() == nil {
		t.Fatal("an interrupted build reported no error")
	}
	storetest.Check(t, holder.Rollback())

	term, args := s.DB.MatchText("%meanwhile%")
	pithtest.Eventually(t, "a search uses the index", func() bool {
		storetest.Check(t, s.BuildSearchIndex(t.Context()))
		return strings.Contains(strings.Join(storetest.Query(t, s, "EXPLAIN SELECT COUNT(*) FROM links l WHERE "+term, args...), "\n"), "links_trigrams")
	})
}
