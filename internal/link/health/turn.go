package health

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
)

const (
	// A turn starts no request after turnLength, so that other hosts and newer requests get in.
	turnLength = 3 * time.Second
	turnJobs   = 200
	// A host that earns maxStrikes is left alone for strikeBackoff. Each strike but a time-out also earns strikePause.
	maxStrikes    = 5
	strikeBackoff = 5 * time.Minute
	strikePause   = 5 * time.Second
	// A pause of up to maxWaitedPause is waited out. During a longer one the host's jobs end as HostBusy, so
	// that every check comes to an end.
	maxWaitedPause = time.Minute
	maxQuiet       = 24 * time.Hour
)

// turn is one process's exclusive use of a host.
type turn struct {
	*Service
	host *Host
	// dead has the answers for the origins that could not be connected to, which hold for all their URLs.
	dead map[string]Answer
	// done are the jobs that have not been saved yet, with their answers. fetched are the new answers among those.
	done    []Job
	answers map[link.Digest]Answer
	fetched []Fetch
	// name is that of the host, once a request has been sent.
	name string
}

func (s *Service) takeTurn(ctx context.Context, h *Host, until time.Time) error {
	t := &turn{Service: s, host: h, dead: map[string]Answer{}, answers: map[link.Digest]Answer{}}
	err := t.run(ctx)
	if t.name != "" {
		_ = delay.For(ctx, s.pace.left(t.name)) // the next turn may be another process's; a stop need not wait
	}
	if h.FreeAt = s.now(); t.quiet() > 0 && t.quiet() <= maxWaitedPause {
		h.FreeAt = h.QuietUntil
	}
	ctx, cancel := withStopGrace(ctx)
	defer cancel()
	return cmp.Or(err, s.Store.ReleaseHost(ctx, h, until))
}

func (t *turn) quiet() time.Duration { return t.host.QuietUntil.Sub(t.now()) }

func (t *turn) run(ctx context.Context) error {
	jobs, err := t.Store.ChecksOfHost(ctx, t.host.ID, turnJobs)
	if err != nil {
		return err
	}
	for began := time.Now(); len(jobs) > 0 && time.Since(began) < turnLength && (t.quiet() <= 0 || t.quiet() > maxWaitedPause); {
		n := slices.IndexFunc(jobs, func(j Job) bool { return j.URL != jobs[0].URL })
		if n < 0 {
			n = len(jobs)
		}
		if err := t.settle(ctx, jobs[:n]); err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	return t.save(ctx)
}

// settle finds the answer for jobs that have the same URL.
func (t *turn) settle(ctx context.Context, jobs []Job) error {
	digest := jobs[0].URL
	notBefore := slices.MaxFunc(jobs, func(a, b Job) int { return a.NotBefore.Compare(b.NotBefore) }).NotBefore
	answer, err := t.Store.LastAnswer(ctx, digest)
	if err != nil {
		return err
	}
	if t.done = append(t.done, jobs...); !answer.At.Before(notBefore) {
		t.answers[digest] = answer
		return nil
	}
	sc, err := t.scope(ctx)
	if err != nil {
		return err
	}
	url, id, err := t.urlOf(ctx, sc, jobs)
	if url == "" {
		return err
	}
	if t.quiet() > 0 {
		t.answers[digest] = Answer{Problem: HostBusy}
		return nil
	}
	if answer, known := t.dead[link.OriginOf(url)]; known && !answer.At.Before(notBefore) {
		t.answers[digest] = answer
		return nil
	}
	if answer, err = t.request(ctx, sc, url, id); err != nil {
		return err
	}
	t.answers[digest], t.fetched = answer, append(t.fetched, Fetch{answer, digest, id})
	return t.save(ctx)
}

// urlOf reads the jobs' URL from their links, or returns "" if none of them may have it fetched any more.
func (t *turn) urlOf(ctx context.Context, sc scope, jobs []Job) (string, link.ID, error) {
	for _, j := range jobs {
		links, err := t.Store.Links(ctx, []link.ID{j.Link})
		if err != nil {
			return "", 0, err
		}
		for _, l := range links {
			if urls, _ := sc.urls(l); urls[j.URL] != "" && link.DigestOf(hostOf(urls[j.URL])) == t.host.ID {
				return urls[j.URL], l.ID, nil
			}
		}
	}
	return "", 0, nil
}

// request fetches a URL, and notes what that shows of the host.
func (t *turn) request(ctx context.Context, sc scope, url string, id link.ID) (Answer, error) {
	t.name = hostOf(url)
	f := t.fetch(ctx, sc, url)
	if f.Problem.ofHost() {
		if err := t.confirm(ctx, sc, &f); err != nil {
			return Answer{}, err
		}
	}
	if ctx.Err() != nil {
		return Answer{}, ctx.Err()
	}
	h := t.host
	if f.reached {
		h.AnsweredAt, h.AnsweredLink = f.At, id
	} else if f.Problem != Timeout && f.Problem != Connection {
		t.dead[link.OriginOf(url)] = f.Answer
	}
	wait := min(f.wait, maxQuiet)
	if f.Problem != Timeout && !f.slowDown() {
		h.Strikes = 0
	} else if h.Strikes++; h.Strikes >= maxStrikes {
		h.Strikes, wait = 0, max(wait, strikeBackoff)
	} else if f.slowDown() {
		wait = cmp.Or(wait, strikePause)
	}
	h.QuietUntil = t.now().Add(wait)
	return f.Answer, nil
}

// save applies the answers to the links as they are under the lock, since they may have been edited meanwhile.
// It goes on for a moment after ctx ends, so that an interruption wastes no answer.
func (t *turn) save(ctx context.Context) error {
	if len(t.done) == 0 {
		return nil
	}
	ctx, cancel := withStopGrace(ctx)
	defer cancel()
	sc, err := t.scope(ctx)
	if err != nil {
		return err
	}
	asked := map[link.ID][]link.Digest{}
	for _, j := range t.done {
		asked[j.Link] = append(asked[j.Link], j.URL)
	}
	err = t.Store.FinishChecks(ctx, t.done, t.fetched, func(l *link.Link) link.Findings {
		findings := l.Findings
		urls, _ := sc.urls(l)
		for _, digest := range asked[l.ID] {
			if answer, answered := t.answers[digest]; urls[digest] == "" {
				findings = findings.Without(digest)
			} else if answered {
				findings = append(findings.Without(digest), answer.update(findings.Of(digest), t.BrokenAfter))
			}
		}
		return findings
	})
	t.done, t.fetched = nil, nil
	clear(t.answers)
	return err
}
