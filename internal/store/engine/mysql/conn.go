package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"pith/internal/store/sqldb"
)

var errNotPrimary = errors.New("the server is read-only, or cut off from its Galera cluster")

// connector stays with one host until it fails, and then moves to the next. So nodes that list the hosts
// in the same order write to the same host, which avoids most of Galera's conflicts.
type connector struct {
	hosts   []driver.Connector
	current *atomic.Int32
}

func newConnectors(configs []*mysql.Config, writeTimeout time.Duration) (read, write connector, err error) {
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

func (connector) Driver() driver.Driver { return &mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (_ driver.Conn, failures error) {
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
		// Move on even if the deadline has passed, or a host that never answers would use up every caller's
		// deadline.
		if c.current.CompareAndSwap(i, (i+1)%n); ctx.Err() != nil {
			break
		}
	}
	return nil, failures
}

func (c connector) connect(ctx context.Context, host int32) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, sqldb.ConnectTimeout)
	defer cancel()
	opened, err := c.hosts[host].Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := &primaryConn{driverConn: opened.(driverConn), host: host, current: c.current}
	if err := conn.setUp(ctx); err != nil {
		_ = conn.Close() // err is the error to report
		return nil, err
	}
	return conn, nil
}

type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
}

// primaryConn gives up its connection when the server leaves its cluster or is demoted, so that another is tried.
type primaryConn struct {
	driverConn
	host    int32
	current *atomic.Int32
	checked time.Time
}

// ResetSession runs before each use of an idle connection. Reads from a server that has been
// demoted would go on succeeding, with ever older data.
func (c *primaryConn) ResetSession(ctx context.Context) error {
	if err := c.driverConn.ResetSession(ctx); err != nil {
		return err
	}
	if c.host != c.current.Load() || time.Since(c.checked) > sqldb.PrimaryCheckInterval && c.checkWritable(ctx) != nil {
		return driver.ErrBadConn
	}
	return nil
}

func (c *primaryConn) checkWritable(ctx context.Context) error {
	c.checked = time.Now()
	return expectNoRows(c.driverConn.QueryContext(ctx, "SELECT 1 FROM DUAL WHERE CONCAT(@@read_only) NOT IN ('0', 'OFF')", nil))
}

func (c *primaryConn) setUp(ctx context.Context) error {
	for _, setting := range []string{
		"TRANSACTION ISOLATION LEVEL READ COMMITTED",
		"sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, innodb_lock_wait_timeout = 5",
		// On Galera, a read then sees every commit that was acknowledged before it, on any node.
		"wsrep_sync_wait = 1",
		// On MariaDB, a node that stalls in a transaction then holds up the others only briefly.
		"idle_write_transaction_timeout = 10",
	} {
		if _, err := c.ExecContext(ctx, "SET SESSION "+setting, nil); err != nil && errorNumber(err) != codeUnknownVariable {
			return err
		}
	}
	// A replica may lag, and would then answer that a new link does not exist.
	rows, err := c.driverConn.QueryContext(ctx, "SHOW STATUS WHERE Variable_name = 'wsrep_cluster_status' AND Value = 'non-Primary'", nil)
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

func (c *primaryConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.driverConn.QueryContext(ctx, query, args)
	return rows, badIfNotReady(err)
}

func (c *primaryConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.driverConn.BeginTx(ctx, options)
	return tx, badIfNotReady(err)
}

func badIfNotReady(err error) error {
	if errorNumber(err) == codeNodeNotReady {
		return fmt.Errorf("%w: %w", driver.ErrBadConn, err)
	}
	return err
}
