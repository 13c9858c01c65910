package sqlstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	mysqlUnknownVariable = 1193
	// primaryCheck is how long a connection takes its server to be the primary without asking.
	primaryCheck = 300 * time.Millisecond
)

var errNotPrimary = errors.New("the server is read-only, or cut off from its Galera cluster")

// mysqlConnector stays with one host until it fails, and then moves to the next. Nodes that list
// the hosts in the same order so write to the same one, which spares Galera most conflicts.
type mysqlConnector struct {
	hosts   []driver.Connector
	current *atomic.Int32
}

func newMySQLConnectors(configs []*mysql.Config, writeTimeout time.Duration) (read, write mysqlConnector, err error) {
	read.current = new(atomic.Int32)
	write.current = read.current
	for _, config := range configs {
		timed := config.Clone()
		timed.ReadTimeout, timed.WriteTimeout = writeTimeout, writeTimeout
		reader, readErr := mysql.NewConnector(config)
		writer, writeErr := mysql.NewConnector(timed)
		read.hosts, write.hosts, err = append(read.hosts, reader), append(write.hosts, writer), errors.Join(err, readErr, writeErr)
	}
	return read, write, err
}

func (mysqlConnector) Driver() driver.Driver { return &mysql.MySQLDriver{} }

func (c mysqlConnector) Connect(ctx context.Context) (_ driver.Conn, failures error) {
	n, start := int32(len(c.hosts)), c.current.Load()
	for step := range n {
		i := (start + step) % n
		conn, err := c.connect(ctx, i)
		if err == nil {
			return conn, nil
		}
		if failures = errors.Join(failures, err); errors.Is(ctx.Err(), context.Canceled) {
			break
		}
		// Moving on even when time is up keeps a silent host from using up every caller's.
		if c.current.CompareAndSwap(i, (i+1)%n); ctx.Err() != nil {
			break
		}
	}
	return nil, failures
}

func (c mysqlConnector) connect(ctx context.Context, host int32) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	opened, err := c.hosts[host].Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := &mysqlConn{mysqlDriverConn: opened.(mysqlDriverConn), host: host, current: c.current}
	if err := conn.setUp(ctx); err != nil {
		_ = conn.Close() // err says more
		return nil, err
	}
	return conn, nil
}

type mysqlDriverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
}

// mysqlConn gives up its connection when the server leaves its cluster or is demoted, so that another is tried.
type mysqlConn struct {
	mysqlDriverConn
	host    int32
	current *atomic.Int32
	checked time.Time
}

// ResetSession runs before each use of an idle connection. Reads from a server that has been
// demoted would go on succeeding, with ever older data.
func (c *mysqlConn) ResetSession(ctx context.Context) error {
	if err := c.mysqlDriverConn.ResetSession(ctx); err != nil {
		return err
	}
	if c.host != c.current.Load() || time.Since(c.checked) > primaryCheck && c.checkWritable(ctx) != nil {
		return driver.ErrBadConn
	}
	return nil
}

func (c *mysqlConn) checkWritable(ctx context.Context) error {
	c.checked = time.Now()
	return expectNoRows(c.mysqlDriverConn.QueryContext(ctx, "SELECT 1 FROM DUAL WHERE CONCAT(@@read_only) NOT IN ('0', 'OFF')", nil))
}

func (c *mysqlConn) setUp(ctx context.Context) error {
	for _, setting := range []string{
		"TRANSACTION ISOLATION LEVEL READ COMMITTED",
		"sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, innodb_lock_wait_timeout = 5",
		// On Galera, a read then sees every commit that was acknowledged before it, on any node.
		"wsrep_sync_wait = 1",
		// On MariaDB, a node that stalls in a transaction then holds up the others only briefly.
		"idle_write_transaction_timeout = 10",
	} {
		if _, err := c.ExecContext(ctx, "SET SESSION "+setting, nil); err != nil && mysqlNumber(err) != mysqlUnknownVariable {
			return err
		}
	}
	// A replica may lag, and would then answer that a new link does not exist.
	rows, err := c.mysqlDriverConn.QueryContext(ctx, "SHOW STATUS WHERE Variable_name = 'wsrep_cluster_status' AND Value = 'non-Primary'", nil)
	if err = expectNoRows(rows, err); err == nil {
		err = c.checkWritable(ctx)
	}
	return err
}

func expectNoRows(rows driver.Rows, err error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	switch err := rows.Next(make([]driver.Value, len(rows.Columns()))); {
	case err == nil:
		return errNotPrimary
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func (c *mysqlConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.mysqlDriverConn.QueryContext(ctx, query, args)
	return rows, badIfNotReady(err)
}

func (c *mysqlConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.mysqlDriverConn.BeginTx(ctx, options)
	return tx, badIfNotReady(err)
}

func badIfNotReady(err error) error {
	if mysqlNumber(err) == mysqlNodeNotReady {
		return fmt.Errorf("%w: %w", driver.ErrBadConn, err)
	}
	return err
}
