package auditstore

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"slices"

	"pith/internal/account/audit"
	"pith/internal/store/sqldb"
)

const newestFirst = " ORDER BY made_at DESC, id DESC LIMIT "

// AuditEntries returns a page of entries, newest first. Each index is in order of time only within one
// action, so a filter takes a query for each action. In return it is quick with any actions or none.
func (s *Store) AuditEntries(ctx context.Context, q audit.Query) ([]audit.Entry, error) {
	where, index, err := s.narrow(ctx, q)
	if err != nil {
		return nil, s.db.Failure(err)
	}
	if where = where.And(s.period(q)); index == "" && len(q.Actions) == 0 {
		entries, err := s.page(ctx, "PRIMARY", where, q.Limit)
		return entries, s.db.Failure(err)
	}
	if len(q.Actions) == 0 {
		q.Actions = audit.Actions()
	}
	var newest []audit.Entry
	for _, action := range q.Actions {
		one := where.And(sqldb.Where("action = ?", string(action)))
		if len(newest) == q.Limit { // nothing older can get onto the page
			one.Add("made_at >= ?", newest[q.Limit-1].At.UnixMicro())
		}
		entries, err := s.page(ctx, cmp.Or(index, "audit_by_action"), one, q.Limit)
		if err != nil {
			return nil, s.db.Failure(err)
		}
		newest = append(newest, entries...)
		slices.SortFunc(newest, func(a, b audit.Entry) int { return cmp.Or(b.At.Compare(a.At), bytes.Compare(b.ID[:], a.ID[:])) })
		newest = newest[:min(len(newest), q.Limit)]
	}
	return newest, nil
}

// match is a filter on a column that has an index.
type match struct{ column, value string }

// maxProbe is where counting a filter's entries stops.
const maxProbe = 20_000

// narrow returns the conditions on users, tokens and subjects, and the index of the rarest value, or "" if
// there is none. Planners know only how common an average value is, so the other conditions are written in
// a form that no index serves.
func (s *Store) narrow(ctx context.Context, q audit.Query) (where sqldb.Conditions, index string, err error) {
	matches := slices.DeleteFunc([]match{{"subject", q.Subject}, {"token_id", q.Token}, {"user_id", string(q.User)}, {"actor_id", string(q.Actor)}},
		func(m match) bool { return m.value == "" })
	rarest := 0
	for i, fewest := 0, maxProbe; i < len(matches) && len(matches) > 1; i++ {
		n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int],
			"SELECT COUNT(*) FROM (SELECT 1 FROM audit_log WHERE "+matches[i].column+" = ? LIMIT ?) found", matches[i].value, fewest)
		if err != nil {
			return where, "", err
		} else if n < fewest {
			rarest, fewest = i, n
		}
	}
	for i, m := range matches {
		if i == rarest {
			where.Add(m.column+" = ?", m.value)
			index = "audit_by_" + m.column
		} else {
			where.Add("COALESCE("+m.column+", '') = ?", m.value)
		}
	}
	return where, index, nil
}

func (s *Store) period(q audit.Query) (where sqldb.Conditions) {
	if !q.From.IsZero() {
		where.Add("made_at >= ?", q.From.UnixMicro())
	}
	// An index can start at only one upper bound, so the other is left out.
	if q.After != nil && (q.To.IsZero() || q.After.At.Before(q.To)) {
		before, args := s.db.ComparePair("made_at", "id", "<", q.After.At.UnixMicro(), q.After.ID[:])
		where.Add(before, args...)
	} else if !q.To.IsZero() {
		where.Add("made_at < ?", q.To.UnixMicro())
	}
	return where
}

func (s *Store) page(ctx context.Context, index string, where sqldb.Conditions, limit int) ([]audit.Entry, error) {
	return sqldb.Collect(ctx, s.db.Lists(), scanEntry,
		"SELECT "+table().Columns+" FROM audit_log"+s.db.UseIndex(index)+where.SQL()+newestFirst+s.db.RowCount(), append(where.Args, limit)...)
}

// EachPage visits the whole log, oldest first.
func EachPage(ctx context.Context, s sqldb.Session, visit func([]audit.Entry) error) error {
	for where := (sqldb.Conditions{}); ; {
		page, err := sqldb.Collect(ctx, s, scanEntry,
			"SELECT "+table().Columns+" FROM audit_log"+where.SQL()+" ORDER BY made_at, id LIMIT "+s.RowCount(), append(where.Args, sqldb.MaxInList)...)
		if err != nil || len(page) == 0 {
			return err
		}
		last := page[len(page)-1]
		after, args := s.ComparePair("made_at", "id", ">", last.At.UnixMicro(), last.ID[:])
		where = sqldb.Where(after, args...)
		if err := visit(page); err != nil {
			return err
		}
	}
}

// AuditNames returns the present names of those of the users, tokens and links that have one.
func (s *Store) AuditNames(ctx context.Context, users []audit.UserID, tokens []string, links []int64) (audit.Names, error) {
	names := audit.Names{Users: map[audit.UserID]string{}, Tokens: map[string]string{}, Links: map[int64]audit.LinkName{}}
	err := s.db.Reader.EachIn(ctx, scanInto(names.Users), "SELECT id, name FROM users WHERE id IN (?)", listOf(users))
	if err == nil {
		err = s.db.Reader.EachIn(ctx, scanInto(names.Tokens), "SELECT id, name FROM credentials WHERE id IN (?) AND kind = 'token'", listOf(tokens))
	}
	if err == nil {
		err = s.db.Reader.EachIn(ctx, func(rows *sql.Rows) error {
			e, err := scanEntry(rows)
			if len(e.Details) > 0 && e.Details[0].Name == audit.TokenName {
				names.Tokens[e.Subject] = e.Details[0].Value
			}
			return err
		}, "SELECT "+table().Columns+" FROM audit_log WHERE subject IN (?) AND action = ?", listOf(tokens), string(audit.TokenRevoke))
	}
	if err == nil {
		err = s.db.Reader.EachIn(ctx, func(rows *sql.Rows) error {
			var id int64
			var name audit.LinkName
			err := rows.Scan(&id, &name.Domain, &name.Key)
			names.Links[id] = name
			return err
		}, "SELECT id, domain, link_key FROM links WHERE id IN (?)", sqldb.Int64s(links))
	}
	return names, s.db.Failure(err)
}

// listOf has each ID once.
func listOf[ID ~string](ids []ID) (list sqldb.List) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		list = append(list, string(id))
	}
	return list
}

func scanInto[ID ~string](names map[ID]string) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var id, name string
		err := rows.Scan(&id, &name)
		names[ID(id)] = name
		return err
	}
}
