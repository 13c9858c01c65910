package redis

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/rueidis"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
)

const (
	// layout is part of every key. Change it when a Target or a state changes shape, so that old and
	// new nodes keep apart.
	layout = "2"
	// entrySeconds expires the entries of links that nobody visits, and of old generations.
	entrySeconds = "604800"
	keysPerFill  = 256
)

// KEYS are the state and the entries to remove; ARGV, the expected state and the new one.
const advanceScript = `if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
for i = 2, #KEYS do redis.call('DEL', KEYS[i]) end
redis.call('SET', KEYS[1], ARGV[2])
return 1`

// KEYS are the state and the entries; ARGV, the fence that the state must start with, and the values.
const fillScript = `if string.sub(redis.call('GET', KEYS[1]) or '', 1, #ARGV[1]) ~= ARGV[1] then return 0 end
for i = 2, #KEYS do redis.call('SET', KEYS[i], ARGV[i], 'EX', ` + entrySeconds + `) end
return 1`

// stateKey holds the partition's hash tag, which puts its entries in the same Cluster slot.
func (c *Client) stateKey(partition int) string {
	return "pith:" + layout + ":{" + c.instance + ":" + strconv.Itoa(partition) + "}"
}

func (c *Client) entryKey(partition int, key string) string { return c.stateKey(partition) + ":" + key }

// Get reads a partition's state and a key's entry in one command.
func (c *Client) Get(ctx context.Context, partition int, key string) (resolve.TierState, *link.Target, error) {
	values, err := c.read(ctx, func(b rueidis.Builder) rueidis.Completed {
		return b.Mget().Key(c.stateKey(partition), c.entryKey(partition, key)).Build()
	})
	if err != nil || len(values) != 2 {
		return resolve.TierState{}, nil, err
	}
	state := decodeState(values[0])
	return state, decodeEntry(values[1], state.Generation, key), nil
}

// States reads every partition's state.
func (c *Client) States(ctx context.Context) ([resolve.Partitions]*resolve.TierState, error) {
	return c.states(ctx, func(b rueidis.Builder, partition int) rueidis.Completed {
		return b.Get().Key(c.stateKey(partition)).Build()
	})
}

// Advance applies each advance whose partition is still in the expected state.
func (c *Client) Advance(ctx context.Context, advances []resolve.TierAdvance) error {
	calls := make([]call, len(advances))
	for i, a := range advances {
		calls[i] = call{keys: []string{c.stateKey(a.Partition)}, args: []string{encodeState(a.From), encodeState(a.To)}}
		for _, key := range a.Withdraw {
			calls[i].keys = append(calls[i].keys, c.entryKey(a.Partition, key))
		}
	}
	_, err := c.eval(ctx, advanceScript, calls...)
	return err
}

// Fill applies each fill whose partition's state still starts with the fill's fence.
func (c *Client) Fill(ctx context.Context, fills []resolve.TierFill) error {
	var calls []call
	for _, f := range fills {
		for targets := range slices.Chunk(f.Targets, keysPerFill) {
			next := call{keys: []string{c.stateKey(f.Partition)}, args: []string{encodeFence(f.Fence)}}
			for _, t := range targets {
				value, err := json.Marshal(t)
				if err != nil {
					return err
				}
				next.keys = append(next.keys, c.entryKey(f.Partition, t.Address()))
				next.args = append(next.args, encodeGeneration(f.Fence.Generation)+string(value))
			}
			calls = append(calls, next)
		}
	}
	_, err := c.eval(ctx, fillScript, calls...)
	return err
}

// decodeEntry returns nil for an entry that is absent, of another generation, or damaged.
func decodeEntry(text string, generation uint64, key string) *link.Target {
	value, current := strings.CutPrefix(text, encodeGeneration(generation))
	t := &link.Target{}
	if !current || json.Unmarshal([]byte(value), t) != nil || t.Address() != key {
		return nil
	}
	return t
}
