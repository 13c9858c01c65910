package link

import (
	"slices"

	"pith/internal/base/weburl"
)

// spared holds keys and destinations that a new link could not have: a key with punctuation, a
// mistyped host, or a short link of this instance. A link that has them may go on having them.
type spared struct{ keys, urls []string }

// sparing returns f for an edit of l, which may also have had the keys given.
func (f Fields) sparing(l *Link, keys ...string) Fields {
	f.spared = spared{keys: slices.Concat(keys, []string{l.Key}, l.Aliases), urls: []string{l.URL, l.FallbackURL}}
	for _, rule := range l.Rules {
		f.spared.urls = append(f.spared.urls, rule.URL)
	}
	for _, variant := range l.Variants {
		f.spared.urls = append(f.spared.urls, variant.URL)
	}
	return f
}

func (s spared) key(field, raw string) (string, error) {
	if slices.Contains(s.keys, raw) {
		return raw, nil
	}
	return cleanKey(field, raw)
}

func (s spared) normalize(policy *weburl.Policy, raw string) (string, error) {
	if slices.Contains(s.urls, raw) {
		if url, err := policy.NormalizeStored(raw); err == nil && url == raw {
			return url, nil
		}
	}
	return policy.Normalize(raw)
}
