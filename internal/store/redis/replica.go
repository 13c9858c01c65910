package redis

import (
	"context"
	"errors"
	"strconv"

	"github.com/redis/rueidis"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
)

const (
	// replicaLayout is part of every key of a Replica. Change it when an entry, a domain or a field changes shape.
	replicaLayout = "1"
	// replicaSeconds expires a Replica that no node keeps any more, since purges no longer reach it.
	replicaSeconds = "604800"
	// Besides its entries, a partition's hash has these fields, which are no key's address.
	stateField, progressField = "\nstate", "\nprogress"
)

// KEYS is the hash; ARGV, the expected state, the new one, and addresses with their entries. A state starts
// with its generation.
const replicaAdvanceScript = `if (redis.call('HGET', KEYS[1], '\nstate') or '') ~= ARGV[1] then return 0 end
local restart = string.sub(ARGV[1], 1, 8) ~= string.sub(ARGV[2], 1, 8)
if restart then redis.call('UNLINK', KEYS[1]) end
for i = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i+1]) end
redis.call('HSET', KEYS[1], '\nstate', ARGV[2])
if restart then redis.call('EXPIRE', KEYS[1], ` + replicaSeconds + `) end
return 1`

// ifSameGeneration starts a script whose first argument is the expected generation.
const ifSameGeneration = `if string.sub(redis.call('HGET', KEYS[1], '\nstate') or '', 1, 8) ~= ARGV[1] then return 0 end
`

// ARGV goes on with the expected progress, the new one, and addresses with their entries. An entry that is
// there already came from the feed, and may be newer.
const copyScript = ifSameGeneration + `if (redis.call('HGET', KEYS[1], '\nprogress') or '') ~= ARGV[2] then return 0 end
for i = 4, #ARGV, 2 do redis.call('HSETNX', KEYS[1], ARGV[i], ARGV[i+1]) end
redis.call('HSET', KEYS[1], '\nprogress', ARGV[3])
return 1`

// readRunID gets the name of the server's process. A restart and a failover both change it, and they are how
// a server comes to have old data.
const readRunID = `local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
`

// vouchScript must work on a Redis that is full, since that Redis misses changes. Past maxmemory, Redis refuses a
// script only at its first write, and never for a deletion.
const vouchScript = ifSameGeneration + readRunID + `redis.call('HDEL', KEYS[1], '\nknown')
redis.call('HSET', KEYS[1], '\nrun', run, '\nknown', ARGV[2])
redis.call('EXPIRE', KEYS[1], ` + replicaSeconds + `)
return 1`

const surveyScript = readRunID + `local v = redis.call('HMGET', KEYS[1], '\nstate', '\nprogress', '\nknown', '\nrun')
return {v[1] or '', v[2] or '', v[3] or '', v[4] == run and 'vouched' or ''}`

var errOddReply = errors.New("unexpected reply from Redis")

// Replica implements resolve.Replica. A partition is one hash, so that Redis can only evict the whole of it.
type Replica struct{ client *Client }

// Replica returns the store of every key, which shares nothing with the Client's own cache.
func (c *Client) Replica() Replica { return Replica{c} }

func (r Replica) hash(partition int) string {
	return "pith:all:" + replicaLayout + ":{" + r.client.instance + ":" + strconv.Itoa(partition) + "}"
}

// Read implements resolve.Replica.
func (r Replica) Read(ctx context.Context, partition int, key string) (state resolve.TierState, full bool, t *link.Target, err error) {
	values, err := r.client.read(ctx, func(b rueidis.Builder) rueidis.Completed {
		return b.Hmget().Key(r.hash(partition)).Field(stateField, progressField, key).Build()
	})
	if err == nil && len(values) != 3 {
		err = errOddReply
	}
	if err != nil {
		return state, false, nil, err
	}
	if values[2] != "" {
		t, err = decodeTarget(key, values[2])
	}
	return decodeState(values[0]), decodeProgress(values[1]).Done, t, err
}

// States implements resolve.Replica.
func (r Replica) States(ctx context.Context) ([resolve.Partitions]*resolve.TierState, error) {
	return r.client.states(ctx, func(b rueidis.Builder, partition int) rueidis.Completed {
		return b.Hget().Key(r.hash(partition)).Field(stateField).Build()
	})
}

// Advance implements resolve.Replica.
func (r Replica) Advance(ctx context.Context, advances []resolve.TierAdvance) error {
	calls := make([]call, len(advances))
	for i, a := range advances {
		calls[i] = call{keys: []string{r.hash(a.Partition)}, args: []string{encodeState(a.From), encodeState(a.To)}}
		for address, t := range a.Store {
			calls[i].args = append(calls[i].args, address, encodeTarget(t))
		}
	}
	_, err := r.client.eval(ctx, replicaAdvanceScript, calls...)
	return err
}

// Copy implements resolve.Replica.
func (r Replica) Copy(ctx context.Context, copies []resolve.Copy) (bool, error) {
	calls := make([]call, len(copies))
	for i, c := range copies {
		calls[i] = call{keys: []string{r.hash(c.Partition)}, args: []string{encodeGeneration(c.Generation), encodeProgress(c.From), encodeProgress(c.To)}}
		for _, t := range c.Targets {
			calls[i].args = append(calls[i].args, t.Address(), encodeTarget(t))
		}
	}
	results, err := r.client.eval(ctx, copyScript, calls...)
	if err != nil {
		return false, err
	}
	return results[0].AsBool()
}

// Vouch implements resolve.Replica.
func (r Replica) Vouch(ctx context.Context, vouches []resolve.Vouch) error {
	calls := make([]call, len(vouches))
	for i, v := range vouches {
		calls[i] = call{keys: []string{r.hash(v.Partition)}, args: []string{encodeGeneration(v.Generation), encodeKnown(v.Known)}}
	}
	_, err := r.client.eval(ctx, vouchScript, calls...)
	return err
}

// Survey implements resolve.Replica.
func (r Replica) Survey(ctx context.Context) (infos [resolve.Partitions]*resolve.PartitionInfo, failure error) {
	results, err := r.client.eachPartition(ctx, func(b rueidis.Builder, partition int) rueidis.Completed {
		return b.Eval().Script(surveyScript).Numkeys(1).Key(r.hash(partition)).Build()
	})
	if err != nil {
		return infos, err
	}
	for partition, result := range results {
		switch v, err := result.AsStrSlice(); {
		case err != nil:
			failure = err
		case len(v) != 4:
			failure = errOddReply
		default:
			infos[partition] = &resolve.PartitionInfo{TierState: decodeState(v[0]), Progress: decodeProgress(v[1]), Known: decodeKnown(v[2]), Vouched: v[3] != ""}
		}
	}
	return infos, failure
}
