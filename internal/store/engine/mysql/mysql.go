package sqlstore

import (
	"errors"

	"github.com/go-sql-driver/mysql"
)

// The error numbers that the store acts on.
const (
	mysqlDuplicateColumn = 1060
	mysqlDuplicateIndex  = 1061
	mysqlNotSupported    = 1235
	// mysqlNodeNotReady is how a Galera node says that it is cut off from its cluster.
	mysqlNodeNotReady = 1047
)

// mysqlEngine takes the URL without its scheme.
func mysqlEngine(address string) (*engine, error) {
	configs, err := parseMySQL(address)
	if err != nil {
		return nil, err
	}
	// The driver's COMMIT takes no context, so only a time-out on the socket can end it.
	read, write, err := newMySQLConnectors(configs, writeTimeout)
	const table = " ENGINE=InnoDB ROW_FORMAT=DYNAMIC"
	return &engine{read: read, write: write, writeConns: writeConns, dialect: &dialect{
		family: mysqlFamily,
		schema: schemaWords{
			// Even the binary collations of text ignore trailing spaces.
			Name: "VARBINARY(1020)", Text: "MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
			Host: "VARBINARY(253)", VisitKey: "id, link_id",
			Hash: "VARBINARY(32)", Blob: "LONGBLOB", RowID: "BIGINT", Table: table, Clustered: table, Index: "CREATE INDEX",
		},
		rowsPerInsert: networkRows,
		forUpdate:     " FOR UPDATE",
		skipLocked:    " FOR UPDATE SKIP LOCKED",
		hasTable:      "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?",
		classify:      classifyMySQL,
	}}, err
}

func mysqlNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

func classifyMySQL(err error) errorKind {
	switch mysqlNumber(err) {
	case 0:
		if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, errNotPrimary) {
			return disconnected
		}
		return classifyTransport(err)
	case 1020, 1205, 1213: // row changed, lock time-out, deadlock or a lost Galera certification
		return contended
	case 1040, mysqlNodeNotReady, 1053, 1180, 1317, 1927: // too many clients, shutdown, failed commit, killed
		return disconnected
	case 1021, 1114:
		return diskFull
	case 1062, 1264, 1366, 1406, 1644, 3819, 4025: // duplicate, range, bad text, too long, trigger, check
		return rejected
	}
	return unclassified
}
