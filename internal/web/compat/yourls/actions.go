package yourls

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/key/keytext"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/web/compat"
	"pith/internal/web/wire"
)

const (
	statusOK = "200"
	noSimple = "these figures come only as xml or json"
	// maxListed bounds the links in a response, which is built in memory.
	maxListed = 100_000
)

func (c *call) shorten() (answer, error) { return c.answerTo(c.findOrCreate()), nil }

func (c *call) findOrCreate() (made create.Created) {
	r := create.Request{Key: strings.TrimSpace(c.params.Get("keyword"))}
	r.URL, r.Title = wire.OrNull(c.params.Get("url")), new(compat.OneLine(c.params.Get("title")))
	// As in YOURLS, an existing link to the URL is returned even if a keyword was given.
	if r.Reuse = r.Key == ""; !r.Reuse {
		made.Link, made.Err = c.Links.Existing(c.Ctx, c.Actor, r)
		made.Reused = made.Link != nil
	}
	if made.Link == nil && made.Err == nil {
		made = c.Links.CreateOne(c.Ctx, c.Actor, r)
	}
	return made
}

func (c *call) answerTo(made create.Created) answer {
	if made.Err != nil {
		a := c.failure(made.Err)
		a.Status, a.Code = "fail", new(c.errorCode(fault.From(made.Err)))
		return a
	}
	l := made.Link
	short := c.ShortURL(l.Domain, l.Key)
	a := answer{
		Status: "success", Code: new(""), ErrorCode: new(""), StatusCode: statusOK, Message: l.URL + " is now " + short, Title: &l.Title, ShortURL: short, simple: short,
		URL: &entry{Keyword: l.Key, URL: l.URL, Title: l.Title, Date: l.CreatedAt.Format(time.DateTime), Clicks: l.Clicks},
	}
	if made.Reused { // keep status 200, or PrivateBin and the browser extensions discard the link
		a.Status, a.Code, a.Message = "fail", new("error:url"), l.URL+" is "+short+" already"
	}
	return a
}

func (c *call) errorCode(f *fault.Error) string {
	switch _, own := c.refOf(c.params.Get("url")); {
	case f.Field == "url" && own:
		return "error:noloop"
	case f.Field == "url":
		return "error:nourl"
	case f.Field == "key":
		return "error:keyword"
	case f.Code == fault.Limited:
		return "error:flood"
	case f.Code == fault.Internal, f.Code == fault.Unavailable:
		return "error:db"
	}
	return "error:" + cmp.Or(f.Field, string(f.Code))
}

// refOf parses a keyword, or a short URL on any of the instance's domains.
func (c *call) refOf(text string) (_ link.Ref, isURL bool) {
	if host := weburl.HostOf(text); host != "" {
		if domain, err := c.Links.KnownDomain(c.Ctx, host); err == nil {
			if path, ok := c.Base.On(domain).Within(text); ok {
				return link.Ref{Name: keytext.Decode(path), Domain: host}, true
			}
		}
	}
	return link.Ref{Name: text}, false
}

// named returns the link that the shorturl parameter names, and the key or alias that it used.
func (c *call) named() (*link.Link, string, error) {
	ref, _ := c.refOf(strings.TrimSpace(c.params.Get("shorturl")))
	l, err := c.Links.Get(c.Ctx, c.Actor, ref)
	if err != nil {
		return nil, ref.Name, err
	}
	return l, ref.KeyIn(l), nil
}

func (c *call) expand() (answer, error) {
	l, key, err := c.named()
	if fault.Is(err, fault.NotFound) {
		a := c.failure(err)
		a.Keyword, a.simple = key, "not found"
		return a, nil
	} else if err != nil {
		return answer{}, err
	}
	return answer{Message: "success", StatusCode: statusOK, Keyword: key, ShortURL: c.ShortURL(l.Domain, key), LongURL: l.URL, Title: &l.Title, simple: l.URL}, nil
}

func (c *call) entryOf(l *link.Link, key string) *entry {
	return &entry{ShortURL: c.ShortURL(l.Domain, key), URL: l.URL, Title: l.Title, Timestamp: l.CreatedAt.Format(time.DateTime), Clicks: l.Clicks}
}

func figures() answer { return answer{Message: "success", StatusCode: statusOK, simple: noSimple} }

func (c *call) linkStats() (answer, error) {
	l, key, err := c.named()
	a := figures()
	if err == nil {
		a.Link = c.entryOf(l, key)
	}
	return a, err
}

func (c *call) totals() (answer, error) {
	sum, err := c.Links.Totals(c.Ctx, c.Actor, link.Selection{})
	a := figures()
	a.DBStats = &totals{sum.Links, sum.Clicks}
	return a, err
}

func (c *call) stats() (answer, error) {
	limit, limitErr := c.number("limit", maxListed)
	start, startErr := c.number("start", 1<<40)
	a, err := c.totals()
	if err = cmp.Or(err, limitErr, startErr); err != nil {
		return a, err
	}
	a.Stats, a.DBStats = a.DBStats, nil
	order := link.Sort{Field: link.ByClicks, Descending: true}
	switch c.params.Get("filter") {
	case "bottom":
		order.Descending = false
	case "last":
		order.Field = link.ByCreation
	case "rand", "random":
		order.Field, limit = link.AtRandom, min(limit, link.MaxPage) // one page only, since each query reshuffles
	}
	size := 0
	for l, err := range c.Links.Browse(c.Ctx, c.Actor, link.Selection{}, order, link.Window{Skip: start, Limit: limit}) {
		if err == nil {
			size += len(l.URL) + len(l.Title)
			err = c.ReserveAnswer(size)
		}
		if err != nil {
			return a, err
		}
		a.Links = append(a.Links, c.entryOf(l, l.Key))
	}
	return a, nil
}

func (c *call) number(name string, most int64) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(c.params.Get(name), "0"), 10, 64)
	if err != nil || n > most {
		return 0, fault.Bad(name, "must be a whole number up to %d", most)
	}
	return max(n, 0), nil
}
