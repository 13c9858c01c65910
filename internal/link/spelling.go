package link

import (
	"strings"

	"pith/internal/key/keytext"
)

// MaxSpellings is the most keys that a list of Spellings can distinguish. A list accepts one extra
// key, which marks it as permanently ambiguous, and then stops growing.
const MaxSpellings = 8

// spellingsMark prefixes the key in a SpellingsAddress. No storable key contains a tab.
const spellingsMark = "\t"

// Spellings lists a domain's custom keys, tombstones included, that keytext.Fold turns into Folded.
// The key that equals Folded is left out, so a lower-case key needs no list.
type Spellings struct {
	Domain, Folded string
	// Version rises with each key that is added.
	Version int64
	Keys    []string
}

// SpellingsAddress names a list of Spellings. Lists have addresses like keys so that the cache, the
// filter and the change feed cover them too.
func SpellingsAddress(domain, folded string) string { return Address(domain, spellingsMark+folded) }

// SplitSpellingsAddress undoes SpellingsAddress. It reports false for the address of a key.
func SplitSpellingsAddress(address string) (domain, folded string, ok bool) {
	domain, key := SplitAddress(address)
	folded, ok = strings.CutPrefix(key, spellingsMark)
	return domain, folded, ok
}

// Target returns the list in the form that the cache holds, with the keys in place of a destination.
// It is marked as deleted so that no visit can follow it.
func (s Spellings) Target() *Target {
	return &Target{Domain: s.Domain, Key: spellingsMark + s.Folded, Version: s.Version, URL: strings.Join(s.Keys, "\n"), Deleted: true}
}

// AppendAddresses appends the addresses that a Search reads for m, apart from the keys that it finds in
// a list of Spellings.
func AppendAddresses(addresses []string, domain string, m keytext.Match, alphabet keytext.OneCase) []string {
	addresses = append(addresses, Address(domain, m.Key))
	if !m.Loose {
		return addresses
	}
	if generated := alphabet.Spell(m.Key); generated != "" && generated != m.Key {
		addresses = append(addresses, Address(domain, generated))
	}
	return append(addresses, SpellingsAddress(domain, m.Key))
}

// Search finds the targets for the matches of one path. It reads each address once.
type Search struct {
	Alphabet keytext.OneCase
	// Read returns nil for an address that was never used.
	Read func(address string) (*Target, error)
	// DefaultKeys falls back to the first domain when none of the domain's own keys fits a match.
	DefaultKeys bool

	seen map[string]*Target
}

// Find returns the target for m, or nil. A loose match succeeds only if all the keys that fit it
// belong to one link. Tombstones count, since a deleted key may be the one in print.
func (s *Search) Find(domain string, m keytext.Match) (*Target, error) {
	fits, complete, err := s.Fits(domain, m)
	if s.DefaultKeys && err == nil && len(fits) == 0 {
		fits, complete, err = s.Fits("", m)
	}
	if err != nil || len(fits) == 0 || !complete {
		return nil, err
	}
	best := fits[0]
	for _, t := range fits[1:] {
		if t.LinkID != best.LinkID {
			return nil, nil
		}
		if best.Deleted {
			best = t
		}
	}
	if !best.Takes(m) {
		return nil, nil
	}
	return best, nil
}

// Fits returns the keys that m can stand for. complete is false if there may be more.
func (s *Search) Fits(domain string, m keytext.Match) (fits []*Target, complete bool, err error) {
	addresses, complete := AppendAddresses(make([]string, 0, 3), domain, m, s.Alphabet), true
	for i := 0; i < len(addresses); i++ { // a list adds to addresses
		t, err := s.read(addresses[i])
		switch {
		case err != nil:
			return nil, false, err
		case t == nil:
		case strings.HasPrefix(t.Key, spellingsMark):
			keys := strings.Split(t.URL, "\n")
			complete = len(keys) <= MaxSpellings
			for _, key := range keys {
				addresses = append(addresses, Address(domain, key))
			}
		case !m.Loose || t.Custom || t.Key == s.Alphabet.Spell(m.Key):
			fits = append(fits, t)
		}
	}
	return fits, complete, nil
}

func (s *Search) read(address string) (*Target, error) {
	if t, seen := s.seen[address]; seen {
		return t, nil
	}
	t, err := s.Read(address)
	if err != nil {
		return nil, err
	}
	if s.seen == nil {
		s.seen = map[string]*Target{}
	}
	s.seen[address] = t
	return t, nil
}
