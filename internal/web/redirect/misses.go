package redirect

import (
	"context"
	"strconv"
	"time"

	"pith/internal/base/limit"
	"pith/internal/key/keytext"
)

// missTimeout is how long a 404 waits for the rate limit in the shared store.
const missTimeout = 50 * time.Millisecond

// MissLimit is how many unknown keys one address may ask for. The zero value is no limit.
type MissLimit struct {
	*limit.Limiter
	Rate limit.Rate
}

func (d *decision) missQuota() limit.Quota {
	return limit.Quota{Name: "unknown-keys:" + strconv.FormatUint(d.Recorder.Who(d.Address, d.now), 16), Rate: d.Misses.Rate}
}

// missLimitWait is how long an address that is over the limit must wait. It applies to known keys too,
// or a 429 would tell a scanner that a key is unknown.
func (d *decision) missLimitWait() time.Duration {
	if d.Misses.Rate.Off() {
		return 0
	}
	return d.Misses.Wait(d.missQuota())
}

func (d *decision) countMiss(ctx context.Context) {
	if d.Misses.Rate.Off() || d.Path == "" || keytext.Reserved(keytext.Decode(d.Path)) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, missTimeout)
	defer cancel()
	d.Misses.Take(ctx, 1, d.missQuota())
}
