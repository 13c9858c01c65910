package create

import (
	"encoding/binary"
	"strconv"
	"time"

	"pith/internal/account"
	"pith/internal/link"
)

// idempotencyWindow is how long a request's Idempotency-Key is remembered.
const idempotencyWindow = 24 * time.Hour

// Idempotency makes a repeated request return the first one's links. The zero value does nothing.
type Idempotency struct {
	Key     string
	Request []byte // what a repeat must match
}

// idempotencyOwner names the namespace of an actor's Idempotency-Keys. Anonymous callers all have one owner,
// so each network gets its own. So does a token that is limited to a domain, which could otherwise be
// answered with another domain's link.
func idempotencyOwner(actor account.Actor) string {
	switch {
	case actor.Role == "":
		return actor.Owner + "\n" + strconv.FormatUint(actor.From, 16)
	case actor.Domain != nil && *actor.Domain != "":
		return actor.Owner + "\n" + *actor.Domain
	}
	return actor.Owner
}

// claimsFor returns a function that gives the claims for the request's i-th link.
func (id Idempotency) claimsFor(actor account.Actor, now time.Time) func(i int, made link.ID) []link.Claim {
	if id.Key == "" {
		return func(int, link.ID) []link.Claim { return nil }
	}
	owner, sum := idempotencyOwner(actor), link.HashOf(id.Request)
	fingerprint := int64(binary.BigEndian.Uint64(sum[:])>>1) | 1
	expires := now.Add(idempotencyWindow)
	request := link.Claim{Hash: link.HashOf(nil, "request", owner, id.Key), Value: fingerprint, Exclusive: true, Shared: true, ExpiresAt: expires, Kind: link.RequestClaim}
	return func(i int, made link.ID) []link.Claim {
		hash := link.HashOf(sum[:], "item", owner, id.Key, strconv.Itoa(i))
		return []link.Claim{request, {Hash: hash, Value: int64(made), Exclusive: true, ExpiresAt: expires, Kind: link.ItemClaim}}
	}
}
