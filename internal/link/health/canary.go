package health

import (
	"context"
	"strings"
	"sync"
	"time"

	"pith/internal/base/weburl"
	"pith/internal/link"
)

const (
	// Up to maxCanaries of the last canaryPool hosts to answer are tried.
	maxCanaries = 3
	canaryPool  = 20
	// canaryResultLife is how long the result of a try is used, and canaryTimeout bounds the try.
	canaryResultLife = 30 * time.Second
	canaryTimeout    = 4 * time.Second
)

// canaries remembers which of the hosts that test our own network could be connected to lately.
// The zero value is ready for use.
type canaries struct {
	mu    sync.Mutex
	since time.Time
	tries map[string]func() bool // by origin
}

// confirm tells a host's failure from an outage of our own network or DNS, by connecting to other sites
// that have answered before. Pith has no outside service to ask. If they all fail too, the answer becomes
// Offline. If there are none, it stands, but does not count towards broken.
func (s *Service) confirm(ctx context.Context, sc scope, f *fetched) error {
	hosts, err := s.Store.AnsweringHosts(ctx, canaryPool)
	if err != nil {
		return err
	}
	tried := 0
	for _, h := range hosts {
		origin, err := s.originAt(ctx, sc, h)
		if err != nil {
			return err
		}
		if !isUsefulCanary(origin, *f) {
			continue
		}
		if s.reaches(ctx, origin) {
			return nil
		}
		if tried++; tried == maxCanaries {
			break
		}
	}
	if f.Unconfirmed = tried == 0; tried > 0 {
		f.Problem = Offline
	}
	return nil
}

// isUsefulCanary reports whether reaching origin would show that a failure is not our own. An address shows nothing
// about DNS. Plain HTTP shows nothing about a wrong clock, or a portal that answers for every host.
func isUsefulCanary(origin string, f fetched) bool {
	switch name := hostOf(origin); {
	case origin == "", siteOf(name) == siteOf(hostOf(f.last)):
		return false
	case f.Problem == NoHost:
		return !weburl.IsAddress(name)
	case f.Problem == BadCertificate:
		return strings.HasPrefix(origin, "https:")
	}
	return true
}

// originAt returns the origin of a destination on h, or "" if its link has gone elsewhere.
func (s *Service) originAt(ctx context.Context, sc scope, h *Host) (string, error) {
	links, err := s.Store.Links(ctx, []link.ID{h.AnsweredLink})
	for _, l := range links {
		urls, _ := sc.urls(l)
		for _, url := range urls {
			if link.DigestOf(hostOf(url)) == h.ID {
				return link.OriginOf(url), nil
			}
		}
	}
	return "", err
}

// reaches shares one connection among all the turns that ask within canaryResultLife.
func (s *Service) reaches(ctx context.Context, origin string) bool {
	w, now := &s.canaries, s.now()
	w.mu.Lock()
	if w.tries == nil || now.Sub(w.since) >= canaryResultLife {
		w.since, w.tries = now, map[string]func() bool{}
	}
	try := w.tries[origin]
	if try == nil {
		try = sync.OnceValue(func() bool {
			ctx, cancel := context.WithTimeout(ctx, canaryTimeout)
			defer cancel()
			return s.Client.Reach(ctx, origin) == nil
		})
		w.tries[origin] = try
	}
	w.mu.Unlock()
	return try()
}
