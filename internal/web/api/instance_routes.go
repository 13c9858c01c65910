package api

import (
	"context"
	"net/http"

	"pith/internal/account"
	"pith/internal/key/keygen"
)

// Instance gives the server's version and public URL.
type Instance struct {
	Version   string `json:"version"`
	PublicURL string `json:"public_url" doc:"What the default domain's short URLs start with."`
}

// KeySpace says how full the keys of each length are.
type KeySpace struct {
	AlphabetSize      int         `json:"alphabet_size"`
	Lengths           []KeyLength `json:"lengths" nullable:"false"`
	RecommendedLength int         `json:"recommended_length" doc:"The shortest at which this many keys stay under --key-max-density."`
}

// KeyLength describes the key space at one key length.
type KeyLength struct {
	Length    int     `json:"length"`
	Capacity  string  `json:"capacity" doc:"A decimal number, which may not fit 64 bits."`
	Keys      int64   `json:"keys"`
	Fill      float64 `json:"fill"`
	Collision float64 `json:"collision_chance" doc:"That a new random key is taken."`
	Guess     float64 `json:"guess_chance" doc:"That one guess finds a key."`
}

// ShowKeySpace puts a key space in its wire form.
func ShowKeySpace(space keygen.Space) KeySpace {
	shown := KeySpace{AlphabetSize: space.AlphabetSize, RecommendedLength: space.Recommended}
	for _, r := range space.Rows {
		shown.Lengths = append(shown.Lengths, KeyLength{r.Length, r.Capacity.String(), r.Keys, r.Fill, r.Fill, r.Fill})
	}
	return shown
}

// Status holds one node's figures since it started.
type Status struct {
	Lookups      int64       `json:"lookups" doc:"Keys that visits looked up in the database."`
	RedisHits    int64       `json:"redis_hits" doc:"Keys that visits found in Redis."`
	RedisFill    *int64      `json:"redis_fill" doc:"With --redis-holds all, the percentage of the keys that Redis holds."`
	FeedPolls    int64       `json:"feed_polls"`
	CachedLinks  int         `json:"cached_links"`
	CachedMisses int         `json:"cached_misses"`
	Filter       string      `json:"filter" doc:"off, loading, ready or overfull."`
	FilterBytes  int64       `json:"filter_bytes"`
	Clicks       ClickCounts `json:"clicks"`
}

// ClickCounts account for a node's clicks: accepted = stored + queued + dropped.
type ClickCounts struct {
	Accepted int64  `json:"accepted"`
	Stored   int64  `json:"stored"`
	Queued   int64  `json:"queued"`
	Dropped  int64  `json:"dropped"`
	Backlog  *int64 `json:"backlog" doc:"Stored clicks, of all nodes, that reports do not show yet. Null while the database is down."`
}

type keySpaceInput struct {
	Links int64 `query:"links" minimum:"0" doc:"Describe a store with this many links, instead of this one."`
}

func (h *handler) instanceRoutes() {
	register(h, route{method: http.MethodGet, path: "/instance", id: "instance", summary: "Read the version and the public URL"},
		func(ctx context.Context, _ *struct{}) (*reply[Instance], error) {
			domain, err := h.Links.DefaultDomain(ctx)
			return &reply[Instance]{Instance{Version: h.Version, PublicURL: h.Base.On(domain).String()}}, err
		})
	register(h, route{method: http.MethodGet, path: "/keyspace", id: "key-space", summary: "See how full the key space is"},
		func(ctx context.Context, in *keySpaceInput) (*reply[KeySpace], error) {
			space, err := h.Links.KeySpace(ctx, actorOf(ctx), in.Links)
			return &reply[KeySpace]{ShowKeySpace(space)}, err
		})
	if h.Status != nil {
		register(h, route{method: http.MethodGet, path: "/status", id: "status", summary: "See what this node has done"},
			func(ctx context.Context, _ *struct{}) (*reply[Status], error) {
				if err := actorOf(ctx).Need(account.Administer); err != nil {
					return nil, err
				}
				return &reply[Status]{h.Status(ctx)}, nil
			})
	}
}
