package postgres_test

import (
	"net/url"
	"strings"
	"testing"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/sqlstore"
	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

func TestEveryPoolLeavesAPostgresServerThatHasBeenDemoted(t *testing.T) {
	t.Parallel()
	old, promoted := testserver.Postgres(t), testserver.Postgres(t)
	oldAddress := old.NewDatabase(t)
	u, admin := storetest.Must(url.Parse(oldAddress))(t), promoted.Open(t, promoted.NewDatabase(t))
	password, _ := u.User.Password()
	_, _ = admin.Exec("CREATE DATABASE " + u.Path[1:]) // both servers may have chosen the same name
	storetest.Must(admin.Exec("ALTER USER CURRENT_USER PASSWORD '" + strings.ReplaceAll(password, "'", "''") + "'"))(t)
	onPromoted := &storetest.Database{Address: strings.Replace(oldAddress, old.Addr, promoted.Addr, 1)}
	primary := onPromoted.Open(t)
	storetest.Insert(t, primary, onPromoted.Draft("new"))

	both := &storetest.Database{Address: strings.Replace(oldAddress, old.Addr, old.Addr+","+promoted.Addr, 1)}
	both.IDs.Store(100)
	reader, writer, alone := both.Open(t), both.Open(t), (&storetest.Database{Address: oldAddress}).Open(t)
	storetest.Insert(t, writer, both.Draft("before"))
	heads := func(s *sqlstore.Store) resolve.Heads { return storetest.Must(s.FeedHeads(t.Context()))(t) }
	if storetest.Must(reader.Target(t.Context(), "new"))(t) != nil || heads(reader) != heads(alone) {
		t.Fatal("the first host was not chosen")
	}

	demote := old.Open(t, oldAddress)
	storetest.Must(demote.Exec("ALTER SYSTEM SET default_transaction_read_only = on"))(t)
	storetest.Must(demote.Exec("SELECT pg_reload_conf()"))(t)
	pithtest.Eventually(t, "the feed is read on the other server", func() bool { return heads(reader) == heads(primary) })
	storetest.Same(t, "look-ups have moved with the feed", storetest.Must(reader.Target(t.Context(), "new"))(t) != nil, true)
	storetest.Same(t, "a list", storetest.ListKeys(t, reader, link.Filter{}, link.Sort{Field: link.ByKey}), []string{"new"})
	storetest.Insert(t, writer, both.Draft("after"))
	storetest.Same(t, "a write has reached the new primary", storetest.Must(primary.Target(t.Context(), "after"))(t) != nil, true)
	pithtest.Eventually(t, "a node with no other host fails to poll, and so is not ready", func() bool {
		_, err := alone.FeedHeads(t.Context())
		return err != nil
	})
}
