package sqlstore_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"pith/internal/store/sqlstore"
	"pith/internal/testkit/testserver"
)

// Each process writes to a different node, which is the hardest case for Galera.
func TestGalera(t *testing.T) {
	cluster := testserver.Galera(t)
	for _, part := range contract {
		t.Run(part.name, func(t *testing.T) {
			db := &database{address: cluster.NewDatabase(t)}
			db.clock.Store(epoch.UnixMicro())
			at, end := strings.LastIndex(db.address, "@")+1, strings.LastIndex(db.address, "/")
			hosts := strings.Split(db.address[at:end], ",")
			db.addressFor = func(process int) string {
				n := process % len(hosts)
				return db.address[:at] + strings.Join(slices.Concat(hosts[n:], hosts[:n]), ",") + db.address[end:]
			}
			part.test(t, db)
		})
	}
}

func distribute(t *testing.T, s *sqlstore.Store) { must(s.Distribute(t.Context()))(t) }

func TestCitus(t *testing.T) {
	runContract(t, testserver.Citus, distribute)

	t.Run("links made before distributing stay, and a look-up touches one shard", func(t *testing.T) {
		db := &database{address: testserver.Citus(t)}
		s, d := db.open(t), db.draft("key")
		insert(t, s, d)
		distribute(t, s)
		same(t, "target", must(s.Target(t.Context(), "key"))(t), d.Link.Target())
		same(t, "spread the second time", must(s.Distribute(t.Context()))(t), []string{})

		conn := must(sql.Open("pgx", db.address))(t)
		defer conn.Close()
		var plan string
		var workers int
		check(t, conn.QueryRow("EXPLAIN (FORMAT JSON) "+strings.ReplaceAll(sqlstore.SelectTarget, "?", "'key'")).Scan(&plan))
		check(t, conn.QueryRow("SELECT COUNT(DISTINCT nodeport) FROM citus_shards WHERE table_name = 'link_keys'::regclass").Scan(&workers))
		if !strings.Contains(plan, `"Task Count": 1,`) || workers < 2 {
			t.Errorf("on %d workers, the plan is %s", workers, plan)
		}
	})
}
