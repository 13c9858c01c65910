package search

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"

	"pith/internal/link"
	"pith/internal/store/sqldb"
)

// Kind is why a link is queued. Lower kinds are indexed first.
type Kind int

// The kinds. They are stored.
const (
	// Purged text must leave the index soon.
	Purged Kind = 0
	// Changed is for new links too.
	Changed Kind = 1
)

// Enqueue records that tx changes the links' text. They are candidates in every search until Index has run.
func Enqueue(ctx context.Context, tx *sqldb.Tx, kind Kind, ids []link.ID) error {
	// Shards show a commit one by one. There, each link gets a row in its own shard, so that the indexer
	// cannot see the row before the change.
	return insertQueued(ctx, tx, kind, slices.Sorted(slices.Values(ids)), !tx.Sharded())
}

// insertQueued can put the links of one block in one row. A row's random ticket tells it from the rows that
// the indexer has already seen, so writers wait neither for each other nor for the indexer.
func insertQueued(ctx context.Context, tx *sqldb.Tx, kind Kind, sorted []link.ID, shareRows bool) error {
	var rows [][]sqldb.Value
	var links *set
	for i, id := range sorted {
		if i == 0 || !shareRows || blockOf(id) != blockOf(sorted[i-1]) {
			links = &set{}
			rows = append(rows, []sqldb.Value{int64(kind), int64(id), rand.Int64(), links[:]})
		}
		links.add(int64(id))
	}
	_, err := tx.Insert(ctx, sqldb.Table{Name: "search_queue", Key: "kind, link_id, ticket", Columns: "kind, link_id, ticket, links"}, "", rows...)
	return err
}

// EnqueueAfter queues the next few thousand stored links, for an index that lacks them. It moves after past
// them, and returns their number.
func EnqueueAfter(ctx context.Context, tx *sqldb.Tx, after *link.ID) (links int, err error) {
	ids, err := sqldb.Collect(ctx, tx.Session, sqldb.Scalar[link.ID], "SELECT id FROM links WHERE id > ? ORDER BY id LIMIT 20000", int64(*after))
	if len(ids) == 0 {
		return 0, err
	}
	*after = ids[len(ids)-1]
	return len(ids), insertQueued(ctx, tx, Changed, ids, true)
}

// queuedLinks returns the links whose text in the index may be out of date, by block.
func queuedLinks(ctx context.Context, s sqldb.Session) (map[int64]set, error) {
	queued := map[int64]set{}
	var id link.ID
	var links sql.RawBytes
	return queued, s.Each(ctx, func(rows *sql.Rows) error {
		if err := rows.Scan(&id, &links); err != nil {
			return err
		}
		all := queued[blockOf(id)]
		all.addAll(links)
		queued[blockOf(id)] = all
		return nil
	}, "SELECT link_id, links FROM search_queue")
}

// One transaction writes at most stepBlocks blocks, and removes at most queueRows rows of the queue.
const (
	stepBlocks = 16
	queueRows  = sqldb.MaxDeleteRows
)

// job is a block to update, with the links that have changed and the queue's rows that say so.
type job struct {
	kind    Kind
	block   int64
	links   set
	tickets sqldb.List
}

// nextJobs returns the first jobs up to a kind. All have the same kind and segment. It also reports whether
// the queue has more.
func nextJobs(ctx context.Context, s sqldb.Session, upTo Kind) (jobs []job, more bool, err error) {
	read := 0
	err = s.Each(ctx, func(rows *sql.Rows) error {
		var kind Kind
		var id link.ID
		var ticket int64
		var links sql.RawBytes
		if err := rows.Scan(&kind, &id, &ticket, &links); err != nil {
			return err
		}
		block := blockOf(id)
		if n := len(jobs); n == 0 || jobs[n-1].kind != kind || jobs[n-1].block != block {
			if more = n > 0 && (n == stepBlocks || jobs[0].kind != kind || segmentOf(jobs[0].block) != segmentOf(block)); more {
				return sqldb.ErrStopScan
			}
			jobs = append(jobs, job{kind: kind, block: block})
		}
		last := &jobs[len(jobs)-1]
		last.links.addAll(links)
		last.tickets, read = append(last.tickets, ticket), read+1
		return nil
	}, "SELECT kind, link_id, ticket, links FROM search_queue WHERE kind <= ? ORDER BY kind, link_id LIMIT ?", int64(upTo), queueRows)
	return jobs, more || read == queueRows, err
}

func (j job) remove(ctx context.Context, tx *sqldb.Tx) error {
	first, last := idsOf(j.block)
	_, err := tx.ExecIn(ctx, "DELETE FROM search_queue WHERE ticket IN (?) AND kind = ? AND link_id BETWEEN ? AND ?", Padded(j.tickets), int64(j.kind), first, last)
	return err
}

// Padded repeats the last value of a list up to a power of two, so that few statements must be prepared.
func Padded[L ~[]T, T any](list L) L {
	for n := len(list); n&(n-1) != 0; n++ {
		list = append(list, list[n-1])
	}
	return list
}
