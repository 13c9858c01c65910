package server

import (
	"context"
	"log/slog"
	"sync/atomic"

	"pith/internal/link"
	"pith/internal/lookup/resolve"
)

const (
	// fewestQuestions is how many keys a command asks about before it considers a filter.
	fewestQuestions = 4096
	// keysPerQuestion is about how many keys a filter loads in the time that it takes to look one up.
	keysPerQuestion  = 8
	localFilterBytes = 256 << 20
	// localFilterKeys spares an import of a million links from loading its filter again as it grows.
	localFilterKeys = 1 << 21
)

// localIndex is the link.Index of a command. It asks the database every time, until the command has asked
// about so many keys that loading a filter, as a server does, costs no more than it has spent so far.
type localIndex struct {
	link.NoIndex
	ctx  context.Context
	core *core

	questions atomic.Int64
	resolver  atomic.Pointer[resolve.Resolver]
}

func newLocalIndex(ctx context.Context, c *core) *localIndex {
	return &localIndex{NoIndex: link.NoIndex{Store: c.store}, ctx: ctx, core: c}
}

func (x *localIndex) Presence(address string) link.Presence {
	if r := x.resolver.Load(); r != nil {
		return r.Presence(address)
	}
	if n := x.questions.Add(1); n >= fewestQuestions && n&(n-1) == 0 { // each time the number doubles
		x.considerFilter(n)
	}
	return link.Unknown
}

// considerFilter starts to load a filter, if that is worth while. Without one the command is only slower,
// so errors are left for its own queries to meet.
func (x *localIndex) considerFilter(questions int64) {
	c := x.core
	if counts, err := c.store.KeyCounts(x.ctx); err != nil || counts.Total() > keysPerQuestion*questions {
		return
	}
	r, err := resolve.Start(x.ctx, resolve.Options{
		Source: c.store, Keys: c.keys, DefaultHost: c.base.Host(), Now: c.Now, Log: slog.New(slog.DiscardHandler),
		CacheEntries: 1, CacheBytes: 1, FilterBytes: localFilterBytes, FilterKeys: localFilterKeys, MissRate: 1,
	})
	if err == nil && !x.resolver.CompareAndSwap(nil, r) {
		r.Close()
	}
}

func (x *localIndex) Sync(ctx context.Context) error {
	if r := x.resolver.Load(); r != nil {
		return r.Sync(ctx)
	}
	return nil
}

func (x *localIndex) close() {
	if r := x.resolver.Load(); r != nil {
		r.Close()
	}
}
