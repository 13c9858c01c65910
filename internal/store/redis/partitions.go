package redis

import (
	"context"
	"encoding/binary"

	"github.com/redis/rueidis"

	"pith/internal/lookup/resolve"
)

// partitionCommand builds a command for one partition.
type partitionCommand func(b rueidis.Builder, partition int) rueidis.Completed

func (c *Client) eachPartition(ctx context.Context, build partitionCommand) ([]rueidis.RedisResult, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	commands := make(rueidis.Commands, resolve.Partitions)
	for partition := range commands {
		commands[partition] = build(conn.B(), partition)
	}
	return conn.DoMulti(ctx, commands...), nil
}

func (c *Client) states(ctx context.Context, get partitionCommand) (states [resolve.Partitions]*resolve.TierState, failure error) {
	results, failure := c.eachPartition(ctx, get)
	for partition, r := range results {
		if text, err := r.ToString(); err == nil || rueidis.IsRedisNil(err) {
			states[partition] = new(decodeState(text))
		} else {
			failure = err
		}
	}
	return states, failure
}

func encodeGeneration(generation uint64) string {
	return string(binary.BigEndian.AppendUint64(nil, generation))
}

func appendCursors(b []byte, cursors resolve.Cursors) []byte {
	for _, seq := range cursors {
		b = binary.BigEndian.AppendUint64(b, uint64(seq))
	}
	return b
}

func encodeFence(f resolve.TierFence) string {
	return encodeGeneration(f.Generation) + string(appendCursors(nil, f.Edits))
}

func encodeState(s resolve.TierState) string {
	if s.Generation == 0 {
		return ""
	}
	return encodeFence(s.TierFence) + string(appendCursors(appendCursors(nil, s.Watermark), s.Marks))
}

func decodeState(text string) (s resolve.TierState) {
	if len(text) != 8*(1+3*resolve.Lanes) {
		return s
	}
	s.Generation = wordAt(text, 0)
	s.Edits, s.Watermark, s.Marks = cursorsAt(text, 1), cursorsAt(text, 1+resolve.Lanes), cursorsAt(text, 1+2*resolve.Lanes)
	return s
}

func wordAt(text string, word int) uint64 {
	return binary.BigEndian.Uint64([]byte(text[8*word : 8*word+8]))
}

func cursorsAt(text string, word int) (c resolve.Cursors) {
	for lane := range c {
		c[lane] = int64(wordAt(text, word+lane))
	}
	return c
}
