package sqlstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

// errorKind is what the store needs to know about a driver's error.
type errorKind int

const (
	unclassified errorKind = iota
	rejected               // the data was at fault
	diskFull
	contended    // the transaction lost to another, and has certainly not committed
	disconnected // the connection or the server went away
)

type family int

const (
	sqliteFamily family = iota
	postgresFamily
	mysqlFamily
)

// dialect is all that differs between engines.
type dialect struct {
	family family
	schema schemaWords
	// rowsPerInsert is how many rows to put in one statement.
	rowsPerInsert int
	// forUpdate ends a SELECT that must lock its rows; skipLocked, one that must not wait to.
	forUpdate, skipLocked string
	// hasTable selects 1 if the table named by its argument exists.
	hasTable string
	// backgroundPause is left between background transactions, for other writers to get in.
	backgroundPause time.Duration
	// sharded is set for Citus, which locks rows one shard at a time, and shows a commit to
	// readers one shard at a time.
	sharded  bool
	classify func(error) errorKind

	// queries is here because every session has the dialect.
	queries meter
}

// schemaWords fill in the migrations.
type schemaWords struct {
	Name      string // short text that is indexed and compared byte for byte
	Text      string
	Hash      string
	Blob      string
	RowID     string // a 64-bit primary key
	Host      string // a host name, compared byte for byte
	VisitKey  string // the columns of the primary key of visit_packs
	Table     string // ends a CREATE TABLE
	Clustered string // ends one whose rows should be stored in the primary key
	Index     string
	Partial   bool // the engine has partial indexes
}

// Where makes an index partial, if the engine can.
func (w schemaWords) Where(condition string) string {
	if !w.Partial {
		return ""
	}
	return " WHERE " + condition
}

// bind writes a statement's arguments as the engine wants them.
func (d *dialect) bind(query string) string {
	if d.family != postgresFamily {
		return query
	}
	var bound strings.Builder
	for n := 1; ; n++ {
		before, after, found := strings.Cut(query, "?")
		if bound.WriteString(before); !found {
			return bound.String()
		}
		bound.WriteString("$" + strconv.Itoa(n))
		query = after
	}
}

// ignoreConflicts ends an INSERT so that it skips, and does not count, rows whose key is taken.
func (d *dialect) ignoreConflicts(t table) string {
	if d.family == mysqlFamily { // INSERT IGNORE would also hide text that was cut short
		column, _, _ := strings.Cut(t.key, ",")
		return " ON DUPLICATE KEY UPDATE " + column + " = " + column
	}
	return " ON CONFLICT DO NOTHING"
}

// upsert ends an INSERT so that a row whose key is taken updates the old one. In assignments,
// {old.x} and {new.x} stand for the two values of column x.
func (d *dialect) upsert(t table, assignments string) string {
	if d.family == mysqlFamily {
		return " ON DUPLICATE KEY UPDATE " + strings.NewReplacer("{old.", "(", "{new.", "VALUES(", "}", ")").Replace(assignments)
	}
	set := strings.NewReplacer("{old.", t.name+".", "{new.", "excluded.", "}", "").Replace(assignments)
	return fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", t.key, set)
}

// beyond is the condition that the pair (a, b) compares to two values by op, in the form that the
// engine serves from an index.
func (d *dialect) beyond(a, b, op string, first, second value) (string, []value) {
	if d.family == mysqlFamily {
		return fmt.Sprintf("(%[1]s %[3]s ? OR (%[1]s = ? AND %[2]s %[3]s ?))", a, b, op), []value{first, first, second}
	}
	return fmt.Sprintf("(%s, %s) %s (?, ?)", a, b, op), []value{first, second}
}

// classifyTransport is for errors that did not come from a database server.
func classifyTransport(err error) errorKind {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return unclassified
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return disconnected
	}
	return unclassified
}
