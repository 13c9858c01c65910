package sqlstore_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

// server is a real database server, and how to talk to it.
type server struct {
	*testserver.SQL
	commit    string // as its driver sends it
	plain     string // the option that turns TLS off
	verified  string // the options that verify TLS, up to the CA's path
	untrusted string // those that verify it with the system's CAs
	waiting   string // counts the transactions that wait for a lock
}

func TestServerFailures(t *testing.T) {
	for name, start := range map[string]func(*testing.T) server{
		"postgres": func(t *testing.T) server {
			return server{SQL: testserver.Postgres(t), commit: "commit", plain: "sslmode=disable",
				verified: "sslmode=verify-full&sslrootcert=", untrusted: "sslmode=verify-full",
				waiting: "SELECT COUNT(*) FROM pg_locks WHERE NOT granted"}
		},
		"mysql": func(t *testing.T) server {
			return server{SQL: testserver.MySQL(t), commit: "COMMIT", plain: "ssl-mode=disabled",
				verified: "ssl-mode=VERIFY_IDENTITY&ssl-ca=", untrusted: "ssl-mode=verify_ca",
				waiting: "SELECT VARIABLE_VALUE FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Innodb_row_lock_current_waits'"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			t.Run("a commit whose outcome is unknown happens once", s.testLostCommits)
			t.Run("a deadlock is retried", s.testDeadlock)
			t.Run("a held lane is passed over", s.testHeldLane)
			t.Run("TLS is verified when asked", s.testTLS)
			t.Run("a wrong password is not repeated", s.testWrongPassword)
			t.Run("it recovers when the server is back", s.testRestart)
		})
	}
}

func (s server) address(t *testing.T, options string) string {
	address, _, _ := strings.Cut(s.NewDatabase(t), "?")
	return address + "?" + options
}

func (s server) testLostCommits(t *testing.T) { s.loseCommits(t, s.address(t, s.plain), s.Addr) }

// loseCommits cuts the connections to host, which is the one in address.
func (s server) loseCommits(t *testing.T, address, host string) {
	proxy := testserver.NewProxy(t, host)
	db := &database{Address: strings.Replace(address, host, proxy.Addr, 1)}
	store := db.Open(t)
	for i, cut := range []func([]byte){proxy.CutAfter, proxy.CutBefore} {
		d := db.Draft(fmt.Sprint(i))
		cut([]byte(s.commit))
		insert(t, store, d)

		cut([]byte(s.commit))
		modify(t, store, d, link.Save, func(l *link.Link) { l.Title += "once" })
		same(t, "title", must(store.Link(t.Context(), d.Link.ID))(t).Title, "once")

		cut([]byte(s.commit))
		addClicks(t, store, d.Link.ID, 3)
		same(t, "clicks", clicksOf(t, store, d.Link.ID), 3)

		limited := db.Draft(fmt.Sprint("limited", i))
		limited.Link.MaxClicks = 2
		insert(t, store, limited)
		for visit := range 3 {
			if visit < 2 {
				cut([]byte(s.commit))
			}
			a := must(store.Admit(t.Context(), link.Entry{Link: limited.Link.ID, Limited: true, Spend: true}))(t)
			same(t, fmt.Sprint("visit ", visit, " is admitted"), a.Granted, visit < 2)
		}
	}
	same(t, "cuts", proxy.Cuts(), 10)
	same(t, "links", must(store.Count(t.Context(), link.Filter{}, epoch))(t), 4)
	same(t, "keys counted", must(store.KeyCounts(t.Context()))(t).Total(), 4)
}

func (s server) testDeadlock(t *testing.T) {
	db := &database{Address: s.address(t, s.plain)}
	store, d, conn := db.Open(t), db.Draft("key"), s.Open(t, db.Address)
	insert(t, store, d)

	// The rival holds the key's row, and then wants the link's, which the edit holds. It is made
	// the one to survive: MySQL spares the heavier, and PostgreSQL the one that checks later.
	rival := must(conn.BeginTx(t.Context(), nil))(t)
	defer func() { _ = rival.Rollback() }()
	if s.commit == "commit" {
		must(rival.Exec("SET deadlock_timeout = '1min'"))(t)
	}
	must(rival.Exec("UPDATE feed_lanes_v2 SET head = head + 1 WHERE lane > 0"))(t)
	must(rival.Exec("UPDATE link_keys_v2 SET owner = 'rival' WHERE link_key = 'key'"))(t)
	tries, done := 0, make(chan error)
	go func() {
		_, err := store.Modify(t.Context(), []link.ID{d.Link.ID}, link.Edit{}, func(l *link.Link) link.Verdict {
			// Only the first try needs the key's row. The second may get the link's row before the rival
			// has woken, and would then deadlock again.
			if tries, l.Title = tries+1, "edited"; tries == 1 {
				l.DeletedAt = epoch
			}
			return link.Save
		})
		done <- err
	}()
	pithtest.Eventually(t, "the edit to wait", func() bool {
		var n int
		return conn.QueryRow(s.waiting).Scan(&n) == nil && n > 0
	})
	must(rival.Exec("UPDATE links_v2 SET notes = 'rival' WHERE id = 1"))(t)
	check(t, rival.Rollback())

	check(t, <-done)
	same(t, "tries", tries, 2)
	same(t, "title", must(store.Link(t.Context(), d.Link.ID))(t).Title, "edited")
}

func (s server) testHeldLane(t *testing.T) {
	db := &database{Address: s.address(t, s.plain)}
	store := db.Open(t)
	stalled := must(s.Open(t, db.Address).BeginTx(t.Context(), nil))(t)
	defer func() { _ = stalled.Rollback() }()
	must(stalled.Exec("UPDATE feed_lanes_v2 SET head = head + 1 WHERE lane = 0"))(t)

	insert(t, store, db.Draft("key"))
	heads := must(store.FeedHeads(t.Context()))(t)
	same(t, "heads", heads.Cursors[:2], []int{0, 1})
}

func (s server) testTLS(t *testing.T) {
	db := &database{Address: s.address(t, s.verified+url.QueryEscape(s.CAFile))}
	insert(t, db.Open(t), db.Draft("key"))
	db.Address = s.address(t, s.untrusted)
	if _, err := db.TryOpen(t); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown CA: %v", err)
	}
}

func (s server) testWrongPassword(t *testing.T) {
	u := must(url.Parse(s.address(t, s.plain)))(t)
	u.User = url.UserPassword(u.User.Username(), "hunter2")
	if _, err := (&database{Address: u.String()}).TryOpen(t); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func (s server) testRestart(t *testing.T) {
	db := &database{Address: s.address(t, s.plain)}
	store := db.Open(t)
	insert(t, store, db.Draft("before"))
	s.Kill()
	_, readErr := store.Target(t.Context(), "before")
	_, writeErr := store.Insert(t.Context(), []*link.Draft{db.Draft("during")})
	if !fault.Is(readErr, fault.Unavailable) || !fault.Is(writeErr, fault.Unavailable) {
		t.Errorf("while it is down: %v; %v", readErr, writeErr)
	}
	s.Restart()
	insert(t, store, db.Draft("after"))
	same(t, "links", listKeys(t, store, link.Filter{}, link.Sort{Field: link.ByKey}), []string{"after", "before"})
}
