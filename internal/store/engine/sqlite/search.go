package sqlite

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"pith/internal/store/search"
	"pith/internal/store/sqldb"
)

const (
	// maxTrigrams bounds the trigrams of a search whose rarity is estimated.
	maxTrigrams = 64
	// queryTrigrams of them go into the query. FTS5 reads every entry of each trigram that it is given.
	queryTrigrams = 4
)

// SearchCandidates selects the links that the index finds, and the links that are not indexed yet.
func (*engine) SearchCandidates(ctx context.Context, s sqldb.Session, words []string) (string, []sqldb.Value, error) {
	trigrams := trigramsOf(words)
	if len(trigrams) == 0 {
		return "", nil, nil
	}
	rarest, err := rarestTrigrams(ctx, s, trigrams)
	return "SELECT rowid FROM link_search(?) UNION ALL SELECT link_id FROM link_search_queue", []sqldb.Value{"(" + rarest + ") OR " + search.LongMarker}, err
}

// trigramsOf returns the trigrams of the words, quoted for the index.
func trigramsOf(words []string) (trigrams []string) {
	for _, word := range words {
		for runes := []rune(word); len(runes) >= 3; runes = runes[1:] {
			trigrams = append(trigrams, `"`+strings.ReplaceAll(string(runes[:3]), `"`, `""`)+`"`)
		}
	}
	trigrams = trigrams[max(0, len(trigrams)-maxTrigrams):] // the end of a URL is its most distinctive part
	slices.Sort(trigrams)
	return slices.Compact(trigrams)
}

// rarestTrigrams returns an FTS5 query for the rarest trigrams. It estimates rarity by the ID of the 200th
// link that has the trigram: the higher that ID, the rarer the trigram.
func rarestTrigrams(ctx context.Context, s sqldb.Session, trigrams []string) (string, error) {
	reached := map[string]int64{}
	for _, trigram := range trigrams {
		id, err := sqldb.First(ctx, s, sqldb.Scalar[int64], "SELECT rowid FROM link_search(?) LIMIT 1 OFFSET 200", trigram)
		if reached[trigram] = cmp.Or(id, math.MaxInt64); err != nil {
			return "", err
		}
	}
	slices.SortFunc(trigrams, func(a, b string) int { return cmp.Compare(reached[b], reached[a]) })
	trigrams = slices.DeleteFunc(trigrams[:min(len(trigrams), queryTrigrams)], func(trigram string) bool { return reached[trigram] < reached[trigrams[0]]/20 })
	return strings.Join(trigrams, " "), nil
}
