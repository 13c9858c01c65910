package cli

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"pith/internal/link"
	"pith/internal/web/api"
)

type shareCommand struct {
	List shareListCommand `cmd:"" default:"1" help:"List the shared reports."`
	Add  shareAddCommand  `cmd:"" help:"Share the report on a link or on many, and print its secret URL this once."`
	End  shareEndCommand  `cmd:"" help:"End a share."`
}

type shareListCommand struct{}

func (shareListCommand) Run(in *invocation) error {
	header := []string{"ID", "NAME", "USER", "LINKS", "EXPIRES", "LAST READ"}
	return listRows(in, "/shares", func(all api.SharedReports) []api.SharedReport { return all.Shares }, header, func(s api.SharedReport) []string {
		links, _ := url.QueryUnescape(strings.ReplaceAll(s.Filter.Query().Encode(), "&", " ")) // what Encode has escaped
		if s.LinkID != nil {
			links = link.IDPrefix + *s.LinkID
		}
		return []string{s.ID, s.Name, s.User, cmp.Or(links, "all"), in.timeOrNever(s.ExpiresAt), in.timeOrNever(s.LastUsedAt)}
	})
}

type shareAddCommand struct {
	Link string `arg:"" optional:"" help:"A key or a short URL. Without one, the filters choose the links."`
	filterFlags
	All  bool   `help:"Share the report on every link that you can see."`
	Name string `placeholder:"TEXT" help:"The page's heading."`
	expiryFlag
}

func (c *shareAddCommand) Run(in *invocation) error {
	expires, err := c.expiry(in)
	if err != nil {
		return err
	}
	if err := in.refuseEmptyFilters("domain"); err != nil {
		return err
	}
	wanted := api.NewSharedReport{Name: c.Name, Filter: c.filter(), All: c.All, ExpiresAt: expires}
	if c.Link != "" {
		wanted.Filter.Domain = "" // it says where the key is
	}
	if many := c.All || wanted.Filter.Query().Encode() != ""; many == (c.Link != "") {
		return errors.New("name a link, or else choose many with a filter such as --tag, or with --all")
	}
	return in.withClient(existing, func(client *client) error {
		if c.Link != "" {
			ref, err := client.ref(c.Link, c.Domain)
			if err != nil {
				return err
			}
			l, err := get[api.Link](client, ref.route("", url.Values{}))
			if wanted.LinkID = l.ID; err != nil {
				return err
			}
			if alias := link.AliasNamed(l.Key, l.Aliases, ref.key); alias != "" {
				in.note("%s is an alias of %s, so the share covers all the link's keys.", alias, l.Key)
			}
		}
		made, err := send[api.SharedReport](client, http.MethodPost, "/shares", wanted)
		if err == nil {
			_ = noteIfNoLinks(in, client, wanted.Filter) // the secret URL must be printed even if this fails
		}
		if err != nil {
			return err
		}
		return printResult(in, made, made.URL)
	})
}

type shareEndCommand struct {
	ID string `arg:"" name:"id" help:"From pith share list."`
}

func (c *shareEndCommand) Run(in *invocation) error {
	return remove(in, "/shares/"+url.PathEscape(c.ID), "Ended "+c.ID)
}
