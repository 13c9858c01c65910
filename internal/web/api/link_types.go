package api

import (
	"time"

	"pith/internal/link"
	"pith/internal/web/wire"
)

// Link is a short link.
type Link struct {
	ID       string `json:"id" doc:"Opaque, and never given to another link."`
	Domain   string `json:"domain" example:"sho.rt"`
	ShortURL string `json:"short_url" example:"https://sho.rt/menu"`
	Settings
	State          string     `json:"state" doc:"active, scheduled, expired, used_up, disabled or deleted."`
	Blocked        *string    `json:"blocked" doc:"Why the instance stops the link, if it does: owner (who is disabled) or host (one of its destinations is not allowed)."`
	CreatedAt      time.Time  `json:"created_at"`
	DeletedAt      *time.Time `json:"deleted_at,omitempty" doc:"Only for a deleted link."`
	Clicks         int64      `json:"clicks" doc:"By people, with imported_clicks."`
	ImportedClicks int64      `json:"imported_clicks" doc:"The total from the service that the link was imported from."`
	BotClicks      int64      `json:"bot_clicks"`
	ClicksLeft     *int64     `json:"clicks_left" doc:"Of max_clicks."`
	FirstClickAt   *time.Time `json:"first_click_at"`
	LastClickAt    *time.Time `json:"last_click_at"`
}

// Settings are the fields of a link that can be edited.
type Settings struct {
	Key            string     `json:"key" example:"menu"`
	URL            string     `json:"url" example:"https://example.com/menu.pdf" doc:"The destination, as a browser would write it."`
	Title          string     `json:"title"`
	Notes          string     `json:"notes"`
	Tags           []string   `json:"tags" nullable:"false"`
	ExternalID     string     `json:"external_id"`
	Owner          string     `json:"owner"`
	Team           *string    `json:"team"`
	Aliases        []string   `json:"aliases" nullable:"false"`
	StartsAt       *time.Time `json:"starts_at"`
	ExpiresAt      *time.Time `json:"expires_at"`
	MaxClicks      *int64     `json:"max_clicks"`
	Disabled       bool       `json:"disabled"`
	TakenDown      bool       `json:"taken_down" doc:"An admin disabled or deleted the link. It answers 410, with no fallback, until an admin enables or restores it."`
	HasPassword    bool       `json:"has_password"`
	RedirectStatus int        `json:"redirect_status" example:"302"`
	ForwardQuery   bool       `json:"forward_query"`
	ForwardPath    bool       `json:"forward_path"`
	FallbackURL    *string    `json:"fallback_url"`
	Rules          []Rule     `json:"rules" nullable:"false"`
	Variants       []Variant  `json:"variants" nullable:"false"`
}

// Rule sends the visitors for whom every condition holds to its own URL.
type Rule struct {
	URL  string      `json:"url"`
	When []Condition `json:"when" nullable:"false"`
}

// Condition holds if any of its values does.
type Condition struct {
	Type   string   `json:"type" doc:"device, system, browser, language, country, city, ip, query or time."`
	Name   string   `json:"name,omitempty" doc:"The parameter, in a query condition."`
	Values []string `json:"values" required:"false" nullable:"false" doc:"A query condition with none takes any value."`
}

// Variant is one arm of an A/B split.
type Variant struct {
	Name   string `json:"name" required:"false" doc:"By default A, B and so on."`
	URL    string `json:"url"`
	Weight *int64 `json:"weight" required:"false" doc:"From 0 to 1,000,000; by default 1."`
}

func (h *handler) show(l *link.Link) *Link {
	shown := &Link{
		ID: l.ID.String(), Domain: h.Links.HostOf(l.Domain), ShortURL: h.shortURL(l.Domain, l.Key), Settings: showSettings(l.Snapshot()),
		State: string(l.State(h.Reports.Now())), Blocked: wire.OrNull(string(l.Blocked)), CreatedAt: l.CreatedAt, DeletedAt: wire.OrNull(l.DeletedAt),
		Clicks: l.Clicks, ImportedClicks: l.ImportedClicks, BotClicks: l.BotClicks, FirstClickAt: wire.OrNull(l.FirstClickAt), LastClickAt: wire.OrNull(l.LastClickAt),
	}
	if l.MaxClicks > 0 {
		shown.ClicksLeft = new(l.ClicksLeft())
	}
	return shown
}

func (h *handler) shortURL(domain, key string) string { return h.Base.On(domain).ShortURL(key) }

func showSettings(s *link.Snapshot) Settings {
	return Settings{
		Key: s.Key, URL: s.URL, Title: s.Title, Notes: s.Notes, Tags: append([]string{}, s.Tags...), ExternalID: s.ExternalID,
		Aliases: append([]string{}, s.Aliases...), StartsAt: wire.OrNull(s.StartsAt), ExpiresAt: wire.OrNull(s.ExpiresAt), MaxClicks: wire.OrNull(s.MaxClicks),
		Disabled: s.Disabled, TakenDown: s.TakenDown, HasPassword: s.PasswordHash != "", RedirectStatus: s.RedirectStatus, ForwardQuery: s.ForwardQuery,
		ForwardPath: s.ForwardPath, FallbackURL: wire.OrNull(s.FallbackURL), Owner: s.Owner, Team: wire.OrNull(s.Team),
		Rules: wire.List(s.Rules, func(r link.Rule) Rule {
			return Rule{r.URL, wire.List(r.When, func(c link.Condition) Condition { return Condition{c.Type, c.Name, append([]string{}, c.Values...)} })}
		}),
		Variants: wire.List(s.Variants, func(v link.Variant) Variant { return Variant{v.Name, v.URL, &v.Weight} }),
	}
}
