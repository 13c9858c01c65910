package linkimport

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/link/keyrights"
)

// importedKey also lets through the punctuation that other services allow, since the key may be in print.
func importedKey(raw string) (string, error) {
	key, err := link.CleanKey("key", raw)
	if err == nil || keytext.Reserved(raw) {
		return key, err
	}
	key = norm.NFC.String(raw)
	tame := strings.Map(func(r rune) rune {
		if (unicode.IsPunct(r) || unicode.IsSymbol(r)) && r != utf8.RuneError && !strings.ContainsRune(`/\?#:=`, r) && keytext.CheckAlphabetRune(r) != nil {
			return '_'
		}
		return r
	}, key)
	if _, err := keytext.Check(tame); err != nil {
		return "", fault.Bad("key", "%.140q cannot be used: %v", raw, err)
	}
	return key, nil
}

// mayHave says why want cannot have a key. One that was deleted here stays so, or the last import
// before a cut-over would undo a clean-up.
func (b *batch) mayHave(ctx context.Context, want *link.Link, key string, holder *link.Target, forwards bool) error {
	if holder == nil {
		return b.refuseImportedCapture(ctx, want, key)
	}
	err := keyrights.MayReplace(b.actor, want, "key", holder)
	switch l := b.linkAt(want.Domain, key); {
	case err == nil && !b.mode.Overwrite:
		return fault.New(fault.Conflict, "key", "%q has been deleted here; to bring it back, pass --overwrite", key)
	case l != nil && l.Key != key:
		return fault.New(fault.Conflict, "key", "%q is already an alias of %q, which leads to %.200s", key, l.Key, l.URL)
	case l != nil && l.URL != want.URL && !b.mode.Overwrite:
		return fault.New(fault.Conflict, "key", "%q already leads to %.200s; to change that, pass --overwrite", key, l.URL)
	case err == nil && forwards:
		return b.creation.KeyCheck.PathsUnder(ctx, want, "key", key)
	}
	return err
}

// refuseImportedCapture is refuseCapture, except between keys of one import that differ only in case or,
// in an admin's import, between any of its keys. The other service kept those apart, and each may be in print.
func (b *batch) refuseImportedCapture(ctx context.Context, want *link.Link, key string) error {
	victim, err := b.Creator.KeyRights.CapturedBy(ctx, want.Owner, want.Domain, key)
	if err != nil {
		return err
	}
	refusal := keyrights.MayCapture(b.actor, want, "key", key, victim)
	if refusal != nil && (b.actor.Role == account.AdminRole || keytext.Fold(victim.Key) == keytext.Fold(key)) && b.noted(victim.Address()) {
		return nil
	}
	return refusal
}

// noteKey remembers that this import holds a key. Rows that name no owner all have the same one, and
// so cannot capture each other's visits.
func (b *batch) noteKey(a *pendingRow, key string) {
	if a.Owner != nil {
		b.mode.Count("key " + link.Address(a.want.Domain, key))
	}
}

// noted reports whether noteKey has seen the address. Count also counts this question, so a second
// counter keeps the number of questions.
func (b *batch) noted(address string) bool {
	return b.mode.Count("key "+address) > b.mode.Count("asked "+address)
}
