package sqlstore

import (
	"context"
	"errors"
	"fmt"
)

// shardedTable is a table that Citus spreads, and the table whose shards it must lie beside.
type shardedTable struct{ name, key, beside string }

func shardedTables() []shardedTable {
	return []shardedTable{
		{"link_keys", "link_key", "none"},
		{"key_spellings", "folded", "none"},
		{"claims", "hash", "none"},
		{"links", "id", "none"},
		{"link_tags", "link_id", "links"},
		{"link_clicks", "link_id", "links"},
		{"link_tickets", "link_id", "links"},
		{"link_history", "link_id", "links"},
		{"visit_packs", "link_id", "links"},
		{"visit_destinations", "link_id", "links"},
		{"imported_visits", "link_id", "links"},
		{"quarter_rollups", "link_id", "links"},
		{"day_rollups", "link_id", "links"},
		{"rosters", "link_id", "links"},
		{"sightings", "token", "none"},
		{"allowances", "hash", "none"},
		{"click_journal", "writer", "none"},
		{"click_writers", "writer", "click_journal"},
	}
}

// detectCitus goes by the extension, so that running nodes are ready for Distribute.
func (s *Store) detectCitus(ctx context.Context) error {
	if s.dialect.family != postgresFamily {
		return nil
	}
	found, err := first(ctx, s.reader, scalar[int], "SELECT 1 FROM pg_extension WHERE extname = 'citus'")
	s.dialect.sharded = found == 1
	return err
}

// Distribute spreads the large tables over a Citus cluster's workers. It skips those that are
// spread already, and returns the names of the others.
func (s *Store) Distribute(ctx context.Context) (spread []string, err error) {
	if !s.dialect.sharded {
		return nil, errors.New("--distribute needs PostgreSQL with Citus: run CREATE EXTENSION citus in this database, and add its workers")
	}
	for _, t := range shardedTables() {
		done, err := first(ctx, s.reader, scalar[int], "SELECT 1 FROM pg_dist_partition WHERE logicalrelid = to_regclass(?) AND partmethod = 'h'", t.name)
		if err == nil && done == 0 {
			spread = append(spread, t.name)
			_, err = s.reader.exec(ctx, "SELECT create_distributed_table(to_regclass(?), ?, colocate_with => ?)", t.name, t.key, t.beside)
		}
		if err != nil {
			return nil, fmt.Errorf("distributing %s: %w", t.name, err)
		}
	}
	return spread, nil
}
