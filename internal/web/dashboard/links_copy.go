package dashboard

import (
	"strings"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// maxCopied bounds the short URLs that go to the clipboard at once.
const maxCopied = 10_000

// ShortURLs returns those of the links that are shown, one a line.
func (p linksPage) ShortURLs() string {
	urls := make([]string, len(p.Links))
	for i, l := range p.Links {
		urls[i] = l.ShortURL
	}
	return strings.Join(urls, "\n")
}

// CopyAddress returns the address of the button that holds every match, in the list's order.
func (p linksPage) CopyAddress() string { return withParameters("/links/copy", p.Filter...) }

// copyLinks answers "Copy all" with a button that holds the short URLs of every match.
func (c *request) copyLinks() error {
	var urls []string
	for cursor, more := "", true; more; more = cursor != "" {
		links, next, err := c.Links.List(c.ctx, c.user.Actor, c.filter(), c.form.Get("sort"), cursor, link.MaxPage)
		if err != nil {
			return err
		}
		for _, l := range links {
			urls = append(urls, c.shortURL(l))
		}
		if cursor = next; len(urls) > maxCopied || len(urls) == maxCopied && cursor != "" {
			return fault.Bad("", "more than %d links match; narrow the filter, or export them as CSV", maxCopied)
		}
	}
	return c.render("copy-all", strings.Join(urls, "\n"))
}
