package sqlite_test

import (
	"cmp"
	"context"
	"database/sql"
	"os"
	"sync"
	"testing"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
	"pith/internal/store/sqldb"
	"pith/internal/store/storetest"
	"pith/internal/testkit/pithtest"
)

func TestALongLogIsShortenedThoughSlowReadsOverlap(t *testing.T) {
	t.Parallel()
	db := &storetest.Database{Address: storetest.SQLiteAddress(t)}
	s := db.Open(t)
	write := func(statement string) {
		storetest.Check(t, s.DB.Write(t.Context(), func(ctx context.Context, tx *sqldb.Tx) error { return tx.ExecAll(ctx, statement) }))
	}
	logMiB := func() int64 { return storetest.Must(os.Stat(db.Address+"-wal"))(t).Size() >> 20 }
	write("CREATE TABLE filler (data BLOB)")

	endExport := storetest.Must(beginRead(t.Context(), s.DB))(t)
	for logMiB() < 130 {
		write("INSERT INTO filler VALUES (zeroblob(10000000))")
	}
	// If this waited for the report, it would fail.
	storetest.Check(t, s.DB.InReport(t.Context(), false, func(sqldb.Session) error { return s.ShortenLog(t.Context()) }))
	storetest.Same(t, "an export keeps the log", logMiB() >= 130, true)

	ctx, stop := context.WithCancel(t.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	repeat := func(period time.Duration, do func()) {
		work.Go(func() {
			for tick := time.Tick(period); ctx.Err() == nil; <-tick {
				do()
			}
		})
	}
	repeat(20*time.Millisecond, func() { write("INSERT INTO filler VALUES ('')") })
	// The fault is slow reads: two reports and two lists take turns, and each outlasts the time for which writers
	// may be blocked.
	const halfRead = 400 * time.Millisecond
	halfway := make(chan struct{}, 1)
	slowRead := func(in sqldb.Session) error {
		return in.Each(t.Context(), func(*sql.Rows) error {
			err := delay.For(t.Context(), halfRead)
			select {
			case halfway <- struct{}{}:
			default:
			}
			return cmp.Or(err, delay.For(t.Context(), halfRead), sqldb.ErrStopScan)
		}, "SELECT rowid FROM filler")
	}
	for range 2 {
		repeat(time.Millisecond, func() { storetest.Check(t, s.DB.InReport(t.Context(), false, slowRead)) })
		repeat(time.Millisecond, func() { storetest.Check(t, slowRead(s.DB.Lists())) })
		<-halfway
	}
	storetest.Check(t, endExport())
	pithtest.Eventually(t, "the log is short", func() bool { return !storetest.Check(t, s.ShortenLog(t.Context())) || logMiB() <= 64 })
}

func TestAPauseWaitsOnlyForRunningReportsAndHoldsUpOnlyListsAndReports(t *testing.T) {
	t.Parallel()
	s := (&storetest.Database{Address: storetest.SQLiteAddress(t)}).Open(t)
	const connections, reports = 4, 8
	running, finish := make(chan struct{}, reports), make(chan struct{})
	var work sync.WaitGroup
	defer work.Wait()
	defer close(finish)
	for range reports {
		work.Go(func() {
			storetest.Check(t, s.DB.InReport(t.Context(), false, func(sqldb.Session) error {
				running <- struct{}{}
				<-finish
				return nil
			}))
		})
	}
	for range connections {
		<-running
	}

	ctx, cancel := context.WithTimeout(t.Context(), pithtest.Patience)
	defer cancel()
	paused := make(chan func(), 1)
	work.Go(func() {
		resume, _ := s.DB.PauseLongReads(ctx)
		paused <- resume
	})
	pithtest.Eventually(t, "lists wait", func() bool {
		briefly, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_, err := s.List(briefly, link.Query{Limit: 1})
		return err != nil && briefly.Err() != nil
	})
	for range connections {
		finish <- struct{}{}
	}
	resume := <-paused
	if resume == nil {
		t.Fatal("the pause waited for reports that had not begun")
	}
	defer resume()

	// Creations, certificates and the status page read these.
	storetest.Must(s.Links(ctx, []link.ID{1}))(t)
	storetest.Must(s.Setting(ctx, "any"))(t)
	storetest.Must(s.ClickBacklog(ctx))(t)
	storetest.Same(t, "reports that began during the pause", len(running), 0)
}
