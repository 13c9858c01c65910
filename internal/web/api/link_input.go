package api

import (
	"cmp"
	"time"

	"pith/internal/base/calendar"
	"pith/internal/link"
	"pith/internal/web/wire"
)

// Fields are what can be set both on creation and by an edit.
type Fields struct {
	URL            Optional[string]    `json:"url,omitzero" doc:"The destination, up to 32 KiB. Without a scheme it gets https://. Required on creation."`
	Title          Optional[string]    `json:"title,omitzero" doc:"Up to 512 characters."`
	Notes          Optional[string]    `json:"notes,omitzero" doc:"Up to 4 KiB."`
	Tags           Optional[[]string]  `json:"tags,omitzero" doc:"Up to 32, of up to 64 characters."`
	ExternalID     Optional[string]    `json:"external_id,omitzero" doc:"Your own name for the link, up to 255 characters. It need not be unique."`
	Owner          Optional[string]    `json:"owner,omitzero" doc:"A user, by default the one who makes the link. Only an admin can name another."`
	Team           Optional[string]    `json:"team,omitzero" doc:"A team whose members can read and change the link."`
	Aliases        Optional[[]string]  `json:"aliases,omitzero" doc:"Up to 32 further keys. One that is removed answers 410."`
	StartsAt       Optional[string]    `json:"starts_at,omitzero" format:"date-time" doc:"Until this time the link answers 404, and says when it opens."`
	ExpiresAt      Optional[string]    `json:"expires_at,omitzero" format:"date-time" doc:"From this time the link answers 410."`
	MaxClicks      Optional[int64]     `json:"max_clicks,omitzero" doc:"After this many clicks by people the link answers 410."`
	Disabled       Optional[bool]      `json:"disabled,omitzero" doc:"The link answers 410."`
	FallbackURL    Optional[string]    `json:"fallback_url,omitzero" doc:"Where visitors go instead once the link is expired, used up or disabled."`
	Password       Optional[string]    `json:"password,omitzero" writeOnly:"true" doc:"What visitors must type, up to 256 characters."`
	RedirectStatus Optional[int]       `json:"redirect_status,omitzero" doc:"301, 302 (the default), 307 or 308."`
	ForwardQuery   Optional[bool]      `json:"forward_query,omitzero" doc:"Pass the visitor's query parameters on to the destination."`
	ForwardPath    Optional[bool]      `json:"forward_path,omitzero" doc:"Add whatever follows the key to the destination's path."`
	Rules          Optional[[]Rule]    `json:"rules,omitzero" doc:"Up to 100. The first that matches wins."`
	Variants       Optional[[]Variant] `json:"variants,omitzero" doc:"Up to 20, which share the visitors that no rule takes."`
}

func (f Fields) fields() (fields link.Fields, err error) {
	fields = link.Fields{
		URL: f.URL.or(""), Title: f.Title.or(""), Notes: f.Notes.or(""), Tags: f.Tags.or(nil), ExternalID: f.ExternalID.or(""),
		Aliases: f.Aliases.or(nil), MaxClicks: f.MaxClicks.or(0), Disabled: f.Disabled.or(false), FallbackURL: f.FallbackURL.or(""),
		Password: f.Password.or(""), RedirectStatus: f.RedirectStatus.or(link.DefaultStatus),
		ForwardQuery: f.ForwardQuery.or(false), ForwardPath: f.ForwardPath.or(false), Owner: f.Owner.or(""), Team: f.Team.or(""),
	}
	if limit := f.MaxClicks.value; limit != nil && *limit == 0 {
		return fields, link.ErrClickLimit // it could mean none, or no limit
	}
	if rules := f.Rules.or(nil); rules != nil {
		fields.Rules = new(wire.List(*rules, func(r Rule) link.Rule {
			return link.Rule{URL: r.URL, When: wire.List(r.When, func(c Condition) link.Condition { return link.Condition(c) })}
		}))
	}
	if variants := f.Variants.or(nil); variants != nil {
		fields.Variants = new(wire.List(*variants, func(v Variant) link.Variant {
			return link.Variant{Name: v.Name, URL: v.URL, Weight: *cmp.Or(v.Weight, new(int64(1)))}
		}))
	}
	if fields.StartsAt, err = optionalTime("starts_at", f.StartsAt); err == nil {
		fields.ExpiresAt, err = optionalTime("expires_at", f.ExpiresAt)
	}
	return fields, err
}

func optionalTime(field string, o Optional[string]) (*time.Time, error) {
	text := o.or("")
	if text == nil {
		return nil, nil
	}
	t, err := calendar.ParseTime(field, *text)
	return &t, err
}

// Changes is an edit. An absent field is kept, and null clears it.
type Changes struct {
	Fields
	Key           Optional[string] `json:"key,omitzero" doc:"A new key. The old one becomes an alias."`
	AddTags       []string         `json:"add_tags,omitempty" doc:"Tags to add to those that the link has."`
	RemoveTags    []string         `json:"remove_tags,omitempty"`
	AddAliases    []string         `json:"add_aliases,omitempty"`
	RemoveAliases []string         `json:"remove_aliases,omitempty"`
}

func (c Changes) fields() (link.Fields, error) {
	fields, err := c.Fields.fields()
	fields.Rename, fields.AddTags, fields.RemoveTags = c.Key.or(""), c.AddTags, c.RemoveTags
	fields.AddAliases, fields.RemoveAliases = c.AddAliases, c.RemoveAliases
	return fields, err
}
