package find

import (
	"context"
	"strings"

	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
	"pith/internal/link"
)

// linksNamedIn returns Filter.Named for a search. Short URLs are looked up rather than stored with
// the links, since the first domain's name can change.
func (s *Finder) linksNamedIn(ctx context.Context, search string) (map[string][]link.ID, error) {
	named := map[string][]link.ID{}
	for word := range strings.FieldsSeq(search) {
		t, err := s.targetOfShortURL(ctx, word)
		if err != nil {
			return nil, err
		}
		if t != nil {
			named[link.FoldCase(word)] = append(named[link.FoldCase(word)], t.LinkID)
		}
	}
	return named, nil
}

// targetOfShortURL returns nil unless text is a short URL of this instance, with or without a scheme.
func (s *Finder) targetOfShortURL(ctx context.Context, text string) (*link.Target, error) {
	if scheme, rest, ok := strings.Cut(text, "://"); ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
		text = rest
	}
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	authority, path, _ := strings.Cut(text, "/")
	path, underBase := strings.CutPrefix("/"+path, s.Base.Path()+"/")
	if !underBase || path == "" {
		return nil, nil
	}
	host := weburl.Hostname(authority)
	if ascii, err := weburl.ParseHostname(host); err == nil {
		host = ascii
	}
	all, err := s.Index.Domains(ctx)
	if err != nil {
		return nil, err
	}
	domain := all.Named(host, s.Base.Host())
	if domain == nil {
		return nil, nil
	}
	for _, m := range keytext.Matches(path) {
		if m.Loose { // a search may select links for deletion, so it does not guess
			continue
		}
		if t, err := s.Store.Target(ctx, link.Address(domain.Name, m.Key)); err != nil || t.Takes(m) {
			return t, err
		}
	}
	return nil, nil
}
