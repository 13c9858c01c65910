package modeltest

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"pith/internal/base/delay"
	"pith/internal/store/sqldb"
)

// allTurns is more transactions than all nodes can have at once.
const allTurns = 1000

var (
	errKilled = errors.New("the process has been killed")
	errCut    = fmt.Errorf("the connection was cut: %w", io.ErrUnexpectedEOF)
)

// faultyEngine puts a process's faults between it and the real driver.
type faultyEngine struct {
	sqldb.Engine
	p *process
}

func (e faultyEngine) Config() sqldb.Config {
	c := e.Engine.Config()
	c.Read, c.Write = faultyConnector{c.Read, e.p, false}, faultyConnector{c.Write, e.p, true}
	return c
}

type faultyConnector struct {
	driver.Connector
	p      *process
	writes bool
}

func (c faultyConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn := &faultyConn{p: c.p, writes: c.writes}
	if err := conn.reach(ctx); err != nil {
		return nil, err
	}
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn.driverConn = opened.(driverConn)
	return conn, nil
}

type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
}

type faultyConn struct {
	driverConn
	p                 *process
	writes, inTx, cut bool
}

// reach fails, or waits, while the process cannot reach the database. A stall spares the transactions that
// have begun, since others would wait for their locks in the server.
func (c *faultyConn) reach(ctx context.Context) error {
	switch o := c.p.outage.Load(); {
	case o == nil:
	case !o.stalls:
		c.cut = true
		return errCut
	case !c.inTx:
		select {
		case <-o.over:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if c.p.alive.Err() != nil {
		return errKilled
	}
	return nil
}

func (c *faultyConn) IsValid() bool {
	validator, ok := c.driverConn.(driver.Validator)
	return !c.cut && (!ok || validator.IsValid())
}

func (c *faultyConn) ResetSession(ctx context.Context) error {
	if resetter, ok := c.driverConn.(driver.SessionResetter); ok {
		return resetter.ResetSession(ctx)
	}
	return nil
}

func (c *faultyConn) watchForAddresses(args []driver.NamedValue) {
	for _, arg := range args {
		data, _ := arg.Value.([]byte)
		if text, _ := arg.Value.(string); hasAddress(data) || strings.Contains(text, visitorNetwork) {
			c.p.w.sentAddress.Store(true)
		}
	}
}

func (c *faultyConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	c.watchForAddresses(args)
	if err := c.reach(ctx); err != nil {
		return nil, err
	}
	return c.driverConn.ExecContext(ctx, query, args)
}

func (c *faultyConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.watchForAddresses(args)
	if err := c.reach(ctx); err != nil {
		return nil, err
	}
	rows, err := c.driverConn.QueryContext(ctx, query, args)
	if t := c.p.trap.Load(); err == nil && t != nil && t.ambush == slowLookup && !c.inTx && strings.Contains(query, "link_keys") && c.p.trap.CompareAndSwap(t, nil) {
		c.p.w.fired(string(slowLookup))
		return slowRows{rows, func() { _ = delay.For(ctx, t.delay()/4) }}, nil
	}
	if err == nil && strings.Contains(query, "wal_checkpoint") {
		early := &earlyRows{Rows: rows, first: make([]driver.Value, len(rows.Columns()))}
		early.err = rows.Next(early.first)
		return early, nil
	}
	return rows, err
}

// earlyRows have had their first row read. A checkpoint sleeps for it, and database/sql would meanwhile hold a
// mutex that its time-out waits for, which stops the bubble's clock.
type earlyRows struct {
	driver.Rows
	first []driver.Value
	err   error
}

func (r *earlyRows) Next(into []driver.Value) error {
	if r.first == nil {
		return r.Rows.Next(into)
	}
	copy(into, r.first)
	r.first = nil
	return r.err
}

// slowRows are out of date by the time that they arrive.
type slowRows struct {
	driver.Rows
	wait func()
}

func (r slowRows) Close() error {
	defer r.wait()
	return r.Rows.Close()
}

func (c *faultyConn) BeginTx(ctx context.Context, options driver.TxOptions) (_ driver.Tx, err error) {
	tx := &faultyTx{conn: c, ctx: ctx}
	if c.writes {
		// A short wait, which the seed decides, lets concurrent requests overtake each other.
		_ = delay.For(ctx, time.Duration((c.p.begun.Add(1)*7919+int64(c.p.w.plan.seed))%5)*200*time.Microsecond)
		if tx.turns, tx.trap = 1, c.p.spring(); tx.trap.ambush == slowCommit {
			tx.turns = allTurns
		}
	}
	if err := c.reach(ctx); err != nil {
		return nil, err
	}
	if err := c.p.w.writeTurns.Acquire(ctx, tx.turns); err != nil {
		return nil, err
	}
	if tx.Tx, err = c.driverConn.BeginTx(ctx, options); err != nil {
		tx.release()
		return nil, err
	}
	c.inTx = true
	return tx, nil
}

type faultyTx struct {
	driver.Tx
	conn  *faultyConn
	ctx   context.Context
	turns int64
	trap  trap
}

func (tx *faultyTx) release() {
	tx.conn.p.w.writeTurns.Release(tx.turns)
	tx.conn.inTx, tx.turns = false, 0
}

func (tx *faultyTx) Rollback() error {
	defer tx.release()
	return tx.Tx.Rollback()
}

// commit is the real one, unless the process has been killed or cut off.
func (tx *faultyTx) commit() error {
	if err := tx.conn.reach(tx.ctx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	defer tx.release()
	return tx.Tx.Commit()
}
