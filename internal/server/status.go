package server

import (
	"context"
	"crypto/x509"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/lookup/resolve"
	"pith/internal/store/backup"
	"pith/internal/store/sqlstore"
	"pith/internal/web/api"
	"pith/internal/web/status"
)

const (
	answerEvery    = 500 * time.Millisecond
	measureTimeout = time.Second
)

// vitals is the state behind the status checks. It is kept whether or not metrics are on.
type vitals struct {
	sampler *status.Sampler
	window  status.Window
	member  *status.Member
}

func (s *Server) openVitals() {
	machine, _ := os.Hostname() // without one, the address is the name
	s.vitals.sampler = status.NewSampler()
	s.vitals.member = status.NewMember(strings.TrimPrefix(machine+"/"+s.Addr().String(), "/"), s.measure, s.store, s.Now)
	s.recentCounts()
}

// statusService takes nil for a command.
func (c *core) statusService(self *status.Member) *status.Service {
	return &status.Service{Store: c.store, IsFile: backup.CheckAddress(c.DB) == nil, Self: self, Now: c.Now}
}

// announce joins or leaves the list of nodes. A failure only makes reports less complete, so it must not hold the server up.
func (s *Server) announce(ctx context.Context, change func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	if err := change(ctx); err != nil {
		s.Log.Debug("cannot update the list of nodes", "error", err)
	}
}

func (s *Server) resample(context.Context) error {
	s.vitals.sampler.Refill()
	s.recentCounts()
	return nil
}

func (s *Server) recentCounts() status.Counts {
	totals, lookups := s.vitals.sampler.Totals(), s.resolver.Stats()
	_, writes := s.store.Usage()
	totals[status.Lookups] = lookups.Lookups + lookups.CacheHits + lookups.RuledOut + lookups.MissHits + lookups.TierHits
	totals[status.DatabaseLookups], totals[status.DroppedClicks], totals[status.FailedWrites] = lookups.Lookups, s.clickCounts().Dropped, writes.Failed
	return s.vitals.window.Recent(s.Now(), totals)
}

// measure gives the status checks this node's figures.
func (s *Server) measure(ctx context.Context) status.Figures {
	lookups, clicks := s.resolver.Stats(), s.clickCounts()
	domains := s.domains()
	defaultHost := s.links.HostOf(domains.Default())
	f := status.Figures{
		Recent: s.recentCounts(), Public: isDomainName(s.base.Host()) || isDomainName(defaultHost), HTTPS: strings.HasPrefix(s.URL(), "https:"),
		FeedFailing: lookups.FeedFailing, CachedLinks: int64(lookups.CachedLinks), FilterOverfull: lookups.Filter == resolve.FilterOverfull,
		Queued: clicks.Queued, QueueLimit: s.serve.ClickQueue, Dropped: clicks.Dropped, Certificates: s.measureCertificates(defaultHost),
	}
	for name, failing := range s.monitor.failing.Range {
		if failing.(bool) {
			f.FailingJobs = append(f.FailingJobs, name.(string))
		}
	}
	slices.Sort(f.FailingJobs)
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	if s.serve.BackupDir != "" {
		newest, err := s.backupSchedule().Newest(ctx)
		f.Backups = &status.Backups{Every: s.serve.BackupEvery, Newest: newest, Failing: err != nil || slices.Contains(f.FailingJobs, backupJob)}
	}
	if s.redis != nil {
		_, err := s.redis.States(ctx)
		f.Redis = &status.Redis{Answers: err == nil, Fill: s.redisFill(ctx)}
	}
	return f
}

func (s *Server) measureCertificates(defaultHost string) *status.Certificates {
	var leaf func(host string) *x509.Certificate
	switch {
	case s.https.files != nil:
		leaf = func(string) *x509.Certificate { return s.https.files.Leaf() }
	case s.https.manager != nil:
		leaf = s.https.manager.Leaf
	default:
		return nil
	}
	c := &status.Certificates{Automatic: s.serve.ACME}
	for _, host := range slices.Sorted(slices.Values(s.hosts())) {
		c.Add(host, host == defaultHost || host == s.home.Host(), leaf(host), s.Now())
	}
	return c
}

// NoteBackup tells the status checks and the audit log of a backup that a command has made. It never upgrades the database.
func NoteBackup(ctx context.Context, o Options, at time.Time) error {
	opening := o.StoreOptions()
	opening.MustExist, opening.NoUpgrade = true, true
	store, err := sqlstore.Open(ctx, opening)
	if err != nil {
		return err
	}
	entry := account.Admin().Did(audit.ExportInstance).With("format", "backup")
	return errors.Join(status.NoteBackup(ctx, store, at), store.RecordAudit(ctx, entry), store.Close())
}

func (s *Server) apiStatus(ctx context.Context) api.Status {
	lookups, clicks := s.resolver.Stats(), s.clickCounts()
	status := api.Status{
		Lookups: lookups.Lookups, RedisHits: lookups.TierHits, FeedPolls: lookups.Polls, CachedLinks: lookups.CachedLinks, CachedMisses: lookups.CachedMisses,
		Filter: string(lookups.Filter), FilterBytes: lookups.FilterBytes,
		Clicks: api.ClickCounts{Accepted: clicks.Accepted, Stored: clicks.Stored, Queued: clicks.Queued, Dropped: clicks.Dropped},
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status.RedisFill = s.redisFill(ctx)
	if backlog, err := s.store.ClickBacklog(ctx); err == nil {
		status.Clicks.Backlog = &backlog
	}
	return status
}
