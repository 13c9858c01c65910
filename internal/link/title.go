package link

import "pith/internal/account"

// TitleFetcher is the actor in the history for a title that was fetched. No user can have this name.
const TitleFetcher = "(title fetcher)"

// TitleJob is a link that waits for its title.
type TitleJob struct {
	Link  ID
	Tries int
}

// WantsTitle reports whether the link has no title and one may be fetched. A guarded link's title would give
// its destination away. Anonymous callers must not be able to make the server send requests.
func (l *Link) WantsTitle() bool {
	return l.Title == "" && IsPageURL(l.URL) && l.Fetchable() && !l.Disabled && !l.Deleted() && l.Owner != account.Public
}

// NeedsTitleAfter reports whether a change from old, which is nil for a creation, calls for a fetch.
// Clearing a title does not.
func (l *Link) NeedsTitleAfter(old *Link) bool {
	return (old == nil || old.URL != l.URL) && l.WantsTitle()
}
