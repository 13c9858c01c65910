package changefeed

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"

	"pith/internal/lookup/resolve"
	"pith/internal/store/sqldb"
)

var errBadFeed = errors.New("a row of the change feed is damaged or from a newer version")

const selectHead = "SELECT lane, head, mark, followers FROM feed_lanes WHERE lane = ?"

func scanHead(rows *sql.Rows) (*Head, error) {
	r := &Head{}
	return r, rows.Scan(&r.Lane, &r.seq, &r.Mark, &r.Subscribers)
}

// Head is the last commit of a lane. Mark is a random number that tells this commit from another with the
// same sequence number, as after a rollback or a restore.
type Head struct {
	Lane        int
	seq, Mark   int64
	Subscribers Subscribers
}

// Append adds changes to the feed, in the first lane that is not locked, and returns the lane's new head.
// Call it late in a transaction: it locks the lane until the commit, which keeps the lane in order.
func Append(ctx context.Context, tx *sqldb.Tx, changes []resolve.Change) (*Head, error) {
	lane, lock := int(tx.DB.FeedLane.Load())%resolve.Lanes, tx.SkipLocked()
	for tries := 1; ; tries++ {
		if tries > resolve.Lanes {
			lock = tx.ForUpdate()
		}
		head, err := sqldb.First(ctx, tx.Session, scanHead, selectHead+lock, lane)
		switch {
		case err != nil:
			return nil, err
		case head != nil:
			tx.DB.FeedLane.Store(int32(lane))
			return head, appendTo(ctx, tx, head, changes)
		case tries > resolve.Lanes:
			return nil, errBadFeed
		}
		lane = (lane + 1) % resolve.Lanes
	}
}

// appendTo appends a commit to the lane whose head the transaction has locked, and advances head.
func appendTo(ctx context.Context, tx *sqldb.Tx, head *Head, changes []resolve.Change) error {
	previous := head.Mark
	head.seq, head.Mark = head.seq+1, rand.Int64()|1
	tx.ConfirmCommit = func(ctx context.Context) (bool, error) { return confirmCommit(ctx, tx.DB, head) }
	if _, err := tx.Exec(ctx, "UPDATE feed_lanes SET head = ?, mark = ? WHERE lane = ?", head.seq, head.Mark, head.Lane); err != nil {
		return err
	}
	_, err := tx.Insert(ctx, sqldb.Table{Name: "feed", Key: "lane, seq", Columns: "lane, seq, written_at, follows, mark, changes"}, "",
		[]sqldb.Value{head.Lane, head.seq, sqldb.Micros(tx.Now()), previous, head.Mark, packChanges(changes)})
	return err
}

// CreateLanes is the migration step that adds the missing lanes.
func CreateLanes(ctx context.Context, s sqldb.Session) error {
	rows := make([][]sqldb.Value, resolve.Lanes)
	for lane := range rows {
		rows[lane] = []sqldb.Value{lane, 0}
	}
	t := sqldb.Table{Name: "feed_lanes", Key: "lane", Columns: "lane, head"}
	_, err := s.Insert(ctx, t, s.IgnoreConflicts(t), rows...)
	return err
}

// EachChange visits every change that is still in the feed, in any order.
func EachChange(ctx context.Context, s sqldb.Session, visit func(resolve.Change)) error {
	return s.Each(ctx, func(rows *sql.Rows) error {
		commit, err := scanCommit(rows)
		for _, c := range commit.Changes {
			visit(c)
		}
		return err
	}, selectCommits)
}

// FeedHeads returns each lane's last commit.
func (s *Store) FeedHeads(ctx context.Context) (heads resolve.Heads, err error) {
	err = s.db.Feed.Each(ctx, func(rows *sql.Rows) error {
		head, err := scanHead(rows)
		if err != nil {
			return err
		}
		if head.Lane >= resolve.Lanes {
			return errBadFeed
		}
		heads.Cursors[head.Lane], heads.Marks[head.Lane] = head.seq, head.Mark
		return nil
	}, "SELECT lane, head, mark, followers FROM feed_lanes WHERE head > 0")
	return heads, s.db.Failure(err)
}

// FeedCommits returns a lane's commits after a number, in order.
func (s *Store) FeedCommits(ctx context.Context, lane int, after int64, limit int) ([]resolve.Commit, error) {
	commits, err := sqldb.Collect(ctx, s.db.Feed, scanCommit,
		selectCommits+" WHERE lane = ? AND seq > ? ORDER BY seq LIMIT ?", lane, after, limit)
	return commits, s.db.Failure(err)
}
