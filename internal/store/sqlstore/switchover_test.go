package sqlstore_test

import (
	"net/url"
	"strings"
	"testing"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

func TestReadsLeaveAMySQLServerThatHasBeenDemoted(t *testing.T) {
	old, promoted := testserver.MySQL(t), testserver.MySQL(t)
	oldAddress := old.NewDatabase(t)
	u, admin := must(url.Parse(oldAddress))(t), promoted.Open(t, promoted.NewDatabase(t))
	password, _ := u.User.Password()
	must(admin.Exec("CREATE DATABASE IF NOT EXISTS " + u.Path[1:]))(t)
	must(admin.Exec("ALTER USER '" + u.User.Username() + "'@'%' IDENTIFIED BY '" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(password) + "'"))(t)
	onPromoted := &database{address: strings.Replace(oldAddress, old.Addr, promoted.Addr, 1)}
	insert(t, onPromoted.open(t), onPromoted.draft("new"))

	store := (&database{address: strings.Replace(oldAddress, old.Addr, old.Addr+","+promoted.Addr, 1)}).open(t)
	if must(store.Target(t.Context(), "new"))(t) != nil {
		t.Fatal("the first host was not chosen")
	}
	must(old.Open(t, oldAddress).Exec("SET GLOBAL read_only = 1"))(t)
	pithtest.Eventually(t, "look-ups go to the other server", func() bool { return must(store.Target(t.Context(), "new"))(t) != nil })
}

func TestEveryPoolLeavesAPostgresServerThatHasBeenDemoted(t *testing.T) {
	t.Parallel()
	old, promoted := testserver.Postgres(t), testserver.Postgres(t)
	oldAddress := old.NewDatabase(t)
	u, admin := must(url.Parse(oldAddress))(t), promoted.Open(t, promoted.NewDatabase(t))
	password, _ := u.User.Password()
	_, _ = admin.Exec("CREATE DATABASE " + u.Path[1:]) // both servers may have chosen the same name
	must(admin.Exec("ALTER USER CURRENT_USER PASSWORD '" + strings.ReplaceAll(password, "'", "''") + "'"))(t)
	onPromoted := &database{address: strings.Replace(oldAddress, old.Addr, promoted.Addr, 1)}
	primary := onPromoted.open(t)
	insert(t, primary, onPromoted.draft("new"))

	both := &database{address: strings.Replace(oldAddress, old.Addr, old.Addr+","+promoted.Addr, 1)}
	both.ids.Store(100)
	reader, writer, alone := both.open(t), both.open(t), (&database{address: oldAddress}).open(t)
	insert(t, writer, both.draft("before"))
	heads := func(s *sqlstore.Store) resolve.Heads { return must(s.FeedHeads(t.Context()))(t) }
	if must(reader.Target(t.Context(), "new"))(t) != nil || heads(reader) != heads(alone) {
		t.Fatal("the first host was not chosen")
	}

	demote := old.Open(t, oldAddress)
	must(demote.Exec("ALTER SYSTEM SET default_transaction_read_only = on"))(t)
	must(demote.Exec("SELECT pg_reload_conf()"))(t)
	pithtest.Eventually(t, "the feed is read on the other server", func() bool { return heads(reader) == heads(primary) })
	same(t, "look-ups have moved with the feed", must(reader.Target(t.Context(), "new"))(t) != nil, true)
	same(t, "a list", listKeys(t, reader, link.Filter{}, link.Sort{Field: link.ByKey}), []string{"new"})
	insert(t, writer, both.draft("after"))
	same(t, "a write has reached the new primary", must(primary.Target(t.Context(), "after"))(t) != nil, true)
	pithtest.Eventually(t, "a node with no other host fails to poll, and so is not ready", func() bool {
		_, err := alone.FeedHeads(t.Context())
		return err != nil
	})
}
