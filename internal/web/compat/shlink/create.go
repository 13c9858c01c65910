package shlink

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/web/compat"
	"pith/internal/web/wire"
)

// linkBody is the body of a creation or an edit. An edit ignores CustomSlug and the fields after
// it.
type linkBody struct {
	LongURL      *string                `json:"longUrl"`
	Title        compat.Field[string]   `json:"title"`
	Tags         compat.Field[[]string] `json:"tags"`
	ValidSince   compat.Field[string]   `json:"validSince"`
	ValidUntil   compat.Field[string]   `json:"validUntil"`
	MaxVisits    compat.Field[*int64]   `json:"maxVisits"`
	ForwardQuery compat.Field[*bool]    `json:"forwardQuery"`

	CustomSlug      string             `json:"customSlug"`
	PathPrefix      string             `json:"pathPrefix"`
	Domain          string             `json:"domain"`
	ShortCodeLength compat.Field[int]  `json:"shortCodeLength"`
	FindIfExists    compat.Field[bool] `json:"findIfExists"`
}

func (c *call) fields(b linkBody) (f link.Fields, err error) {
	when := func(name string, text compat.Field[string]) *time.Time {
		t, bad := parseTime(name, text.Value)
		err = cmp.Or(err, bad)
		return compat.Field[time.Time]{Value: t, Set: text.Set}.Given()
	}
	b.Title.Value = compat.OneLine(b.Title.Value)
	b.Tags.Value, err = c.tags(b.Tags.Value)
	f = link.Fields{
		URL: b.LongURL, Title: b.Title.Given(), Tags: b.Tags.Given(), ForwardQuery: b.ForwardQuery.Value,
		StartsAt: when("validSince", b.ValidSince), ExpiresAt: when("validUntil", b.ValidUntil),
	}
	if limit := b.MaxVisits.Value; limit != nil && *limit == 0 {
		return f, link.ErrClickLimit // the services would read 0 as no limit
	} else if b.MaxVisits.Set {
		f.MaxClicks = cmp.Or(limit, new(int64))
	}
	return f, err
}

func (c *call) edit(code string) error {
	body, err := compat.Body[linkBody](c.Call)
	if err != nil {
		return err
	}
	fields, err := c.fields(body)
	if err != nil {
		return err
	}
	ref := c.ref(code)
	l, err := c.Links.Edit(c.Ctx, c.Actor, ref, fields)
	if err != nil {
		return err
	}
	return compat.Reply(c.Call, c.show(l, ref.KeyIn(l)), nil)
}

func (c *call) create(string) error {
	body, err := compat.Body[linkBody](c.Call)
	if err != nil {
		return err
	}
	made, err := c.make(body)
	return compat.Reply(c.Call, made, err)
}

func (c *call) shorten(string) error {
	if c.R.Method == http.MethodHead { // from a link checker or a preview
		return compat.ErrMethod
	}
	made, err := c.make(linkBody{LongURL: wire.OrNull(c.query.Get("longUrl"))})
	format := c.query.Get("format")
	if err == nil && (format == "txt" || format == "" && strings.HasPrefix(c.R.Header.Get("Accept"), "text/plain")) {
		c.Send(http.StatusOK, compat.TextType, made.ShortURL)
		return nil
	}
	return compat.Reply(c.Call, made, err)
}

func slug(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), " ", "-") }

func (c *call) make(b linkBody) (shown shortURL, err error) {
	r := create.Request{Domain: c.host(b.Domain), Key: strings.Trim(slug(b.CustomSlug), "/"), Reuse: b.FindIfExists.Value}
	if r.Fields, err = c.fields(b); err != nil {
		return shown, err
	}
	if r.ForwardQuery = cmp.Or(r.ForwardQuery, new(true)); r.Key == "" {
		r.Length = b.ShortCodeLength.Value
	}
	prefix := strings.TrimLeft(slug(b.PathPrefix), "/")
	c.about = subject{CustomSlug: prefix + r.Key, Domain: b.Domain}
	made := c.Links.CreateUnder(c.Ctx, c.Actor, prefix, r)
	if made.Err != nil && fault.From(made.Err).Field == "domain" && c.addDomain(r.Domain) {
		made = c.Links.CreateUnder(c.Ctx, c.Actor, prefix, r)
	}
	if made.Err != nil {
		return shown, made.Err
	}
	return c.show(made.Link, link.Ref{Name: c.about.CustomSlug}.KeyIn(made.Link)), nil
}
