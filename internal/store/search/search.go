// Package search has what the engines' searches share: the text that an index holds of a link, and the
// choice between two query plans. LIKE always decides whether a link matches, and a trigram index only
// narrows the rows that are read. PostgreSQL's planner uses its index by itself, SQLite's index must be
// asked, and MySQL has none.
package search

import (
	"context"
	"fmt"
	"time"

	"pith/internal/link"
)

const (
	// MaxIndexedBytes is the most text that an index takes from one link, which bounds the time to store and
	// purge a link. A longer link is indexed as LongMarker, and every search reads it.
	MaxIndexedBytes = 4096
	// LongMarker is in upper case, which no search word or indexed text is.
	LongMarker = "ZQX"
	// fewCandidates is the number of candidates below which Plans.ByIndex is always the faster plan.
	fewCandidates = 2000
	// firstScanTimeout is how long the first try of Plans.InOrder may take.
	firstScanTimeout = 50 * time.Millisecond
	// candidateCost is about the time to read and sort one candidate.
	candidateCost = 4 * time.Microsecond
)

// TextSize is the SQL for the size of a link's searchable text, in bytes.
func TextSize(row string) string {
	return fmt.Sprintf("octet_length(%[1]s.search_text) + octet_length(%[1]s.url)", row)
}

// IndexedText is the SQL for what an index holds of a link. PostgreSQL uses its index only for this
// very expression, so a change needs a migration.
func IndexedText(row string) string {
	return fmt.Sprintf("CASE WHEN %s > %d THEN '%s' ELSE %[4]s.search_text || ' ' || LOWER(%[4]s.url) END", TextSize(row), MaxIndexedBytes, LongMarker, row)
}

// Plans are two ways to get the same page of a search. ByIndex reads and sorts every candidate that the
// index finds. InOrder reads links in the page's order until the page is full. Either may take a thousand
// times as long as the other.
type Plans struct {
	CountCandidates  func(ctx context.Context, limit int) (int, error)
	InOrder, ByIndex func(context.Context) ([]*link.Link, error)
}

// RunCheaper runs ByIndex if the candidates are few. Otherwise it tries InOrder with a time-out that grows
// with each try, until InOrder succeeds or ByIndex is known to take less than the time-out.
func (p Plans) RunCheaper(ctx context.Context) ([]*link.Link, error) {
	for limit, timeout := fewCandidates, firstScanTimeout; ; limit = int(timeout / candidateCost) {
		n, err := p.CountCandidates(ctx, limit)
		if err != nil {
			return nil, err
		}
		if n < limit {
			return p.ByIndex(ctx)
		}
		limited, cancel := context.WithTimeout(ctx, timeout)
		links, err := p.InOrder(limited)
		if cancel(); err == nil {
			return links, nil
		}
		timeout *= 4
	}
}
