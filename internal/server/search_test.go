package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

func TestSearchFindsEveryDestinationAndShortURL(t *testing.T) {
	t.Parallel()
	for engine, newDB := range map[string]func(testing.TB) string{
		"SQLite":     newDatabase,
		"PostgreSQL": func(t testing.TB) string { return testserver.Postgres(t).NewDatabase(t) },
		"MySQL":      func(t testing.TB) string { return testserver.MySQL(t).NewDatabase(t) },
	} {
		t.Run(engine, func(t *testing.T) {
			if engine != "SQLite" {
				pithtest.FullOnly(t, "the store's contract searches on every engine")
			}
			t.Parallel()
			expectSearches(t, startOn(t, newDB(t), newClock(), "--public-url", "https://sho.example"))
		})
	}
}

func expectSearches(t *testing.T, in *instance) {
	pithtest.Call[api.Domain](t, in.Client, http.MethodPost, api.Prefix+"/domains", object{"name": "bücher.example"})
	for _, l := range []object{
		{"title": "menu", "key": "Menu", "aliases": []string{"m", "café"}},
		{"title": "longer", "key": "Menu2"},
		{"title": "books", "key": "Menu", "domain": "bücher.example"},
		{"title": "mention", "notes": "replaces sho.example/menu2"},
		{"title": "rule", "rules": []object{{"url": "https://apps.example/Stra%C3%9Fe", "when": []object{{"type": "language", "values": []string{"de"}}}}}},
		{"title": "variant", "variants": []object{{"url": "https://green.example/"}, {"url": "https://blue.example/"}}},
		{"title": "fallback", "key": "sale", "fallback_url": "https://closed.example/"},
	} {
		l["url"] = someURL
		in.Create(t, l)
	}
	expect := func(search, want string) {
		t.Helper()
		var titles []string
		for _, l := range in.List(t, "sort=created_at&q="+url.QueryEscape(search)) {
			titles = append(titles, l.Title)
		}
		same(t, search, strings.Join(titles, " "), want)
	}
	for search, want := range map[string]string{
		"apps.example/straße": "rule", "Stra%C3%9Fe": "rule", "https://blue.example/": "variant", "CLOSED": "fallback",

		"https://sho.example/Menu": "menu", "HTTP://SHO.example/Menu": "menu", "sho.example/Menu": "menu", "www.sho.example/Menu": "menu",
		"sho.example/Menu?qr": "menu", "sho.example/Menu+": "menu", "sho.example/m": "menu", "sho.example/caf%C3%A9": "menu", "sho.example/café": "menu",
		"bücher.example/Menu": "books", "https://xn--bcher-kva.example/Menu": "books",
		"sho.example/Menu2": "longer mention", "sho.example/sale closed": "fallback",
		"sho.example/sale blue": "", "other.example/Menu": "", "bücher.example/sale": "", "sho.example/none": "", "sho.example/%00": "",
	} {
		if search == "sho.example/Menu" || search == "sho.example/m" {
			want += " mention" // whose notes contain these words
		}
		expect(search, want)
	}
	same(t, "matched by a bulk change", in.Bulk(t, object{"action": "delete", "dry_run": true, "filter": object{"q": "https://sho.example/sale"}}).Matched, 1)
	in.Patch(t, "sale", object{"fallback_url": "https://over.example/"})
	expect("closed", "")
	expect("over.example", "fallback")
}
