package sqlstore_test

import (
	"testing"

	"pith/internal/link"
)

func testSearchAfterUpgrade(t *testing.T, db *database) {
	db.WriteFormat1(t,
		`INSERT INTO links (id, domain, link_key, origin, generated_key, owner, created_at, version, scope, disabled, click_limit, spent,
			redirect_status, forward_query, external_id, url, title, notes, tags, aliases, controls, search_text)
		VALUES (1, '', 'app', 'custom', '', 'ann', 1, 1, '', FALSE, 0, 0, 302, FALSE, 'crm-7', 'https://example.com/home', 'Title', 'Notes', 'print', 'other',
			'{"fallback_url":"https://example.com/Closed","rules":[{"url":"https://example.com/caf%C3%A9","when":[{"type":"language","values":["fr"]}]}],"variants":[{"name":"A","url":"https://example.com/green","weight":1}]}',
			'app title notes crm-7 print other')`,
		"INSERT INTO link_clicks (link_id, clicks, bot_clicks, free_clicks) VALUES (1, 0, 0, 0)",
	)
	s := db.Open(t)
	for _, words := range []string{"closed", "café", "caf%C3%A9", "example.com/green", "app title notes crm-7 print other home"} {
		same(t, words, listKeys(t, s, link.Filter{Search: words}, link.Sort{Field: link.ByCreation}), []string{"app"})
	}
}
