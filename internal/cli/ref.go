package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
	"pith/internal/web/api"
)

// domainFlag gives the domain of the keys that a command names.
type domainFlag struct {
	Domain string `placeholder:"HOST" help:"The domain, if not the default one."`
}

// linkRef is a link as the API names it.
type linkRef struct{ key, domain string }

// route returns the path and query of one of the link's routes.
func (r linkRef) route(suffix string, query url.Values) string {
	if query == nil {
		query = url.Values{}
	}
	query.Set("domain", r.domain)
	// Escape dots too, so that no proxy or router reads ".." as a parent directory.
	return withQuery("/links/"+strings.ReplaceAll(url.PathEscape(r.key), ".", "%2E")+suffix, query)
}

// withQuery appends query to path, omitting empty parameters.
func withQuery(path string, query url.Values) string {
	for name, values := range query {
		if len(values) == 1 && values[0] == "" {
			delete(query, name)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

var errForeignURL = errors.New("is not a short URL of this instance")

// ref parses a key, id:ID, or a short URL. It rejects another service's short URL, since the same
// key may name a different link here.
func (c *client) ref(text, domain string) (linkRef, error) {
	if text == "" {
		return linkRef{}, errors.New("a key cannot be empty")
	}
	if strings.Contains(text, "://") {
		return c.refOfURL(text)
	}
	key := linkRef{text, domain}
	if !strings.Contains(text, "/") || domain != "" {
		return key, nil
	}
	// The text may be a short URL with no scheme, but a key can look like one too, and then the key wins.
	for _, scheme := range []string{"https://", "http://"} {
		if short, err := c.refOfURL(scheme + text); err == nil {
			if taken, err := c.hasKey(key); taken || err != nil {
				return key, err
			}
			return short, nil
		}
	}
	return key, nil
}

// hasKey reports whether a link has the key, or had it as its main key when it was deleted.
func (c *client) hasKey(ref linkRef) (bool, error) {
	_, err := get[api.Link](c, ref.route("", nil))
	if !isNotFound(err) {
		return err == nil, err
	}
	page, err := get[api.Page](c, withQuery("/links", api.Filter{Key: ref.key, State: "deleted"}.Query()))
	return len(page.Links) > 0, err
}

func (c *client) refOfURL(text string) (linkRef, error) {
	domains, err := c.allDomains()
	if err != nil {
		return linkRef{}, err
	}
	urls, err := weburl.NewPolicy(nil)
	if err != nil {
		return linkRef{}, err
	}
	normal, _ := urls.Normalize(text) // an invalid URL matches no base below
	var found linkRef
	for _, d := range domains {
		base, err := weburl.ParseBase(d.URL)
		if path, ok := base.Within(normal); err == nil && ok && path != "" {
			// A base also matches its host's www. twin. Only the server knows which domain a twin stands for.
			if found = (linkRef{keytext.Decode(path), weburl.HostOf(normal)}); found.domain == weburl.HostOf(d.URL) {
				return linkRef{found.key, d.Name}, nil
			}
		}
	}
	if found.key != "" {
		return found, nil
	}
	return linkRef{}, fmt.Errorf("%.200s %w, whose links start with %s/", text, errForeignURL, domains[0].URL)
}

// allDomains returns at least the default domain, which comes first.
func (c *client) allDomains() ([]api.Domain, error) {
	if c.domains == nil {
		list, err := get[api.Domains](c, "/domains")
		if err != nil {
			return nil, err
		}
		if c.domains = list.Domains; len(c.domains) == 0 {
			return nil, errors.New("the server names no domain")
		}
	}
	return c.domains, nil
}

// forEach runs work on each link. It reports a missing link and continues, then fails at the end.
func (in *invocation) forEach(c *client, texts []string, domain string, work func(linkRef) error) (failed error) {
	for _, text := range texts {
		ref, err := c.ref(text, domain)
		if err == nil {
			err = work(ref)
		}
		if err != nil {
			if !isNotFound(err) {
				return err
			}
			in.complain(err)
			failed = errReported
		}
	}
	return failed
}

// withLink runs work on one link of an existing database.
func (in *invocation) withLink(text, domain string, work func(*client, linkRef) error) error {
	return in.withClient(existing, func(c *client) error {
		return in.forEach(c, []string{text}, domain, func(ref linkRef) error { return work(c, ref) })
	})
}
