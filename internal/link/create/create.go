package link

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"
	"unicode/utf8"

	"pith/internal/account"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/key/keygen"
)

// maxRounds bounds the commits spent on one call. The key generators give up long before.
const maxRounds = 2000

// Request asks for a link.
type Request struct {
	Fields
	Domain   string
	Key      string // empty: generate one
	Strategy keygen.Strategy
	Length   int
	Reuse    bool
	// Err is a fault that the caller has already found in this request, such as a wrong JSON type.
	Err error
}

// Created is the answer to one Request: a link or an error.
type Created struct {
	Link   *Link
	Reused bool
	Err    error
}

// creation is one call of Create. Each round sends every open item to the store in one commit.
type creation struct {
	*Service
	actor      account.Actor
	validation Validation
	started    time.Time
	synced     bool
	recycler   *recycler
	foundBytes int                 // of the existing links that answer requests
	matches    map[comparison]bool // so that a replay hashes each password once
}

// item is one Request on its way to an answer.
type item struct {
	Draft
	Created
	reuse    bool
	length   int
	password *string
	draw     *keygen.Draw // nil for a custom key
	keyed    bool         // Draft.Link has a key worth trying
	spent    bool
}

func (it *item) open() bool { return it.Created.Link == nil && it.Err == nil }

// Create answers each request in order. A bad one does not fail the others.
func (s *Service) Create(ctx context.Context, actor account.Actor, requests []Request, once Idempotency) ([]Created, error) {
	if err := actor.Need(account.Create); err != nil {
		return nil, err
	}
	if len(requests) > MaxBatch {
		return nil, fault.Bad("links", "a batch can hold at most %d links", MaxBatch)
	}
	validation, err := s.validator.Begin(ctx, actor)
	if err == nil {
		err = s.limits.charge(ctx, actor, len(requests))
	}
	if err != nil {
		return nil, err
	}
	c := &creation{Service: s, actor: actor, validation: validation, started: s.now(), matches: map[comparison]bool{}}
	defer c.stopRecycling()

	onceClaims := once.claimsFor(actor, c.started)
	items := make([]*item, len(requests))
	for i, r := range requests {
		it := c.begin(ctx, r)
		items[i] = it
		if !it.open() {
			continue
		}
		id, err := s.ids.Next(ctx)
		if err != nil {
			return nil, err
		}
		it.Draft.Link.ID = ID(id)
		it.Claims = append(onceClaims(i, ID(id)), it.reuseClaims(c.started)...)
	}

	err = c.run(ctx, items)
	if err == nil {
		err = c.rememberReuse(ctx, items)
	}
	results := make([]Created, len(items))
	answered := false
	for i, it := range items {
		if it.open() {
			it.Err = err
		}
		if results[i] = it.Created; it.Created.Link != nil {
			results[i].Link, answered = it.Created.Link.shownTo(actor, it.Draft.Link), true
			c.validation.Policy.mark(results[i].Link)
		}
	}
	// Links that an earlier round stored must be reported, whatever happened to the rest.
	if err != nil && !answered {
		return nil, err
	}
	return results, nil
}

// begin checks a request.
func (c *creation) begin(ctx context.Context, r Request) *item {
	it := &item{reuse: r.Reuse, length: r.Length, password: r.Password, Draft: Draft{Takes: Takes{}}}
	it.Draft.Link = &Link{Owner: c.actor.Owner, CreatedAt: c.started, Settings: Settings{RedirectStatus: DefaultStatus}}
	if it.Err = r.Err; it.Err == nil {
		it.Err = c.describe(ctx, it, r)
	}
	return it
}

func (c *creation) describe(ctx context.Context, it *item, r Request) error {
	l := it.Draft.Link
	if r.URL == nil {
		return fault.Bad("url", "is required")
	}
	if err := checkStranger(c.actor, r); err != nil {
		return err
	}
	fields, err := c.validation.Clean(ctx, r.Fields)
	if err == nil && r.Key != "" {
		l.Origin = Custom
		l.Key, err = CleanKey("key", r.Key)
	}
	if err == nil {
		err = fields.Apply(l, c.started)
	}
	if err != nil {
		return err
	}

	// A fault in the domain is reported last, since the Shlink API then adds it and asks again.
	var domainErr error
	l.Domain, domainErr = c.DomainFor(ctx, c.actor, r.Domain)
	switch {
	case r.Key == "":
		err = c.startDraw(it, r)
	case r.Strategy != "":
		err = fault.Bad("strategy", "is for generated keys; leave out either it or key")
	case r.Length != 0:
		err = fault.Bad("length", "is for generated keys; leave out either it or key")
	}
	if err = cmp.Or(err, domainErr); err != nil {
		return err
	}
	for _, key := range l.Keys() {
		if key != "" {
			if err := c.refuseCapture(ctx, c.actor, l, l.fieldOf(key), key, &c.synced); err != nil {
				return err
			}
		}
	}
	return nil
}

// startDraw readies the item for a generated key.
func (c *creation) startDraw(it *item, r Request) (err error) {
	l := it.Draft.Link
	variant := hashOf(l.identity())
	wanted := keygen.Request{Strategy: r.Strategy, Length: r.Length, URL: l.URL, Variant: binary.BigEndian.Uint64(variant[:])}
	// A hash key would confirm a guess at the destination, and give two people one one-time link.
	if it.draw, err = c.keys.Draw(wanted); err == nil && it.draw.Strategy() == keygen.Hash && l.Guarded() {
		if r.Strategy != "" {
			return fault.Bad("strategy", "hash cannot go with password or max_clicks, since its key gives the destination away")
		}
		wanted.Strategy = keygen.Random
		it.draw, err = c.keys.Draw(wanted)
	}
	if err != nil {
		return err
	}
	l.Origin = Origin(it.draw.Strategy())
	l.Scope = scopeFor(l.Origin, r.Length)
	return nil
}

// fieldOf names the field that holds one of the link's keys.
func (l *Link) fieldOf(key string) string {
	if key == l.Key {
		return "key"
	}
	return "aliases"
}

// reuseClaims marks as exclusive the claims whose holder the request would accept.
func (it *item) reuseClaims(now time.Time) []Claim {
	l := it.Draft.Link
	claims := l.Claims()
	if l.State(now) == Expired {
		return claims // any link with these settings has expired too
	}
	claims[0].Exclusive = it.reuse && it.draw != nil && it.length == 0
	if l.Scope != "" {
		claims[1].Exclusive = it.reuse || l.Origin == Hashed
	}
	return claims
}

func (c *creation) run(ctx context.Context, items []*item) error {
	for range maxRounds {
		var batch []*item
		var drafts []*Draft
		for _, it := range items {
			if it.open() && it.draw != nil && !it.keyed {
				if err := c.chooseKey(ctx, it); err != nil {
					return err
				}
			}
			if it.open() {
				it.Draft.Link.Version, it.Scheme = it.Takes.After(0), c.scheme(it.Draft.Link)
				batch, drafts = append(batch, it), append(drafts, &it.Draft)
			}
		}
		if len(batch) == 0 {
			return nil
		}
		outcomes, err := c.store.Insert(ctx, drafts)
		if err != nil {
			return err
		}
		c.accept(batch, outcomes)
		for i, it := range batch {
			if err := c.recover(ctx, it, outcomes[i]); err != nil {
				return err
			}
			// An existing link may be far larger than the request that found it.
			if outcomes[i].Result != Stored && it.Created.Link != nil {
				c.foundBytes += it.Created.Link.Size()
				if err := limit.ReserveAnswer(ctx, c.actor.Owner, c.foundBytes); err != nil {
					return err
				}
			}
		}
	}
	return fault.New(fault.Unavailable, "", "too many requests are competing for the same keys; try again")
}

// accept answers the items that were stored.
func (c *creation) accept(batch []*item, outcomes []Outcome) {
	var targets []*Target
	for i, it := range batch {
		if outcomes[i].Result != Stored {
			continue
		}
		l := it.Draft.Link
		it.Created.Link = l
		for _, key := range l.Keys() {
			targets = append(targets, l.Record(key, c.started).Target)
		}
		if it.Takes[l.Key] == 0 && it.Scheme != ForeignScheme {
			c.keys.Added(utf8.RuneCountInString(l.Key))
		}
	}
	c.index.Publish(targets)
}
