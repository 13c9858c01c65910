package resolve

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"pith/internal/link"
)

// A Replica holds the domains and the policy as entries under DomainsKey and PolicyKey, so that the watermark
// covers them. Like a list of spellings, each is a deleted target with its text in place of a destination.

type packedPolicy struct {
	Disabled []string `json:"disabled"`
	Block    []string `json:"block"`
	Allow    []string `json:"allow"`
}

func packDomains(ctx context.Context, source Source) (*link.Target, error) {
	domains, err := source.Domains(ctx)
	if err != nil {
		return nil, err
	}
	return pack(domains)
}

func packPolicy(ctx context.Context, source Source) (*link.Target, error) {
	p, err := source.Policy(ctx)
	if err != nil {
		return nil, err
	}
	return pack(packedPolicy{slices.Collect(maps.Keys(p.Disabled)), slices.Collect(maps.Keys(p.Block)), slices.Collect(maps.Keys(p.Allow))})
}

func pack[T link.Domains | packedPolicy](value T) (*link.Target, error) {
	text, err := json.Marshal(value)
	return &link.Target{URL: string(text), Deleted: true}, err
}

func unpack[T link.Domains | packedPolicy](ctx context.Context, p *replica, key string) (value T, err error) {
	t, err := p.read(ctx, key)
	if err != nil {
		return value, err
	} else if t == nil {
		return value, errUncertain
	}
	err = json.Unmarshal([]byte(t.URL), &value)
	return value, err
}

func (p *replica) domains(ctx context.Context) (link.Domains, error) {
	return unpack[link.Domains](ctx, p, DomainsKey)
}

func (p *replica) policy(ctx context.Context) (*link.Policy, error) {
	packed, err := unpack[packedPolicy](ctx, p, PolicyKey)
	policy := link.NewPolicy()
	for _, owner := range packed.Disabled {
		policy.Disabled[owner] = true
	}
	policy.Add(link.BlockList, packed.Block...)
	policy.Add(link.AllowList, packed.Allow...)
	return policy, err
}
