package linkstore

import (
	"context"
	"slices"
	"strings"

	"pith/internal/link"
	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

// hasWord is the condition that a link, as l, contains a search word, or is one of the links that the word
// names.
func hasWord(d sqldb.Dialect, word string, named []link.ID) (string, []sqldb.Value) {
	pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word) + "%"
	term, args := d.MatchText(pattern)
	if len(named) > 0 {
		term, args = term+" OR l.id IN (?)", append(args, sqldb.Int64s(named))
	}
	return "(" + term + ")", args
}

// search is List for an engine that has given a query for the candidates.
func (s *Store) search(ctx context.Context, q link.Query, candidates string, args []sqldb.Value) ([]*link.Link, error) {
	for _, ids := range q.Filter.Named {
		candidates, args = candidates+strings.Repeat(" UNION ALL SELECT ?", len(ids)), append(args, sqldb.Int64s(ids)...)
	}
	return search.Plans{
		CountCandidates: func(ctx context.Context, limit int) (int, error) {
			n, err := sqldb.First(ctx, s.db.Reader, sqldb.Scalar[int], "SELECT COUNT(*) FROM ("+candidates+" LIMIT ?)", slices.Concat(args, []sqldb.Value{limit})...)
			return n, s.db.Failure(err)
		},
		InOrder: func(ctx context.Context) ([]*link.Link, error) { return s.listInParts(ctx, q) },
		ByIndex: func(ctx context.Context) ([]*link.Link, error) {
			return s.list(ctx, q, sqldb.Where("l.id IN ("+candidates+")", args...))
		},
	}.RunCheaper(ctx)
}
