package link

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"pith/internal/account"
	"pith/internal/base/fault"
)

// Import is a link as another service had it.
type Import struct {
	Fields
	Domain string
	// Keys has the main key first. With none, one is generated.
	Keys []string
	// Joining are the keys of other rows, which become aliases only if one of Keys comes in.
	Joining   []string
	CreatedAt time.Time // zero: now
	// Clicks is the other service's total, if it is known.
	Clicks *int64
	// OwnClicks means that the total may be this instance's own count, which an existing link has already.
	OwnClicks bool
	// Locked means that it had a password. Until it has one here, it is disabled.
	Locked bool
	// Through holds the short links of this instance that it may lead to, since they came in with it.
	Through []string
	// Copied is the destination at the end of Through. A link here that leads straight there is the same link.
	Copied string
}

// ImportMode holds for every call of one import.
type ImportMode struct {
	Overwrite, DryRun bool
	// Planned are domains that a dry run takes to exist.
	Planned []string
	// Headroom, if set, is what a dry run uses up in place of the rate limits.
	Headroom *Headroom
	// Count returns how many times it has been called with name. It tells equal rows with no key apart.
	Count func(name string) uint64
}

// Arrival says what became of an Import.
type Arrival int

// The arrivals.
const (
	Unchanged Arrival = iota
	Added
	Updated
	Differs    // the link is here with other settings, which were left as they are
	Unfinished // the call failed before it had stored anything of this one
)

// Imported is the answer to one Import.
type Imported struct {
	Arrival Arrival
	ID      ID
	// Keys are those of the Import that lead to the link. Lost says why each of the others does not.
	Keys []string
	Lost []error
	// NotJoined says why a key in Joining does not. The others are among Keys.
	NotJoined map[string]error
	// URL is where the link leads afterwards. Was is where it led before, if that is another place.
	URL, Was string
	Err      error
}

// ImportStore is what an import needs, to work on many links at a time.
type ImportStore interface {
	// Targets returns, by address, those of the keys that were ever used.
	Targets(ctx context.Context, addresses []string) (map[string]*Target, error)
	// Holders returns the values of those of the claims that are held.
	Holders(ctx context.Context, hashes []ClaimHash) (map[ClaimHash]int64, error)
	// Links returns those that exist, in any order.
	Links(ctx context.Context, ids []ID) ([]*Link, error)
	// SetImportedClicks replaces each link's ImportedClicks, and moves Clicks and FreeClicks by as much.
	SetImportedClicks(ctx context.Context, totals map[ID]int64) error
}

// importing is one call of Import.
type importing struct {
	*creation
	mode    ImportMode
	known   *knowledge
	clicks  map[ID]int64 // to be refreshed
	stopped error        // by a limit
}

// arrival is one Import on its way to an answer.
type arrival struct {
	Import
	Imported
	want  *Link
	claim Claim // by which a link with no key of its own is found again
	item  *item // if a link is to be made
	// totalOnly means that nothing of it has been stored until the totals are.
	totalOnly bool
}

// Import answers the imports in order. No two may share a key. If it fails midway, or a limit on
// new links is reached, it returns the answers so far together with the error.
func (s *Service) Import(ctx context.Context, actor account.Actor, imports []Import, mode ImportMode) ([]Imported, error) {
	b, err := s.newImporting(ctx, actor, mode)
	if err != nil {
		return nil, err
	}
	defer b.stopRecycling()
	arrivals := make([]*arrival, len(imports))
	for i, im := range imports {
		arrivals[i] = &arrival{Import: im}
		if err := arrivals[i].fail(b.prepare(ctx, arrivals[i])); err != nil {
			return nil, err
		}
	}
	if err := b.known.learn(ctx, s.store, arrivals); err != nil {
		return nil, err
	}
	var items []*item
	for i, a := range arrivals {
		if a.Err == nil {
			err = a.fail(b.settle(ctx, a))
		}
		if err != nil || b.stopped != nil {
			arrivals = arrivals[:i]
			break
		}
		if a.item != nil {
			items = append(items, a.item)
		}
	}
	if err == nil {
		err = b.run(ctx, items)
	}
	if err == nil && len(b.clicks) > 0 && !mode.DryRun {
		err = s.store.SetImportedClicks(ctx, b.clicks)
	}
	totalsStored := err == nil
	answers := make([]Imported, len(arrivals))
	for i, a := range arrivals {
		err = cmp.Or(err, a.conclude(totalsStored))
		answers[i] = a.Imported
	}
	return answers, cmp.Or(err, b.stopped)
}

// CheckFields returns the fault that fields would cause in any link of the actor's.
func (s *Service) CheckFields(ctx context.Context, actor account.Actor, f Fields) error {
	_, err := s.validator.Clean(ctx, actor, f)
	return err
}

func (s *Service) newImporting(ctx context.Context, actor account.Actor, mode ImportMode) (*importing, error) {
	if err := actor.Need(account.Write); err != nil {
		return nil, err
	}
	known, err := newKnowledge(ctx, s, mode)
	if err != nil {
		return nil, err
	}
	informed := *s
	validator := *s.validator
	validator.Index = known
	informed.index, informed.validator = known, &validator
	validation, err := validator.Begin(ctx, actor)
	c := &creation{Service: &informed, actor: actor, validation: validation, started: s.now(), synced: true, matches: map[comparison]bool{}}
	return &importing{creation: c, mode: mode, known: known, clicks: map[ID]int64{}}, err
}

// fail keeps an error that is the row's own, and returns any other.
func (a *arrival) fail(err error) error {
	if fault.Is(err, fault.Internal) || fault.Is(err, fault.Unavailable) {
		return err
	}
	a.Err = err
	return nil
}

// prepare makes the link that the Import asks for.
func (b *importing) prepare(ctx context.Context, a *arrival) (err error) {
	l := &Link{Owner: b.actor.Owner, Origin: Custom, CreatedAt: b.started, Settings: Settings{RedirectStatus: DefaultStatus}}
	if !a.CreatedAt.IsZero() && a.CreatedAt.Before(b.started) {
		l.CreatedAt = StoredTime(a.CreatedAt)
	}
	if a.Fields.URL == nil {
		return fault.Bad("url", "is required")
	}
	if a.Fields = a.ExemptingURLs(a.Through); len(a.Joining) > 0 {
		a.NotJoined = map[string]error{}
	}
	if a.Copied != "" {
		a.Copied, _ = b.urls.Normalize(a.Copied) // a bad one is reported with its own row
	}
	if a.Fields, err = b.validation.Clean(ctx, a.Fields); err != nil {
		return err
	}
	if l.Domain, err = b.DomainFor(ctx, b.actor, a.Domain); err != nil {
		return err
	}
	var keys []string
	for _, raw := range a.Import.Keys {
		if key, err := importedKey(raw); err != nil {
			a.Lost = append(a.Lost, err)
		} else {
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 {
		l.Key, l.Aliases = keys[0], keys[1:]
	} else if len(a.Lost) > 0 {
		return a.Lost[0]
	}
	if err := a.fieldsFor(l).Apply(l, b.started); err != nil {
		return err
	}
	if a.want = l; l.Key == "" {
		name := hashOf(l.identity(), "import", l.Title, l.Notes)
		a.claim = Claim{Hash: hashOf(name[:], "import", strconv.FormatUint(b.mode.Count(string(name[:])), 10)), Exclusive: true, kind: itemClaim}
	}
	return nil
}

func (a *arrival) fieldsFor(l *Link) Fields {
	f := a.Fields
	if a.Locked && l.PasswordHash == "" {
		f.Disabled = new(true)
	}
	return f
}

// add readies a new link for its commit.
func (b *importing) add(ctx context.Context, a *arrival, free []string, takes Takes) error {
	l := a.want
	a.Arrival, a.Imported.Keys, a.Imported.URL = Added, free, l.URL
	if b.stopped = b.charge(ctx); b.stopped != nil {
		return nil //nolint:nilerr // it ends the call, and is not the row's fault
	}
	if b.mode.DryRun {
		return b.foreseeReuse(ctx, a)
	}
	id, err := b.ids.Next(ctx)
	if err != nil {
		return err
	}
	l.ID = ID(id)
	if a.Clicks != nil {
		l.ImportedClicks, l.Clicks, l.FreeClicks = *a.Clicks, *a.Clicks, *a.Clicks
	}
	it := &item{Draft: Draft{Link: l, Takes: takes}}
	if len(free) > 0 {
		l.Key, l.Aliases, it.reuse = free[0], slices.Clone(free[1:]), true // in case another import is making it
	} else {
		a.claim.Value = int64(l.ID)
		it.Claims = []Claim{a.claim}
		if err := b.startDraw(it, Request{}); err != nil {
			return err
		}
	}
	it.Claims, a.item = append(it.Claims, it.reuseClaims(b.started)...), it
	return nil
}

// foreseeReuse tells a dry run what a commit would: with hash keys, equal rows with no key share one link.
func (b *importing) foreseeReuse(ctx context.Context, a *arrival) error {
	if a.want.Key != "" {
		return nil
	}
	it := &item{Draft: Draft{Link: a.want}}
	if err := b.startDraw(it, Request{}); err != nil {
		return err
	}
	it.Claims = it.reuseClaims(b.started)
	i := slices.IndexFunc(it.Claims, func(c Claim) bool { return c.Exclusive })
	if i < 0 {
		return nil
	}
	err := b.consultClaims(ctx, it)
	if it.Reused || b.mode.Count(string(it.Claims[i].Hash[:])) > 1 {
		a.Arrival = Unchanged
	}
	return err
}

// conclude takes in what the commits have made of the arrival.
func (a *arrival) conclude(totalsStored bool) (err error) {
	switch it := a.item; {
	case it == nil:
		if a.totalOnly && !totalsStored {
			a.Arrival = Unfinished
		}
	case it.Created.Link == nil:
		if err = a.fail(it.Err); a.Err == nil {
			a.Arrival = Unfinished
		}
	default:
		if a.ID = it.Created.Link.ID; a.ID != a.want.ID {
			a.Arrival = Unchanged
		}
	}
	return err
}
