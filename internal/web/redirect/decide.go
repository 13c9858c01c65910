// Package redirect answers visitors. Decide takes a few fields of a request and nothing of any HTTP
// library, so any listener can use it.
package redirect

import (
	"context"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/analytics/conversion"
	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/link/abuse"
	"pith/internal/link/gate"
	"pith/internal/visitor/agent"
	"pith/internal/visitor/campaign"
	"pith/internal/visitor/geo"
	"pith/internal/web/pages"
)

const noStore = "no-store"

// targets holds room for the target of each decision. Nothing may keep a plain link's target after Decide.
var targets = sync.Pool{New: func() any { return new(link.Target) }}

// Resolver finds what a host and a raw path lead to. An error means that it cannot tell.
// It must not keep either string, as both may point into a buffer that is reused. It may put the target in room.
type Resolver interface {
	Resolve(ctx context.Context, host, path string, now time.Time, room *link.Target) (link.Found, error)
}

// Redirector decides answers and records their clicks.
type Redirector struct {
	Resolver Resolver
	Gate     *gate.Gate
	Recorder click.Recorder
	ClickIDs *conversion.Signer
	Geo      *geo.DB // may be nil
	Base     weburl.Base
	Home     weburl.Base // the prefix of the dashboard's URLs
	Misses   MissLimit
	Abuse    abuse.Receiver
	// MaxAge is the longest that a browser may keep a permanent redirect.
	MaxAge time.Duration
	Now    func() time.Time

	permanent atomic.Pointer[string] // the Cache-Control for MaxAge
}

// Visit is what an answer depends on.
type Visit struct {
	Method string
	Host   string
	Path   string // as sent, without the base path and the slash after it
	Query  string // as sent
	Typed  string // the words in an address bar that Path was made from, if any

	Address        netip.Addr
	Country        string // from a trusted proxy, if any
	UserAgent      string
	Referrer       string
	AcceptLanguage string
	Cookie         string // the header
	Prefetch       bool

	// Submitted is set for a POST of one of our own forms.
	Submitted bool
	Password  string
	Nonce     string // differs each time that a form is shown
	// Oversized is set for a POST of a form that was too large to read.
	Oversized bool
}

// Answer is a redirect if it has a Location, and otherwise a page.
type Answer struct {
	Status       int
	Location     string
	CacheControl string
	Page         pages.Page
	SetCookie    string
	// Onward is where a browser goes by itself from a page.
	Onward string
	// HasCard means that a link-preview bot would get another answer than a person.
	HasCard bool
}

func notice(status int) Answer { return Answer{Status: status} }

// decision is the state of one call of Decide.
type decision struct {
	*Redirector
	Visit
	link.Found
	now   time.Time
	flags click.Flags
	// repeat marks a form that was sent twice, whose click has been counted.
	repeat bool
	// forwarded is the part of the query that may be passed on.
	forwarded string
	// barredPath means that the visitor's path would have led to one that the host lists bar.
	barredPath bool
}

// Decide answers a visit, and counts it if it is a click.
func (r *Redirector) Decide(ctx context.Context, v Visit) Answer {
	d := decision{Redirector: r, Visit: v, now: r.Now()}
	if wait := d.missLimitWait(); wait > 0 {
		return Answer{Status: http.StatusTooManyRequests, Page: pages.Page{Wait: wait}}
	}
	room := targets.Get().(*link.Target)
	defer targets.Put(room)
	var err error
	if d.Found, err = r.Resolver.Resolve(ctx, v.Host, v.Path, d.now, room); err != nil {
		return notice(http.StatusServiceUnavailable)
	}
	if d.Target == nil {
		d.countMiss(ctx)
		return d.notFound()
	}
	if d.PathQuery != "" {
		d.Query = strings.TrimSuffix(d.PathQuery+"&"+d.Query, "&")
	}
	var scanned bool
	if d.forwarded, scanned = weburl.CutFlag(d.Query, link.ScanFlag); scanned {
		d.flags |= click.Scanned
	}

	switch state := d.Target.State(d.now); {
	case d.Policy.Disabled[d.Target.Owner]:
		return notice(http.StatusGone)
	case state == link.Scheduled:
		return d.waiting()
	case state != link.Active:
		return d.ended()
	case d.Target.Controls != nil:
		return d.controlled(ctx)
	case d.Policy.Bars(d.Target.URL):
		return notice(http.StatusGone)
	}
	return d.send(choice{destination: d.Target.URL, location: d.Target.URL})
}

func (d *decision) reads() bool { return d.Method == http.MethodGet || d.Method == http.MethodHead }

func (d *decision) preview(destination string) Answer {
	if !d.reads() {
		return notice(http.StatusMethodNotAllowed)
	}
	t := d.Target
	page := pages.Page{Kind: pages.Preview, ShortURL: d.Base.On(t.Domain).ShortURL(t.Key), ReportAddress: d.reportAddress()}
	if c := t.Controls; c == nil || !c.Guarded() {
		page.Destination, page.Varies = destination, c != nil && c.Varies()
	}
	return Answer{Status: http.StatusOK, Page: page}
}

// send redirects to the location that was chosen, with the visitor's query if the link takes it.
func (d *decision) send(to choice) Answer {
	if d.Use == keytext.Preview {
		return d.preview(to.destination)
	}
	t := d.Target
	answer := Answer{Status: t.Status, Location: to.location, CacheControl: d.cacheControl(), HasCard: d.hasCard()}
	switch {
	case d.Submitted: // a 307 would hand the password on
		answer.Status, answer.CacheControl = http.StatusSeeOther, noStore
	case !d.reads() && !carriesBody(t.Status, d.Method):
		return notice(http.StatusMethodNotAllowed)
	}
	if t.ForwardQuery {
		answer.Location = weburl.MergeQuery(answer.Location, d.forwarded)
	}
	if t.Controls != nil && t.Controls.TrackConversions {
		answer.Location = weburl.ReplaceParameter(answer.Location, conversion.Parameter, d.clickID(to.variant))
	}
	d.record(to.destination, to.variant)
	return answer
}

func carriesBody(status int, method string) bool {
	switch method {
	case http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
		return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	}
	return false
}

// cacheControl bounds a permanent redirect, which a browser would otherwise keep for good.
func (d *decision) cacheControl() string {
	t := d.Target
	if t.Status != http.StatusMovedPermanently && t.Status != http.StatusPermanentRedirect || t.Controls != nil && t.Controls.Personal() {
		return noStore
	}
	if left := t.ExpiresAt.Sub(d.now); !t.ExpiresAt.IsZero() && left < d.MaxAge {
		return keepFor(left)
	}
	if d.permanent.Load() == nil {
		d.permanent.Store(new(keepFor(d.MaxAge)))
	}
	return *d.permanent.Load()
}

func keepFor(age time.Duration) string {
	return "private, max-age=" + strconv.FormatInt(int64(age/time.Second), 10)
}

func (d *decision) record(destination, variant string) {
	if d.repeat || d.Method == http.MethodHead {
		return
	}
	if d.Prefetch {
		d.flags |= click.Prefetch
	}
	place := d.Geo.Locate(d.Address, d.Country)
	d.Recorder.Click(click.Click{
		Link: d.Target.LinkID, At: d.now, Flags: d.flags, Domain: d.Target.Domain, Key: d.Target.Key, Destination: destination, Variant: variant,
		Referrer: d.Referrer, UserAgent: d.UserAgent, Language: agent.Language(d.AcceptLanguage), Country: place.Country, City: place.City,
		UTM: campaign.Find(d.Query), ToLinkURL: destination == d.Target.URL,
	}, d.Address)
}
