package link

import "context"

// Presence is what an Index knows of a key without asking the database.
type Presence int

// The values of Presence.
const (
	Unknown Presence = iota
	Absent
	Probable
)

// Index is this process's cache of the keys, the domains and the policy.
type Index interface {
	// Presence may overlook what other processes wrote since the last Sync.
	Presence(address string) Presence
	Domains(ctx context.Context) (Domains, error)
	Policy(ctx context.Context) (*Policy, error)
	Sync(ctx context.Context) error
	// Publish makes committed targets visible to this process's redirects at once.
	Publish(targets []*Target)
}

// NoIndex is the Index of a process that serves no redirects. It asks the store every time.
type NoIndex struct {
	Store interface {
		Domains(ctx context.Context) (Domains, error)
		Policy(ctx context.Context) (*Policy, error)
	}
}

// Domains reads the domains from the store.
func (n NoIndex) Domains(ctx context.Context) (Domains, error) { return n.Store.Domains(ctx) }

// Policy reads the policy from the store.
func (n NoIndex) Policy(ctx context.Context) (*Policy, error) { return n.Store.Policy(ctx) }

// Presence always returns Unknown.
func (NoIndex) Presence(string) Presence { return Unknown }

// Sync does nothing.
func (NoIndex) Sync(context.Context) error { return nil }

// Publish does nothing.
func (NoIndex) Publish([]*Target) {}
