package sqlstore

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// connectTimeout is for each host, and short enough for a visit to reach the next one.
	connectTimeout = 1500 * time.Millisecond
	// networkRows go into one INSERT.
	networkRows = 64
)

// The time-outs keep a node that has stalled in a transaction from holding up the others. A
// creation is acknowledged as durable, so the commit must wait for the disk.
const postgresSession = `SET default_transaction_isolation = 'read committed';
SET lock_timeout = '5s';
SET idle_in_transaction_session_timeout = '10s';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// replanLists has PostgreSQL plan a statement afresh each time if it holds a list. A plan that was kept
// from when a table was small would compare each of its rows with each value. Other statements keep
// their plans, since planning takes about as long as a look-up.
func (d *dialect) replanLists(query string, args []value) []value {
	if d.family != postgresFamily || !strings.Contains(query, " IN (?, ") && !strings.Contains(query, "ARRAY[?, ") {
		return args
	}
	return append([]value{pgx.QueryExecModeCacheDescribe}, args...)
}

func postgresEngine(address string) (*engine, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		if file, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("--db: %w", file)
		}
		// The driver's own message quotes the URL.
		return nil, errors.New("--db is not a valid PostgreSQL URL; check its port, sslmode and certificates, and percent-encode the password")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "pith"
	}
	connector := newPostgresConnector(config)
	return &engine{read: connector, write: connector, writeConns: writeConns, dialect: &dialect{
		family: postgresFamily,
		schema: schemaWords{
			Name: `TEXT COLLATE "C"`, Text: `TEXT COLLATE "C"`, Hash: "BYTEA", Blob: "BYTEA", RowID: "BIGINT",
			Host: `TEXT COLLATE "C"`, VisitKey: "id, link_id", Index: "CREATE INDEX IF NOT EXISTS", Partial: true,
		},
		rowsPerInsert: networkRows,
		forUpdate:     " FOR UPDATE",
		skipLocked:    " FOR UPDATE SKIP LOCKED",
		hasTable:      "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?",
		classify:      classifyPostgres,
	}}, nil
}

func classifyPostgres(err error) errorKind {
	pg, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting || errors.Is(err, pgconn.ErrConnClosed) {
			return disconnected
		}
		return classifyTransport(err)
	}
	in := func(class string) bool { return strings.HasPrefix(pg.Code, class) }
	switch {
	case in("40001"), in("40P01"), in("55P03"): // serialization, deadlock, lock time-out
		return contended
	case in("08"), in("57P"), in("25P03"), in("53300"), in("25006"): // connection, shutdown, idle too long, too many clients, demoted
		return disconnected
	case in("53100"):
		return diskFull
	case in("22"), in("23"), in("54"): // data, constraint, limit
		return rejected
	}
	return unclassified
}
