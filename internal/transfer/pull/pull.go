// Package pull reads the API of a running Shlink or Kutt, and writes JSON lines for an import. Only
// the CLI uses it, so that a server never fetches a user-supplied URL.
package pull

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/delay"
	"pith/internal/link"
	"pith/internal/transfer/source"
)

const (
	requestTimeout = 2 * time.Minute
	maxAnswer      = 64 << 20
	attempts       = 5
	maxWait        = time.Minute
)

// Options say what to pull.
type Options struct {
	URL    string
	APIKey string
	// Progress is called with the number of links read so far, and the total.
	Progress func(done, total int)
	// Warn is called for anything that could not be carried over exactly.
	Warn func(message string)

	// firstWait is the pause before a failed request is tried again. It doubles each time.
	firstWait time.Duration
}

// line is a link in the import's JSON format.
type line struct {
	Key          string      `json:"key"`
	Domain       string      `json:"domain,omitempty"`
	URL          string      `json:"url"`
	Title        *string     `json:"title,omitempty"`
	Notes        *string     `json:"notes,omitempty"`
	Tags         []string    `json:"tags,omitzero"`
	CreatedAt    string      `json:"created_at"`
	StartsAt     *string     `json:"starts_at,omitempty"`
	ExpiresAt    string      `json:"expires_at"`
	MaxClicks    *int64      `json:"max_clicks,omitempty"`
	Disabled     bool        `json:"disabled"`
	HasPassword  bool        `json:"has_password,omitempty"`
	ForwardQuery *bool       `json:"forward_query,omitempty"`
	Rules        []link.Rule `json:"rules,omitzero"`
	Clicks       int64       `json:"clicks"`
}

// visitLine is a visit in the import's JSON format.
type visitLine struct {
	Visit source.JSONVisit `json:"visit"`
}

type puller struct {
	Options
	ctx     context.Context
	service string
	base    string
	out     *json.Encoder
}

// From writes all the links of a service, "shlink" or "kutt", to out.
func From(ctx context.Context, service string, o Options, out io.Writer) error {
	u, err := url.Parse(o.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" {
		return errors.New("--url must be the address of the old service, such as https://s.example")
	}
	p := &puller{Options: o, ctx: ctx, base: strings.TrimRight(o.URL, "/"), out: json.NewEncoder(out)}
	switch service {
	case "shlink":
		p.service, p.base = "Shlink", strings.TrimSuffix(p.base, "/rest/v3")+"/rest/v3"
		return p.shlink()
	case "kutt":
		p.service, p.base = "Kutt", strings.TrimSuffix(p.base, "/api/v2")+"/api/v2"
		return p.kutt()
	}
	return errors.New("--from must be shlink or kutt")
}

// get fetches and decodes a route. It retries transient failures with backoff.
func get[T any](p *puller, route string, query url.Values) (answer T, err error) {
	var body []byte
	for attempt, wait := 1, cmp.Or(p.firstWait, time.Second); ; attempt, wait = attempt+1, 2*wait {
		var again *time.Duration
		if body, again, err = p.request(route + "?" + query.Encode()); err == nil {
			break
		} else if again == nil || attempt == attempts {
			return answer, err
		}
		if err := delay.For(p.ctx, min(max(wait, *again), maxWait)); err != nil {
			return answer, err
		}
	}
	if json.Unmarshal(body, &answer) != nil {
		return answer, p.notTheAPI()
	}
	return answer, nil
}

func (p *puller) notTheAPI() error {
	return fmt.Errorf("the answer is not from %s's API; check --url, and its base path", p.service)
}

var (
	errNotFound   = errors.New("not found")
	errRefused    = errors.New("refused the key; check --api-key")
	errRedirected = errors.New("give the address that it ends at in --url")
)

// request makes one attempt. On an error, again is the minimum wait before a retry, or nil if a
// retry cannot help.
func (p *puller) request(target string) (body []byte, again *time.Duration, err error) {
	ctx, cancel := context.WithTimeout(p.ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.base+target, nil)
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("X-Api-Key", p.APIKey)
	req.Header.Set("Accept", "application/json")
	// Do not follow redirects, which would send the API key to another address.
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		defer resp.Body.Close()
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	}
	if err != nil {
		return nil, new(time.Duration), fmt.Errorf("no answer from %s: %w", req.URL.Host, err)
	}
	switch status := resp.StatusCode; {
	case status == http.StatusOK:
		return body, nil, nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, nil, fmt.Errorf("%s %w", p.service, errRefused)
	case status == http.StatusNotFound:
		return nil, nil, fmt.Errorf("%w: %w", errNotFound, p.notTheAPI())
	case status < http.StatusBadRequest:
		return nil, nil, fmt.Errorf("%s redirects to %.200q; %w", req.URL.Host, resp.Header.Get("Location"), errRedirected)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		again = new(time.Duration(min(seconds, 3600)) * time.Second)
	}
	return nil, again, fmt.Errorf("%s answered %s: %.200q", p.service, resp.Status, bytes.TrimSpace(body))
}

// hostIn returns the host of a short URL.
func hostIn(shortURL string) string {
	_, rest, _ := strings.Cut(shortURL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// errShifted aborts a pull if links were deleted during it: the pages shifted, so a link may have
// been skipped.
var errShifted = errors.New("links were deleted at the old service while they were being read, so some may have been missed; nothing was imported, so run the command again")
