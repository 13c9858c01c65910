package api

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"pith/internal/link"
	"pith/internal/transfer/archive"
)

// linkColumns are the fields of a Link, with those that people look for first.
func linkColumns() []string {
	return []string{"short_url", "url", "title", "tags", "clicks", "created_at", "state", "key", "domain", "aliases", "notes", "external_id", "owner", "team",
		"starts_at", "expires_at", "max_clicks", "disabled", "has_password", "redirect_status", "forward_query", "forward_path", "fallback_url", "rules", "variants",
		"imported_clicks", "bot_clicks", "clicks_left", "first_click_at", "last_click_at", "blocked", "deleted_at", "id", "taken_down"}
}

func (l *Link) cells() []string {
	text, flag := func(s string) string { return s }, strconv.FormatBool
	number, at := func(n int64) string { return strconv.FormatInt(n, 10) }, func(t time.Time) string { return t.Format(time.RFC3339Nano) }
	return []string{l.ShortURL, l.URL, l.Title, listCell(l.Tags), number(l.Clicks), at(l.CreatedAt), l.State, l.Key, l.Domain, listCell(l.Aliases),
		l.Notes, l.ExternalID, l.Owner, orEmpty(l.Team, text), orEmpty(l.StartsAt, at), orEmpty(l.ExpiresAt, at), orEmpty(l.MaxClicks, number),
		flag(l.Disabled), flag(l.HasPassword), strconv.Itoa(l.RedirectStatus), flag(l.ForwardQuery), flag(l.ForwardPath), orEmpty(l.FallbackURL, text),
		jsonCell(l.Rules), jsonCell(l.Variants), number(l.ImportedClicks), number(l.BotClicks), orEmpty(l.ClicksLeft, number),
		orEmpty(l.FirstClickAt, at), orEmpty(l.LastClickAt, at), orEmpty(l.Blocked, text), orEmpty(l.DeletedAt, at), l.ID, flag(l.TakenDown)}
}

func orEmpty[T any](v *T, format func(T) string) string {
	if v == nil {
		return ""
	}
	return format(*v)
}

// listCell puts commas between items, unless a reader could then split or trim them in another way.
func listCell(items []string) string {
	if slices.ContainsFunc(items, func(item string) bool {
		return strings.ContainsAny(item, "|,;[\u200B\uFEFF") || item != strings.TrimSpace(item)
	}) {
		return jsonCell(items)
	}
	return strings.Join(items, ", ")
}

func jsonCell[T any](items []T) string {
	var text strings.Builder
	if len(items) > 0 {
		_ = newEncoder(&text).Encode(items) // texts and numbers cannot fail
	}
	return strings.TrimSpace(text.String())
}

func (h *handler) linksCSV(f link.Filter) *huma.StreamResponse {
	return h.csvReply("pith-links.csv", linkColumns(), func(ctx context.Context, row func(...string) error) error {
		return archive.EachLink(ctx, h.Links, whoOf(ctx), f, string(link.ByCreation), func(l *link.Link) error { return row(h.show(l).cells()...) })
	})
}
