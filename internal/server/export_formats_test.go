package server_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/base/weburl"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

func TestACSVExportKeepsFormulasAsTextAndComesBackUnchanged(t *testing.T) {
	t.Parallel()
	from := start(t, "--public-url", "https://sho.rt")
	to := startOn(t, newDatabase(t), from.clock, "--public-url", "https://sho.rt")
	for _, in := range []*instance{from, to} {
		in.addTeam(t, "=Sales")
	}
	for i, text := range []string{"=1+1", "+1", "-", "@x", " =cmd|'/c'!A0", "'", "'=1", "''a", "'tis", "＝1", `"a", b; c`, "007", "null", "[1]", "a|b", "菜单 "} {
		from.Create(t, object{"url": numberedURL(i), "title": text, "notes": "\t" + text + "\r\nand\rso\n", "external_id": text, "tags": []string{text}})
		from.Create(t, object{"url": numberedURL(i), "notes": text, "tags": []string{text, "b"}})
		from.clock.advance(time.Microsecond)
	}
	from.Create(t, object{"url": "tel:+123", "key": "-5", "aliases": []string{"+a", "b/c"}, "team": "=Sales", "redirect_status": 308, "forward_query": true,
		"forward_path": true, "disabled": true, "max_clicks": 5, "starts_at": from.clock.in(day), "expires_at": from.clock.in(2 * day), "fallback_url": someURL,
		"rules": []object{{"url": someURL, "when": []object{{"type": "query", "name": "a"}}}}, "variants": []object{{"url": someURL + "?a&b", "weight": 3}}})

	file := from.export(t, "format=csv")
	rows := must(csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\uFEFF"))).ReadAll())
	for _, cell := range slices.Concat(rows...) {
		if regexp.MustCompile(`^ *[-=+@\t\r＝]`).MatchString(cell) {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
	gone := from.Create(t, numbered(0))
	from.Delete(t, gone.Key)
	fields := decode[struct{ Links []object }](t, from.Do(t, http.MethodGet, linksPath+"?state=deleted", nil).Body).Links[0]
	same(t, "the columns", slices.Sorted(slices.Values(rows[0])), slices.Sorted(maps.Keys(fields)))

	same(t, "the import", outcomeOf(to.load(t, file, "")), fmt.Sprint(len(rows)-1, " added"))
	for _, want := range from.List(t, "limit=100") {
		got := to.Get(t, want.Key)
		got.ID = want.ID
		same(t, "a link", got, want)
	}
}

func TestNginxAnswersFromTheMapAsPithDoes(t *testing.T) {
	t.Parallel()
	in := start(t, "--public-url", "http://sho.rt/g%C3%B6")
	for _, name := range []string{secondDomain, "empty.example"} {
		call[api.Domain](t, in.Client, http.MethodPost, "/domains", object{"name": name, "root_url": someURL + "{DOMAIN}?p={ORIGINAL_PATH}"})
	}
	longKey := strings.Repeat("𠀀", 128)
	for _, fields := range []object{
		{"key": "ab"}, {"key": "aB", "redirect_status": 301}, {"key": "AB", "redirect_status": 307}, {"key": "ab", "domain": secondDomain, "redirect_status": 308},
		{"key": "default", "aliases": []string{"include", "~x", "Menü", "MENÜ", "菜单/😀", "a.b+c", longKey}}, {"key": longKey, "domain": secondDomain},
		{"key": "signs", "url": someURL + "$uri/${host}/$1;'}?a=\\n\\\\$&b={x}#\"$"}, {"key": "mail", "url": `mailto:"a b"@example.com`},
		{"key": "huge", "url": someURL + strings.Repeat("$a", 16_000)}, {"key": "Huge", "url": someURL + "?" + strings.Repeat(`\`, 9000)},
		{"key": "q1", "forward_query": true, "url": someURL + "#f?g"}, {"key": "q2", "forward_query": true, "url": someURL + "?a=1#f"},
		{"key": "started", "starts_at": in.clock.in(-day), "fallback_url": someURL},
	} {
		in.Create(t, with(object{"url": someURL + fmt.Sprintf("%x", fields["key"])}, fields))
	}
	in.load(t, `{"pith_export":1,"scope":"links"}
{"link":{"id":1,"version":1,"key":"a \"$uri\\n;'{%41#?","aliases":["x//y"],"owner":"admin","url":"https://example.com/odd","redirect_status":302,"origin":"custom","created_at":"2020-01-01T00:00:00Z"}}
{"end":{}}`, "")
	in.CreateMany(t, 150, func(i int) object { return with(numbered(i), object{"strategy": "random", "length": 2}) })
	plain := in.everything(t)
	beyond := map[string]object{
		"Default": {"password": linkPassword}, "limited": {"max_clicks": 9}, "ending": {"expires_at": in.clock.in(day)}, "off": {"disabled": true},
		"soon": {"starts_at": in.clock.in(day)}, "split": {"variants": []object{{"url": someURL}}}, "docs": {"forward_path": true}, "barred": {"url": "spam.example"},
	}
	for key, fields := range beyond {
		in.Create(t, with(object{"url": someURL, "key": key}, fields))
	}
	in.Do(t, http.MethodPatch, api.Prefix+"/hosts/block", object{"add": []string{"spam.example"}})

	file := in.export(t, "format=nginx")
	// The server block is the one that the file itself recommends.
	block := strings.ReplaceAll(strings.Join(regexp.MustCompile(`(?m)^#     .*`).FindAllString(file, -1), "\n"), "#", "")
	port := testserver.FreePort(t)
	testserver.Nginx(t, fmt.Sprintf("%s\nserver {\nlisten 127.0.0.1:%d;\n%s\n}\n", file, port, block), port)
	nginx := pithtest.NewClient(fmt.Sprint("http://127.0.0.1:", port, "/g%C3%B6"), "")
	defer nginx.Close()
	compare := func(host, path string) {
		t.Helper()
		got, want := nginx.As("Host", host).Visit(t, path), in.As("Host", host).Visit(t, path)
		same(t, host+"/"+path, fmt.Sprint(got.Status, got.Location()), fmt.Sprint(want.Status, want.Location()))
	}
	for _, l := range plain {
		for _, key := range append(l.Aliases, l.Key) {
			compare(l.Domain, must(weburl.ParseBase("http://x")).ShortURL(key)[len("http://x/"):])
		}
	}
	for _, path := range []string{"ab?x=1", "q1?x=$y&z", "q2?x=1", "q1?qr", "q2?qr&x=1", "q1?qrs", "unknown", "nothing%0A/g%C3%B6/nothing%09302http://example.org%0D"} {
		compare("sho.rt", path)
	}
	for _, path := range []string{"", "ab", "default"} {
		compare("empty.example", path)
		compare("www.other.example", path)
		compare("OTHER.example:8080", path)
	}
	for key := range beyond {
		same(t, key, nginx.Visit(t, key).Status, http.StatusNotFound)
		same(t, key+" is named", strings.Contains(file, "# Left out: http://sho.rt/g%C3%B6/"+key+" "), true)
	}
}
