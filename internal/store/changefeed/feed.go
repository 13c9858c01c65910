package sqlstore

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"pith/internal/lookup/resolve"
)

// feedFormat is the first byte of a commit's changes. After it, each is a version and a key's
// length as varints, then the key.
const feedFormat = 1

var errBadFeed = errors.New("a row of the change feed is damaged or from a newer version")

const selectHead = "SELECT lane, head, mark, followers FROM feed_lanes WHERE lane = ?"

func scanHead(rows *sql.Rows) (*receipt, error) {
	r := &receipt{}
	return r, rows.Scan(&r.lane, &r.seq, &r.mark, &r.followers)
}

// receipt is where a transaction shows in the feed, if it has committed.
type receipt struct {
	lane      int
	seq, mark int64
	followers followers
}

// announce appends changes to the feed, and returns the lane. It comes last in a transaction,
// since it holds the lane's row until the commit: that lock is what keeps a lane in order.
func (tx *transaction) announce(ctx context.Context, changes []resolve.Change) (int, error) {
	lane, lock := int(tx.store.lane.Load()), tx.skipLocked
	for tries := 1; ; tries++ {
		if tries > resolve.Lanes {
			lock = tx.forUpdate
		}
		head, err := first(ctx, tx.session, scanHead, selectHead+lock, lane)
		switch {
		case err != nil:
			return 0, err
		case head != nil:
			tx.store.lane.Store(int32(lane))
			return lane, tx.appendCommit(ctx, head, changes)
		case tries > resolve.Lanes:
			return 0, errBadFeed
		}
		lane = (lane + 1) % resolve.Lanes
	}
}

func (tx *transaction) appendCommit(ctx context.Context, head *receipt, changes []resolve.Change) error {
	r := &receipt{lane: head.lane, seq: head.seq + 1, mark: rand.Int64() | 1, followers: head.followers}
	tx.receipt = r
	if _, err := tx.exec(ctx, "UPDATE feed_lanes SET head = ?, mark = ? WHERE lane = ?", r.seq, r.mark, r.lane); err != nil {
		return err
	}
	_, err := tx.insert(ctx, table{"feed", "lane, seq", "lane, seq, written_at, follows, mark, changes"}, "",
		[]value{r.lane, r.seq, micros(tx.store.now()), head.mark, r.mark, packChanges(changes)})
	return err
}

// FeedHeads returns each lane's last commit.
func (s *Store) FeedHeads(ctx context.Context) (heads resolve.Heads, err error) {
	err = s.feed.each(ctx, func(rows *sql.Rows) error {
		head, err := scanHead(rows)
		if err != nil {
			return err
		}
		if head.lane >= resolve.Lanes {
			return errBadFeed
		}
		heads.Cursors[head.lane], heads.Marks[head.lane] = head.seq, head.mark
		return nil
	}, "SELECT lane, head, mark, followers FROM feed_lanes WHERE head > 0")
	return heads, s.dialect.failure(err)
}

// FeedCommits returns a lane's commits after a number, in order.
func (s *Store) FeedCommits(ctx context.Context, lane int, after int64, limit int) ([]resolve.Commit, error) {
	commits, err := collect(ctx, s.feed, scanCommit,
		selectCommits+" WHERE lane = ? AND seq > ? ORDER BY seq LIMIT ?", lane, after, limit)
	return commits, s.dialect.failure(err)
}

func packChanges(changes []resolve.Change) []byte {
	data := []byte{feedFormat}
	for _, c := range changes {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(c.Version)), uint64(len(c.Key)))
		data = append(data, c.Key...)
	}
	return data
}

const selectCommits = "SELECT seq, follows, mark, changes FROM feed"

func scanCommit(rows *sql.Rows) (commit resolve.Commit, err error) {
	var data []byte
	if err := rows.Scan(&commit.Seq, &commit.Follows, &commit.Mark, &data); err != nil {
		return commit, err
	}
	if len(data) == 0 || data[0] != feedFormat {
		return commit, errBadFeed
	}
	for data = data[1:]; len(data) > 0; {
		version, n := binary.Uvarint(data)
		if n <= 0 {
			return commit, errBadFeed
		}
		length, m := binary.Uvarint(data[n:])
		if m <= 0 || length > uint64(len(data)-n-m) {
			return commit, errBadFeed
		}
		data = data[n+m:]
		commit.Changes = append(commit.Changes, resolve.Change{Key: string(data[:length]), Version: int64(version)})
		data = data[length:]
	}
	return commit, nil
}
