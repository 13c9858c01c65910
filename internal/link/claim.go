package link

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"pith/internal/account"
)

// idempotencyWindow is how long a request's Idempotency-Key is remembered.
const idempotencyWindow = 24 * time.Hour

// sharedStart bytes are the same in a link's two reuse claims, so that storing both writes one page.
const sharedStart = 4

// ClaimHash names a Claim.
type ClaimHash [16]byte

// Claim is a row in the reverse table, written in the same transaction as its link. The table's
// unique index is what makes reuse and idempotency hold under concurrent requests.
type Claim struct {
	Hash ClaimHash
	// Value is the link's ID or, for a request claim, a fingerprint of the request. Never 0.
	Value int64
	// Exclusive makes the draft fail if the claim is held under another value.
	Exclusive bool
	// Shared marks a claim that several drafts make with one value. It stays if this one fails.
	Shared bool
	// Evict is a holder that was found to be out of date, and is removed first.
	Evict     int64
	ExpiresAt time.Time

	kind claimKind
}

type claimKind int

const (
	reuseClaim   claimKind = iota // these settings are that link
	requestClaim                  // this Idempotency-Key stands for that request
	itemClaim                     // this item of that request made that link or, if negative, reused it
)

// Claims returns the reuse claims that l should hold, the general one first.
func (l *Link) Claims() []Claim {
	if l.Deleted() {
		return nil
	}
	identity := l.identity()
	claims := []Claim{{Hash: hashOf(identity, "reuse"), Value: int64(l.ID)}}
	if l.Scope != "" {
		scoped := hashOf(identity, "reuse", l.Scope)
		copy(scoped[:sharedStart], claims[0].Hash[:])
		claims = append(claims, Claim{Hash: scoped, Value: int64(l.ID)})
	}
	return claims
}

// scopeFor separates requests that any existing link would not satisfy: they ask for a hash key,
// or for a key of a given length.
func scopeFor(origin Origin, length int) string {
	scope := ""
	if origin == Hashed {
		scope = string(Hashed)
	}
	if length > 0 {
		scope += "/" + strconv.Itoa(length)
	}
	return scope
}

// identity encodes owner and settings so that equal bytes mean the same link.
// Stored claims depend on it: add a new setting only where it differs from its default.
func (l *Link) identity() []byte {
	if l.TakenDown { // which is no setting
		l = l.Clone()
		l.TakenDown = false
	}
	expires := ""
	if !l.ExpiresAt.IsZero() {
		expires = strconv.FormatInt(l.ExpiresAt.UnixMicro(), 10)
	}
	b := appendParts(nil, l.Owner, l.URL, l.ExternalID, expires,
		strconv.Itoa(l.RedirectStatus), strconv.FormatBool(l.ForwardQuery), strconv.Itoa(len(l.Tags)))
	b = appendParts(appendParts(b, slices.Sorted(slices.Values(l.Tags))...), l.Domain, l.Encode())
	if l.Team != "" {
		b = appendParts(b, "team", l.Team)
	}
	return b
}

// standsFor reports whether l can be handed to someone who asked for want.
func (l *Link) standsFor(want *Link, now time.Time) bool {
	if l == nil || l.TakenDown || !bytes.Equal(l.identity(), want.identity()) || len(Amend(want.Aliases, nil, l.Keys())) > 0 {
		return false
	}
	state := l.State(now)
	return state == Active || state == Scheduled || state == Disabled
}

// Idempotency makes a repeated request return the first one's links. The zero value does nothing.
type Idempotency struct {
	Key     string
	Request []byte // what a repeat must match
}

// keeperOf names whose Idempotency-Keys an actor shares. A token that is kept to a domain would get a
// link of another one, and all strangers have one owner.
func keeperOf(actor account.Actor) string {
	switch {
	case actor.Role == "":
		return actor.Owner + "\n" + strconv.FormatUint(actor.From, 16)
	case actor.Domain != nil && *actor.Domain != "":
		return actor.Owner + "\n" + *actor.Domain
	}
	return actor.Owner
}

// claimsFor returns a function that gives the claims for the request's i-th link.
func (id Idempotency) claimsFor(actor account.Actor, now time.Time) func(i int, link ID) []Claim {
	if id.Key == "" {
		return func(int, ID) []Claim { return nil }
	}
	owner, sum := keeperOf(actor), hashOf(id.Request)
	fingerprint := int64(binary.BigEndian.Uint64(sum[:])>>1) | 1
	expires := now.Add(idempotencyWindow)
	request := Claim{Hash: hashOf(nil, "request", owner, id.Key), Value: fingerprint, Exclusive: true, Shared: true, ExpiresAt: expires, kind: requestClaim}
	return func(i int, link ID) []Claim {
		hash := hashOf(sum[:], "item", owner, id.Key, strconv.Itoa(i))
		return []Claim{request, {Hash: hash, Value: int64(link), Exclusive: true, ExpiresAt: expires, kind: itemClaim}}
	}
}

func hashOf(body []byte, labels ...string) ClaimHash {
	sum := sha256.Sum256(append(appendParts([]byte{byte(len(labels))}, labels...), body...))
	return ClaimHash(sum[:16])
}

func appendParts(b []byte, parts ...string) []byte {
	for _, p := range parts {
		b = append(binary.AppendUvarint(b, uint64(len(p))), p...)
	}
	return b
}
