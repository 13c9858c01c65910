package bench

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"pith/internal/testkit/testserver"
)

// BenchmarkSize reports the bytes, indexes included, that a link and a click take. The clicks fall in
// one day, two for each link.
func BenchmarkSize(b *testing.B) {
	b.Run("SQLite", func(b *testing.B) {
		path := filepath.Join(b.TempDir(), "size.db")
		in := open(b, path)
		db, err := sqlitedriver.Open(path)
		check(b, err)
		defer db.Close()
		measureSize(b, in, func() float64 {
			return number(b, db, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
		})
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		server := testserver.Postgres(b)
		address := server.NewDatabase(b)
		db := server.Open(b, address)
		bytesOf := func(tables ...string) (total float64) {
			for _, table := range tables {
				total += number(b, db, "SELECT pg_total_relation_size('"+table+"')")
			}
			return total
		}
		measureSize(b, open(b, address), func() float64 { return bytesOf(lastingTables()...) })
		b.ReportMetric(bytesOf("visit_packs")/sizeClicks, "B/visit")
		b.ReportMetric(bytesOf("day_rollups", "quarter_rollups")/sizeClicks, "B/click-rolled-up")
		b.ReportMetric(bytesOf("rosters", "sightings")/sizeClicks, "B/click-sighted")
	})
	b.Run("MySQL", func(b *testing.B) {
		server := testserver.MySQL(b)
		address := server.NewDatabase(b)
		db := server.Open(b, address)
		measureSize(b, open(b, address), func() float64 {
			_, err := db.Exec("ANALYZE TABLE " + strings.Join(lastingTables(), ", "))
			check(b, err)
			return number(b, db, "SELECT SUM(data_length + index_length) FROM information_schema.tables "+
				"WHERE table_schema = DATABASE() AND table_name IN ('"+strings.Join(lastingTables(), "', '")+"')")
		})
	})
}

const sizeLinks, sizeClicks = 100_000, 200_000

// lastingTables leaves out the journal and the feed, whose room a server uses again.
func lastingTables() []string {
	return []string{"link_keys", "links", "link_tags", "link_clicks", "claims", "visit_packs", "day_rollups", "quarter_rollups", "rosters", "sightings"}
}

// measureSize is for -benchtime 1x, as it fills the store once.
func measureSize(b *testing.B, in instance, size func() float64) {
	in.addLinks(b, sizeLinks)
	links := size()
	in.addVisits(b, sizeLinks, sizeClicks, 24*time.Hour)
	b.ReportMetric(links/sizeLinks, "B/link")
	b.ReportMetric((size()-links)/sizeClicks, "B/click")
	b.ReportMetric(0, "ns/op")
}

func number(b *testing.B, db *sql.DB, query string) (n float64) {
	check(b, db.QueryRow(query).Scan(&n))
	return n
}
