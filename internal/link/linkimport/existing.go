package link

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pith/internal/base/fault"
	"pith/internal/key/keytext"
)

// importedKey also lets through the punctuation that other services allow, since the key may be in print.
func importedKey(raw string) (string, error) {
	key, err := CleanKey("key", raw)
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

// settle decides whether the link is here already, and which of its keys it can have.
func (b *importing) settle(ctx context.Context, a *arrival) error {
	if a.want.Key == "" {
		return b.settleKeyless(ctx, a)
	}
	existing := b.existing(a)
	forwards := a.want.ForwardPath || existing != nil && existing.ForwardPath && a.ForwardPath == nil
	var free []string
	takes := Takes{}
	// take returns a Conflict if the link cannot have the key.
	take := func(key string) error {
		holder := b.known.targets[Address(a.want.Domain, key)]
		if holder != nil && !holder.Deleted && existing != nil && holder.LinkID == existing.ID {
			a.Imported.Keys = append(a.Imported.Keys, key)
			b.noteKey(a, key)
			return nil
		}
		if err := b.mayHave(ctx, a.want, key, holder, forwards); err != nil {
			return err
		}
		b.noteKey(a, key)
		if free = append(free, key); holder != nil {
			takes[key] = holder.Version
		}
		return nil
	}
	for _, key := range a.want.Keys() {
		if err := take(key); fault.Is(err, fault.Conflict) {
			a.Lost = append(a.Lost, err)
		} else if err != nil {
			return err
		}
	}
	if existing == nil && len(free) == 0 {
		return a.Lost[0]
	}
	for _, raw := range a.Joining {
		key, err := importedKey(raw)
		if err == nil {
			err = (&Link{Key: key, Settings: a.want.Settings}).CheckWhole()
		}
		if err == nil {
			err = take(key)
		}
		if fault.Is(err, fault.Conflict) || fault.Is(err, fault.Invalid) {
			a.NotJoined[raw] = err
		} else if err != nil {
			return err
		}
	}
	if existing != nil {
		return b.update(ctx, a, existing, free)
	}
	return b.add(ctx, a, free, takes)
}

func (b *importing) settleKeyless(ctx context.Context, a *arrival) error {
	holder := b.known.holders[a.claim.Hash]
	switch l := b.known.links[ID(holder)]; {
	case l != nil && !l.Deleted() && reaches(b.actor, l):
		return b.update(ctx, a, l, nil)
	case l != nil && !b.mode.Overwrite:
		return fault.New(fault.Conflict, "", "came in before as %q, and has been deleted or handed over since; to make it again, pass --overwrite", l.Key)
	}
	a.claim.Evict = holder
	return b.add(ctx, a, nil, Takes{})
}

// existing returns the link that an earlier import made of the arrival, or else the one that it is to
// overwrite. That is never one that holds a key only as an alias: its other keys would change too.
func (b *importing) existing(a *arrival) (found *Link) {
	want, keys := a.want, a.want.Keys()
	for _, key := range keys {
		switch l := b.linkAt(want.Domain, key); {
		case l == nil:
		case l.URL == want.URL, l.URL == a.Copied && l.Key == key:
			return l
		case found == nil && b.mode.Overwrite && slices.Contains(keys, l.Key):
			found = l
		}
	}
	return found
}

// linkAt returns the link that a key leads to, if it is within the actor's reach.
func (b *importing) linkAt(domain, key string) *Link {
	if t := b.known.targets[Address(domain, key)]; t != nil && !t.Deleted {
		if l := b.known.links[t.LinkID]; l != nil && !l.Deleted() && reaches(b.actor, l) {
			return l
		}
	}
	return nil
}

// mayHave says why want cannot have a key. One that was deleted here stays so, or the last import
// before a cut-over would undo a clean-up.
func (b *importing) mayHave(ctx context.Context, want *Link, key string, holder *Target, forwards bool) error {
	if holder == nil {
		return b.refuseImportedCapture(ctx, want, key)
	}
	err := mayReplace(b.actor, want, "key", holder)
	switch l := b.linkAt(want.Domain, key); {
	case err == nil && !b.mode.Overwrite:
		return fault.New(fault.Conflict, "key", "%q has been deleted here; to bring it back, pass --overwrite", key)
	case l != nil && l.Key != key:
		return fault.New(fault.Conflict, "key", "%q is already an alias of %q, which leads to %.200s", key, l.Key, l.URL)
	case l != nil && l.URL != want.URL && !b.mode.Overwrite:
		return fault.New(fault.Conflict, "key", "%q already leads to %.200s; to change that, pass --overwrite", key, l.URL)
	case err == nil && forwards:
		return b.refuseForwarding(ctx, b.actor, want, "key", key, &b.synced)
	}
	return err
}

// update gives a link that is here the keys that it lacks and the new total, and its settings only if asked.
func (b *importing) update(ctx context.Context, a *arrival, l *Link, free []string) error {
	a.ID = l.ID
	changes := func(l *Link) Fields {
		var f Fields
		if b.mode.Overwrite {
			f = a.fieldsFor(l)
		}
		f.AddAliases = free
		return f
	}
	change := func(l *Link) (Verdict, error) {
		if l.Deleted() {
			return Keep, Ref{Name: l.Key}.deleted(l.TakenDown)
		}
		return l.edit(changes(l), b.now())
	}
	after := l.Clone()
	verdict, err := permitted(b.actor, change)(after)
	switch {
	case verdict != Save || err != nil:
	case b.mode.DryRun:
		_, err = b.admit(ctx, b.actor, l, changes(l))
	default:
		_, err = b.editKeys(ctx, b.actor, l, changes(l), EditAction, change)
	}
	if err != nil {
		return err
	}
	if a.Imported.URL = after.URL; after.URL != l.URL {
		a.Was = l.URL
	}
	if a.want.Key == "" {
		a.Imported.Keys = []string{l.Key}
	}
	if a.Imported.Keys = append(a.Imported.Keys, free...); verdict == Save {
		a.Arrival = Updated
	}
	if a.Clicks != nil && !a.OwnClicks && *a.Clicks != l.ImportedClicks {
		a.Arrival, a.totalOnly, b.clicks[l.ID] = Updated, verdict != Save, *a.Clicks
	}
	if other, err := l.Clone().edit(a.fieldsFor(l), b.started); !b.mode.Overwrite && (other == Save || err != nil) {
		a.Arrival = Differs
	}
	return nil
}
