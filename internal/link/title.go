package link

import (
	"strings"

	"pith/internal/account"
)

// TitleJob is a link that waits for its title.
type TitleJob struct {
	Link  ID
	Tries int
}

// WantsTitle reports whether the title is missing, and the destination may be requested for it. A
// request would hand a secret destination's title to every reader, and might use it up; and a
// stranger must not be able to make the server call out.
func (l *Link) WantsTitle() bool {
	scheme, rest, _ := strings.Cut(l.URL, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return l.Title == "" && (scheme == "https" || scheme == "http") && !strings.Contains(authority, "@") &&
		!l.Guarded() && !l.Disabled && !l.Deleted() && l.Owner != account.Public
}

// NeedsTitleAfter reports whether a change from old, which is nil for a creation, calls for a fetch.
// Clearing a title does not.
func (l *Link) NeedsTitleAfter(old *Link) bool {
	return (old == nil || old.URL != l.URL) && l.WantsTitle()
}
