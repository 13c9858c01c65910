// Package server wires the parts together: into the service, or into an API handler for a command
// that works on the database directly. Each option is declared here once, as flag and variable.
package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"pith/internal/account"
	"pith/internal/base/outbound"
	"pith/internal/key/keygen"
	"pith/internal/store/sqlstore"
)

// Options are what every process needs.
type Options struct {
	DB string `name:"db" env:"PITH_DB" default:"pith.db" secret:"" placeholder:"DB" help:"A SQLite file, postgres://… or mysql://… (default: pith.db)."`
	LinkOptions

	Version string                  `kong:"-"`
	Log     *slog.Logger            `kong:"-"`
	Now     func() time.Time        `kong:"-"`
	Upgrade sqlstore.UpgradeOptions `kong:"-"`
	// Network replaces the system's resolver and dialer for webhooks, titles and checks.
	Network outbound.Network `kong:"-"`
	Wires   Wires            `kong:"-"`
}

// LinkOptions shape new links. The server stores them, so that local commands use the same ones.
type LinkOptions struct {
	PublicURL    string   `name:"public-url" env:"PITH_PUBLIC_URL" placeholder:"URL" json:"public_url" help:"What short URLs start with; may have a base path (default: from --listen)."`
	DashboardURL string   `name:"dashboard-url" env:"PITH_DASHBOARD_URL" placeholder:"URL" json:"dashboard_url" help:"What invitations and the dashboard's own addresses start with (default: --public-url, or from --listen beside --redirect-listen)."`
	AllowScheme  []string `env:"PITH_ALLOW_SCHEME" group:"Links" placeholder:"SCHEME" json:"allow_scheme" help:"Further schemes that destinations may have."`

	KeyStrategy   string        `env:"PITH_KEY_STRATEGY" group:"Links" default:"random" json:"key_strategy" help:"random, hash or counter; a request may choose another."`
	KeyLength     int           `env:"PITH_KEY_LENGTH" group:"Links" default:"7" json:"key_length" help:"Starting length of random and shuffled keys."`
	KeyMaxLength  int           `env:"PITH_KEY_MAX_LENGTH" group:"Links" default:"16" json:"key_max_length" help:"Greatest length of random and counter keys."`
	KeyMaxDensity float64       `env:"PITH_KEY_MAX_DENSITY" group:"Links" default:"1e-4" json:"key_max_density" help:"Chance of a collision at which random keys get longer."`
	KeyAlphabet   string        `env:"PITH_KEY_ALPHABET" group:"Links" default:"base62" json:"key_alphabet" help:"base62, readable, lower, urlsafe, or the characters themselves."`
	RecycleAfter  time.Duration `env:"PITH_RECYCLE_AFTER" group:"Links" placeholder:"DURATION" json:"recycle_after" help:"Once the key space is spent, reuse generated keys that have been expired or deleted this long."`

	CounterStart  int64  `env:"PITH_COUNTER_START" group:"Links" default:"1" json:"counter_start" help:"The counter's lowest ID."`
	CounterOrder  string `env:"PITH_COUNTER_ORDER" group:"Links" default:"shuffled" json:"counter_order" help:"shuffled, or plain to write the number as it is."`
	CounterSalt   string `env:"PITH_COUNTER_SALT" group:"Links" placeholder:"1,4,5" json:"counter_salt" help:"Positions of random characters in counter keys, counted from 1."`
	CounterStride string `env:"PITH_COUNTER_STRIDE" group:"Links" default:"0/1" json:"counter_stride" help:"I/N issues only IDs equal to I modulo N."`
	CounterSecret string `env:"PITH_COUNTER_SECRET" group:"Links" secret:"" placeholder:"SECRET" json:"-" help:"Secret of the shuffle (default: one kept in the database)."`
	// OwnSecret notes that the server was given a counter secret, which is not stored.
	OwnSecret bool `kong:"-" json:"own_secret"`

	OutboundAllow []string `env:"PITH_OUTBOUND_ALLOW" group:"Webhooks and titles" placeholder:"RANGE" json:"outbound_allow" help:"Private addresses or ranges that webhooks, title fetching and checks may connect to."`

	CheckPause  time.Duration `env:"PITH_CHECK_PAUSE" group:"Broken links" default:"1s" json:"check_pause" help:"Least time between two requests to one host, up to 5s."`
	BrokenAfter time.Duration `env:"PITH_BROKEN_AFTER" group:"Broken links" default:"1h" json:"broken_after" help:"How long a destination must go on failing, in three checks or more, to be broken."`
}

// overlaySaved replaces the options with those that a server has stored, unless saved is "".
func (o *LinkOptions) overlaySaved(saved string) error {
	if saved == "" {
		return nil
	}
	o.AllowScheme, o.OutboundAllow = nil, nil // or decoding would write into lists that the caller shares
	return json.Unmarshal([]byte(saved), o)
}

func (o LinkOptions) keys() keygen.Options {
	return keygen.Options{
		Strategy: keygen.Strategy(o.KeyStrategy), Alphabet: o.KeyAlphabet, Length: o.KeyLength, MaxLength: o.KeyMaxLength, MaxDensity: o.KeyMaxDensity,
		CounterStart: o.CounterStart, CounterOrder: o.CounterOrder, CounterSalt: o.CounterSalt, CounterStride: o.CounterStride, CounterSecret: o.CounterSecret,
	}
}

// ServeOptions are what only the service needs.
type ServeOptions struct {
	Listen         string `env:"PITH_LISTEN" default:"127.0.0.1:8080" help:"Address for links, the API and the dashboard."`
	RedirectListen string `env:"PITH_REDIRECT_LISTEN" placeholder:"ADDRESS" help:"A second address, for short links only."`
	AdminToken     string `env:"PITH_ADMIN_TOKEN" secret:"" placeholder:"TOKEN" help:"A token with full rights, 20 characters or more (default: generated and shown once)."`
	HTTPSOptions
	BackupOptions
	AccountOptions
	VisitorOptions
	ClusterOptions
	ConnectionOptions
	OutboundOptions
	CheckOptions
	MonitoringOptions

	RedirectMaxAge  time.Duration `env:"PITH_REDIRECT_MAX_AGE" group:"Tuning" default:"1h" help:"How long a browser may keep a 301 or 308."`
	CacheEntries    int64         `env:"PITH_CACHE_ENTRIES" group:"Tuning" default:"250000" help:"Most links in the cache."`
	CacheMiB        int64         `name:"cache-mib" env:"PITH_CACHE_MIB" group:"Tuning" default:"96" help:"Most memory for cached links, in MiB."`
	CacheAge        time.Duration `env:"PITH_CACHE_AGE" group:"Tuning" default:"10m" help:"Age at which a cached link is read again."`
	FilterMiB       int64         `name:"filter-mib" env:"PITH_FILTER_MIB" group:"Tuning" default:"256" help:"Most memory for the Bloom filter, in MiB; 0 turns it off."`
	MissRate        int           `env:"PITH_MISS_RATE" group:"Tuning" default:"2000" help:"Most look-ups a second for unknown keys while the filter is loading, off or overfull."`
	ClickQueue      int64         `env:"PITH_CLICK_QUEUE" group:"Tuning" default:"1000000" help:"Most clicks held in memory; more are dropped and reported."`
	ShutdownTimeout time.Duration `env:"PITH_SHUTDOWN_TIMEOUT" group:"Tuning" default:"10s" help:"How long a stop waits for requests, and then for clicks to be stored."`
}

func (o ServeOptions) check() error {
	return errors.Join(
		account.CheckGivenToken("--admin-token", o.AdminToken),
		o.AccountOptions.check(),
		o.ClusterOptions.check(),
		o.ConnectionOptions.check(),
		o.OutboundOptions.check(),
		o.CheckOptions.check(),
		o.MonitoringOptions.check(),
		within("--redirect-max-age", o.RedirectMaxAge, 0, 365*24*time.Hour),
		within("--cache-entries", o.CacheEntries, 1, 1<<30),
		within("--cache-mib", o.CacheMiB, 1, 1<<20),
		within("--cache-age", o.CacheAge, time.Millisecond, 365*24*time.Hour),
		within("--filter-mib", o.FilterMiB, 0, 1<<20),
		within("--miss-rate", o.MissRate, 1, 1e9),
		within("--click-queue", o.ClickQueue, 1, 1<<32),
		within("--shutdown-timeout", o.ShutdownTimeout, time.Millisecond, time.Hour),
	)
}

func within[T int | int64 | time.Duration](flag string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %v to %v", flag, least, most)
	}
	return nil
}
