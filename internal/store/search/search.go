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
	// MaxIndexedBytes is the most text that an index takes from one link, which bounds the time to store
	// and purge one. A longer link is indexed as longMarker, and every search reads it.
	MaxIndexedBytes = 4096
	// LongMarker is in upper case, which no search word or indexed text is.
	LongMarker = "ZQX"
	// fewCandidates can be read and sorted faster than a page of them is found by going in order.
	fewCandidates = 2000
	// firstScanTimeout is how long the first try at going in order may take.
	firstScanTimeout = 50 * time.Millisecond
	// candidateCost is about what reading and sorting one takes.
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

// Plans lead to the same page. The index reads every candidate, and going in order reads every
// link ahead of the page, so either may take a thousand times as long as the other.
type Plans struct {
	CountCandidates  func(ctx context.Context, limit int) (int, error)
	InOrder, ByIndex func(context.Context) ([]*link.Link, error)
}

// RunCheaper tries going in order: once briefly, and then for as long as the index is known to take.
func (w Plans) RunCheaper(ctx context.Context) ([]*link.Link, error) {
	for limit, timeout := fewCandidates, firstScanTimeout; ; limit = int(timeout / candidateCost) {
		n, err := w.CountCandidates(ctx, limit)
		if err != nil {
			return nil, err
		}
		if n < limit {
			return w.ByIndex(ctx)
		}
		brief, cancel := context.WithTimeout(ctx, timeout)
		links, err := w.InOrder(brief)
		if cancel(); err == nil {
			return links, nil
		}
		timeout *= 4
	}
}
