package export

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"pith/internal/link"
	"pith/internal/transfer/archive"
)

// linkColumns are the fields of a link, with those that people look for first.
func linkColumns() []string {
	return []string{"short_url", "url", "title", "tags", "clicks", "created_at", "state", "key", "domain", "aliases", "notes", "external_id", "owner", "team",
		"starts_at", "expires_at", "max_clicks", "disabled", "has_password", "redirect_status", "forward_query", "forward_path", "fallback_url", "rules", "variants",
		"imported_clicks", "bot_clicks", "clicks_left", "first_click_at", "last_click_at", "blocked", "deleted_at", "id", "taken_down"}
}

func (e Exporter) linksCSV(who archive.Who, f link.Filter) File {
	return csvFile("pith-links.csv", linkColumns(), func(ctx context.Context, row func(...string) error) error {
		return archive.EachLink(ctx, e.Links, who, f, string(link.ByCreation), func(l *link.Link) error { return row(e.linkCells(l)...) })
	})
}

func (e Exporter) linkCells(l *link.Link) []string {
	flag, maxClicks, clicksLeft := strconv.FormatBool, "", ""
	if l.MaxClicks > 0 {
		maxClicks, clicksLeft = numberCell(l.MaxClicks), numberCell(l.ClicksLeft())
	}
	return []string{e.shortURL(l), l.URL, l.Title, listCell(l.Tags), numberCell(l.Clicks), timeCell(l.CreatedAt), string(l.State(e.Reports.Now())),
		l.Key, e.Links.HostOf(l.Domain), listCell(l.Aliases), l.Notes, l.ExternalID, l.Owner, l.Team, timeCell(l.StartsAt), timeCell(l.ExpiresAt), maxClicks,
		flag(l.Disabled), flag(l.PasswordHash != ""), strconv.Itoa(l.RedirectStatus), flag(l.ForwardQuery), flag(l.ForwardPath), l.FallbackURL,
		rulesCell(l.Rules), jsonCell(l.Variants), numberCell(l.ImportedClicks), numberCell(l.BotClicks), clicksLeft,
		timeCell(l.FirstClickAt), timeCell(l.LastClickAt), string(l.Blocked), timeCell(l.DeletedAt), l.ID.String(), flag(l.TakenDown)}
}

// rulesCell writes rules as the API does. Unlike the stored form, that shows an empty list of values.
func rulesCell(rules []link.Rule) string {
	type condition struct {
		link.Condition
		Values []string `json:"values"`
	}
	type rule struct {
		URL  string      `json:"url"`
		When []condition `json:"when"`
	}
	shown := make([]rule, len(rules))
	for i, r := range rules {
		shown[i] = rule{r.URL, []condition{}}
		for _, c := range r.When {
			shown[i].When = append(shown[i].When, condition{c, append([]string{}, c.Values...)})
		}
	}
	return jsonCell(shown)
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
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(items) // texts and numbers cannot fail
	}
	return strings.TrimSpace(text.String())
}
