package redis

import (
	"context"
	"strconv"
)

// The key holds the next free ID. IDs are compared as text, since Lua's numbers have only 53 bits.
const leaseScript = `local start = redis.call('GET', KEYS[1]) or '0'
if #start < #ARGV[1] or (#start == #ARGV[1] and start < ARGV[1]) then start = ARGV[1] end
redis.call('SET', KEYS[1], start)
redis.call('INCRBY', KEYS[1], ARGV[2])
return start`

// Lease reserves n consecutive IDs, none below floor.
func (c *Client) Lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	results, err := c.eval(ctx, leaseScript, call{
		keys: []string{"pith:counter:" + c.instance + ":" + counter},
		args: []string{strconv.FormatInt(floor, 10), strconv.FormatInt(n, 10)},
	})
	if err != nil {
		return 0, err
	}
	return results[0].AsInt64()
}
