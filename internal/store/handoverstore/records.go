package handoverstore

import (
	"context"

	"pith/internal/store/linkstore"
	"pith/internal/store/sqldb"
)

// rewriteHistories replaces the name where it is an edit's actor, and where it is an earlier version's owner.
func (j job) rewriteHistories(ctx context.Context) error {
	owner := linkstore.StoredOwner
	owned := "%" + owner(j.Name) + "%"
	in := search{
		table: "link_history", key: "link_id", size: "LENGTH(previous)",
		condition: "(actor = ? OR previous LIKE ?)", args: []sqldb.Value{j.Name, owned},
	}
	return eachMatch(ctx, j, in, int64(-1), func(ctx context.Context, tx *sqldb.Tx, ids sqldb.List) error {
		if err := j.replaceActor(ctx, tx, "link_history", "link_id", ids); err != nil {
			return err
		}
		const where = " WHERE link_id IN (?) AND REPLACE(previous, ?, '') <> previous"
		if !j.Renamed { // the user may have made these links, with a token named after themselves
			theirs, err := sqldb.Collect(ctx, tx.Session, sqldb.Scalar[int64], "SELECT DISTINCT link_id FROM link_history"+where, ids, owner(j.Name))
			if err == nil {
				_, err = tx.ExecIn(ctx, "UPDATE links SET token = NULL WHERE id IN (?)", sqldb.Int64s(theirs))
			}
			if err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, "UPDATE link_history SET previous = REPLACE(previous, ?, ?)"+where, owner(j.Name), owner(j.Replacement()), ids, owner(j.Name))
		return err
	})
}

// replaceActor is for a table with the columns actor and token. A removed user's tokens lose their names.
func (j job) replaceActor(ctx context.Context, tx *sqldb.Tx, table, key string, keys sqldb.List) error {
	set := " SET actor = ?"
	if !j.Renamed {
		set += ", token = ''"
	}
	_, err := tx.Exec(ctx, "UPDATE "+table+set+" WHERE "+key+" IN (?) AND actor = ?", j.Replacement(), keys, j.Name)
	return err
}

func (j job) rewriteOtherTables(ctx context.Context) error {
	named := func(table, key, column string) search {
		return search{table: table, key: key, condition: column + " = ?", args: []sqldb.Value{j.Name}}
	}
	err := eachMatch(ctx, j, named("bulk_changes", "id", "actor"), "", func(ctx context.Context, tx *sqldb.Tx, ids sqldb.List) error {
		return j.replaceActor(ctx, tx, "bulk_changes", "id", ids)
	})
	if err != nil {
		return err
	}
	err = eachMatch(ctx, j, named("webhook_deliveries", "id", "actor"), int64(-1), func(ctx context.Context, tx *sqldb.Tx, ids sqldb.List) error {
		_, err := tx.Exec(ctx, "UPDATE webhook_deliveries SET actor = ? WHERE id IN (?) AND actor = ?", j.Replacement(), ids, j.Name)
		return err
	})
	if err != nil {
		return err
	}
	return eachMatch(ctx, j, named("submissions", "hash", "sender"), []byte{0}, func(ctx context.Context, tx *sqldb.Tx, hashes sqldb.List) (err error) {
		if j.Renamed {
			_, err = tx.Exec(ctx, "UPDATE submissions SET sender = ? WHERE hash IN (?)", j.Heir, hashes)
		} else {
			_, err = tx.Exec(ctx, "DELETE FROM submissions WHERE hash IN (?)", hashes)
		}
		return err
	})
}
