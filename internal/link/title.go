package link

import (
	"context"
	"strings"

	"pith/internal/account"
)

// TitleActor stands in the history for a title that was fetched. No user can have this name.
const TitleActor = "(title fetcher)"

// TitleJob is a link that waits for its title.
type TitleJob struct {
	Link  ID
	Tries int
}

// wantsTitle reports whether the title is missing, and the destination may be requested for it. A
// request would hand a secret destination's title to every reader, and might use it up; and a
// stranger must not be able to make the server call out.
func (l *Link) wantsTitle() bool {
	scheme, rest, _ := strings.Cut(l.URL, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return l.Title == "" && (scheme == "https" || scheme == "http") && !strings.Contains(authority, "@") &&
		!l.Guarded() && !l.Disabled && !l.Deleted() && l.Owner != account.Public
}

// NeedsTitleAfter reports whether a change from old, which is nil for a creation, calls for a fetch.
// Clearing a title does not.
func (l *Link) NeedsTitleAfter(old *Link) bool {
	return (old == nil || old.URL != l.URL) && l.wantsTitle()
}

// Untitled returns the destination to request a link's title from, or "" if there is to be no request.
func (s *Service) Untitled(ctx context.Context, id ID) (string, error) {
	l, err := s.store.Link(ctx, id)
	if err != nil || l == nil || !l.wantsTitle() {
		return "", err
	}
	if err := s.mark(ctx, l); err != nil || l.Blocked != "" {
		return "", err
	}
	return l.URL, nil
}

// OfferTitle gives a link the title of the page at url, if it still leads there and still has none.
func (s *Service) OfferTitle(ctx context.Context, id ID, url, title string) error {
	if err := CheckLine("title", title, MaxTitle); err != nil {
		return err
	}
	_, err := s.modify(ctx, []ID{id}, Edit{Actor: TitleActor, Action: EditAction}, func(l *Link) Verdict {
		if l.URL != url || !l.wantsTitle() {
			return Keep
		}
		l.Title = title
		return Save
	})
	return err
}
