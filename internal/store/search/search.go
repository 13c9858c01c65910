package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pith/internal/link"
)

// A search is always judged by LIKE. An index of three-letter pieces only narrows the rows that are
// read: PostgreSQL's planner uses its own, SQLite's is asked here, and MySQL has none.
const (
	// maxIndexedBytes is the most text that an index takes from one link, which bounds the time to store
	// and purge one. A longer link is indexed as longMarker, and every search reads it.
	maxIndexedBytes = 4096
	// longMarker is in upper case, which no search word or indexed text is.
	longMarker = "ZQX"
	// fewCandidates can be read and sorted faster than a page of them is found by going in order.
	fewCandidates = 2000
	// scanPatience is how long the first try at going in order may take.
	scanPatience = 50 * time.Millisecond
	// candidateCost is about what reading and sorting one takes.
	candidateCost = 4 * time.Microsecond
	maxPieces     = 64
	// The index reads all the links that have any piece that it is asked about, so it is asked about few.
	askedPieces = 4
)

// textSize is the SQL for the size of a link's searchable text, in bytes.
func textSize(row string) string {
	return fmt.Sprintf("octet_length(%[1]s.search_text) + octet_length(%[1]s.url)", row)
}

// indexedText is the SQL for what an index holds of a link. PostgreSQL uses its index only for this
// very expression, so a change needs a migration.
func indexedText(row string) string {
	return fmt.Sprintf("CASE WHEN %s > %d THEN '%s' ELSE %[4]s.search_text || ' ' || LOWER(%[4]s.url) END", textSize(row), maxIndexedBytes, longMarker, row)
}

// hasWord is the condition that a link, as l, contains a search word or is among the links that it names.
func (d *dialect) hasWord(word string, named []link.ID) (string, []value) {
	const like = " LIKE ? ESCAPE '!'"
	pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word) + "%"
	term, args := "l.search_text"+like+" OR LOWER(l.url)"+like, []value{pattern, pattern}
	if d.family == postgresFamily {
		term = fmt.Sprintf("%[1]s%[2]s OR %[1]s LIKE '%[3]s' AND (%[4]s)", indexedText("l"), like, longMarker, term)
		args = append(args, pattern)
	}
	if len(named) > 0 {
		term, args = term+" OR l.id IN "+marks(len(named)), append(args, numbers(named)...)
	}
	return "(" + term + ")", args
}

// piecesOf returns the pieces of the words, quoted for the index.
func piecesOf(words []string) (pieces []string) {
	for _, word := range words {
		for runes := []rune(word); len(runes) >= 3; runes = runes[1:] {
			pieces = append(pieces, `"`+strings.ReplaceAll(string(runes[:3]), `"`, `""`)+`"`)
		}
	}
	pieces = pieces[max(0, len(pieces)-maxPieces):] // the end of a URL says most
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// rarest returns a query for the rarest pieces. The later a piece's 200th link comes, the rarer it is.
func (s *Store) rarest(ctx context.Context, pieces []string) (string, error) {
	reached := map[string]int64{}
	for _, piece := range pieces {
		id, err := first(ctx, s.reader, scalar[int64], "SELECT rowid FROM link_search(?) LIMIT 1 OFFSET 200", piece)
		if reached[piece] = cmp.Or(id, math.MaxInt64); err != nil {
			return "", err
		}
	}
	slices.SortFunc(pieces, func(a, b string) int { return cmp.Compare(reached[b], reached[a]) })
	pieces = slices.DeleteFunc(pieces[:min(len(pieces), askedPieces)], func(piece string) bool { return reached[piece] < reached[pieces[0]]/20 })
	return strings.Join(pieces, " "), nil
}

// search is List for SQLite, given the pieces of the words.
func (s *Store) search(ctx context.Context, q link.Query, all []string) ([]*link.Link, error) {
	pieces, err := s.rarest(ctx, all)
	if err != nil {
		return nil, s.dialect.failure(err)
	}
	candidates := "SELECT rowid FROM link_search(?) UNION ALL SELECT link_id FROM link_search_queue"
	args := []value{"(" + pieces + ") OR " + longMarker}
	for _, ids := range q.Filter.Named {
		candidates, args = candidates+strings.Repeat(" UNION ALL SELECT ?", len(ids)), append(args, numbers(ids)...)
	}
	return searchWays{
		candidates: func(ctx context.Context, limit int) (int, error) {
			n, err := first(ctx, s.reader, scalar[int], "SELECT COUNT(*) FROM ("+candidates+" LIMIT ?)", slices.Concat(args, []value{limit})...)
			return n, s.dialect.failure(err)
		},
		inOrder: func(ctx context.Context) ([]*link.Link, error) { return s.listInParts(ctx, q) },
		byIndex: func(ctx context.Context) ([]*link.Link, error) {
			return s.list(ctx, q, only("l.id IN ("+candidates+")", args...))
		},
	}.cheaper(ctx)
}

// searchWays lead to the same page. The index reads every candidate, and going in order reads every
// link ahead of the page, so either may take a thousand times as long as the other.
type searchWays struct {
	candidates       func(ctx context.Context, limit int) (int, error)
	inOrder, byIndex func(context.Context) ([]*link.Link, error)
}

// cheaper tries going in order: once briefly, and then for as long as the index is known to take.
func (w searchWays) cheaper(ctx context.Context) ([]*link.Link, error) {
	for limit, patience := fewCandidates, scanPatience; ; limit = int(patience / candidateCost) {
		n, err := w.candidates(ctx, limit)
		if err != nil {
			return nil, err
		}
		if n < limit {
			return w.byIndex(ctx)
		}
		brief, cancel := context.WithTimeout(ctx, patience)
		links, err := w.inOrder(brief)
		if cancel(); err == nil {
			return links, nil
		}
		patience *= 4
	}
}
