package redirect

import (
	"context"
	"strconv"
	"time"

	"pith/internal/base/limit"
	"pith/internal/key/keytext"
)

// missPatience is how long a 404 waits for the limit that the nodes share.
const missPatience = 50 * time.Millisecond

// MissLimit is how many unknown keys one address may ask for. The zero value is no limit.
type MissLimit struct {
	*limit.Limiter
	Rate limit.Rate
}

func (d *decision) missQuota() limit.Quota {
	return limit.Quota{Name: "unknown-keys:" + strconv.FormatUint(d.Recorder.Who(d.Address, d.now), 16), Rate: d.Misses.Rate}
}

// heldBack holds for every key, or a 429 would tell a scanner as much as a 404.
func (d *decision) heldBack() time.Duration {
	if d.Misses.Rate.Off() {
		return 0
	}
	return d.Misses.Wait(d.missQuota())
}

func (d *decision) countMiss(ctx context.Context) {
	if d.Misses.Rate.Off() || d.Path == "" || keytext.Reserved(keytext.Decode(d.Path)) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, missPatience)
	defer cancel()
	d.Misses.Take(ctx, 1, d.missQuota())
}
