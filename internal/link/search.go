package link

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
)

// Words returns the search words. Each must occur in a link's SearchText or its lower-case URL, or
// else be one of the link's short URLs.
func (f Filter) Words() []string { return strings.Fields(foldCase(f.Search)) }

// SearchText is what a search looks through besides the URL. Case is folded here because the
// engines disagree on it outside ASCII.
func (l *Link) SearchText() string {
	parts := slices.Concat([]string{l.Key, l.Title, l.Notes, l.ExternalID}, l.Tags, l.Aliases)
	destinations := []string{l.URL, l.FallbackURL}
	for _, rule := range l.Rules {
		destinations = append(destinations, rule.URL)
	}
	for _, variant := range l.Variants {
		destinations = append(destinations, variant.URL)
	}
	for i, url := range destinations {
		if slices.Contains(destinations[:i], url) {
			continue
		}
		if url != l.URL {
			parts = append(parts, url)
		}
		if readable := weburl.Readable(url); readable != url {
			parts = append(parts, readable)
		}
	}
	return foldCase(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " "))
}

// foldCase goes through upper case because some capitals, such as Σ, have two lower-case forms.
func foldCase(s string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(s))) }

// linksNamedIn returns Filter.Named for a search. Short URLs are looked up rather than stored with
// the links, since the default domain's name can change.
func (s *Service) linksNamedIn(ctx context.Context, search string) (map[string][]ID, error) {
	named := map[string][]ID{}
	for word := range strings.FieldsSeq(search) {
		t, err := s.targetOfShortURL(ctx, word)
		if err != nil {
			return nil, err
		}
		if t != nil {
			named[foldCase(word)] = append(named[foldCase(word)], t.LinkID)
		}
	}
	return named, nil
}

// targetOfShortURL returns nil unless text is a short URL of this instance, with or without a scheme.
func (s *Service) targetOfShortURL(ctx context.Context, text string) (*Target, error) {
	if scheme, rest, ok := strings.Cut(text, "://"); ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
		text = rest
	}
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	authority, path, _ := strings.Cut(text, "/")
	path, underBase := strings.CutPrefix("/"+path, s.base.Path()+"/")
	if !underBase || path == "" {
		return nil, nil
	}
	host := weburl.Hostname(authority)
	if ascii, err := weburl.ParseHostname(host); err == nil {
		host = ascii
	}
	domains, err := s.index.Domains(ctx)
	if err != nil {
		return nil, err
	}
	domain := domains.named(host, s.host)
	if domain == nil {
		return nil, nil
	}
	for _, m := range keytext.Matches(path) {
		if m.Loose { // a search may select links for deletion, so it does not guess
			continue
		}
		if t, err := s.store.Target(ctx, Address(domain.Name, m.Key)); err != nil || t.Takes(m) {
			return t, err
		}
	}
	return nil, nil
}
