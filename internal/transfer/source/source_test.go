package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"pith/internal/base/fault"
)

// read returns a line for each link and visit.
func read(t *testing.T, file string, o Options) (string, error) {
	t.Helper()
	in, _, err := Unpack(strings.NewReader(file))
	if err != nil {
		return "", err
	}
	f, err := Open(t.Context(), in, o)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var lines []string
	for r, err := range f.Links() {
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, show(r))
	}
	for v, err := range f.Log() {
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("visit %s %s %q %q %s", v.Key.Name, v.At.Format(time.RFC3339), v.Referrer, v.UserAgent, v.Country))
	}
	return strings.Join(lines, "\n"), nil
}

func show(r *Record) string {
	if r.Err != nil {
		return fmt.Sprintf("bad %d", r.Line)
	}
	var parts []string
	for _, key := range r.Keys {
		parts = append(parts, key.Host+"/"+key.Name)
	}
	parts = append(parts, *r.Fields.URL)
	add := func(name, value string) {
		if value != "" && value != "[]" && value != "0" && value != "false" && !strings.HasPrefix(value, "0001") {
			parts = append(parts, name+"="+value)
		}
	}
	f := r.Fields
	add("title", text(f.Title))
	add("notes", text(f.Notes))
	add("tags", text(f.Tags))
	add("created", r.CreatedAt.Format(time.RFC3339))
	add("expires", text(f.ExpiresAt))
	add("max", text(f.MaxClicks))
	add("disabled", text(f.Disabled))
	add("rules", text(f.Rules))
	add("fallback", text(f.FallbackURL))
	add("status", strings.TrimSuffix(text(f.RedirectStatus), "302"))
	add("path", text(f.ForwardPath))
	add("query", text(f.ForwardQuery))
	add("clicks", text(r.Clicks))
	add("locked", text(&r.Locked))
	add("owner", r.Owner)
	add("warnings", fmt.Sprint(len(r.Warnings)))
	return strings.Join(parts, " ")
}

func text[T any](v *T) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(*v)
}

func expect(t *testing.T, name, file string, o Options, want string) {
	t.Helper()
	if got, err := read(t, file, o); got != want || err != nil {
		t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, want)
	}
}

func encode(e encoding.Encoding, text string) string {
	encoded, _ := e.NewEncoder().String(text)
	return encoded
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

func workbook(t *testing.T, fill func(*excelize.File)) string {
	book := excelize.NewFile()
	defer book.Close()
	fill(book)
	b, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	const clean = "url,key,title,created,clicks\nhttps://e.com/a,0042,Grüße,2025-04-13,1204\nhttps://e.com/b,b,,2025-04-03,0\n"
	const want = "/0042 https://e.com/a title=Grüße created=2025-04-13T00:00:00Z clicks=1204\n/b https://e.com/b created=2025-04-03T00:00:00Z"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	const first = `{"longUrl":"https://e.com/a","slug":"0042","title":"Grüße","createdAt":1744502400,"hits":1204}`
	const second = `{"slug":"b","url":"https://e.com/b","title":null,"created_at":"2025-04-03"}`
	for name, file := range map[string]string{
		"clean":            clean,
		"BOM":              "\uFEFF" + clean,
		"UTF-16":           encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), with(",", "\t", "\n", "\r\n")),
		"old Mac ends":     with("\n", "\r"),
		"sep line":         "sep=|\n" + with(",", "|"),
		"title and detail": "My links\nURL,of the export\n,,\n" + clean + ",,,,\n \n",
		"code fence":       "```csv\n" + clean + "```\n",
		"letter case":      with("url,key,title,created", "LONG URL, Short-Code ,Title,Date_Created"),
		"colour codes":     with("Grüße", "\x1b[32mGrüße\x1b[0m"),
		"spaces":           with(",", ", "),
		"thousands":        with("1204", `"1,204"`),
		"day first":        with("2025-04-13", "13/04/2025", "2025-04-03", "03/04/2025"),
		"month first":      with("2025-04-13", "4/13/25", "2025-04-03", "4/3/25"),
		"joined files":     with("1204\n", "1204\nurl,key,title,created,clicks\n"),
		"joined with BOMs": "\uFEFF" + with("1204\n", "1204\n\uFEFFLong URL,key,title,created,clicks\n"),
		"Markdown":         "|" + strings.Replace(with(",", "|", "\n", "|\n|"), "\n", "\n|---|---|---|---|---|\n", 1),
		"comments":         with("1204\n", "1204\n# the old ones\n"),
		"YAML":             "---\r\nlinks:\r\n- {slug: 0042, url: 'https://e.com/a', title: Grüße, created: 2025-04-13, clicks: 1204}\r\n- slug: b\r\n  url: https://e.com/b\r\n  created: 2025-04-03\r\n  title: ~\r\n",
		"gzip":             gzipped(clean),
		"JSON":             "[\n" + first + ",\n" + second + "\n]",
		"JSON in pages":    "{\n\"count\":1,\"links\":[" + first + `],"cursor":"x"}{"links":[` + second + "]}",
		"JSON lines":       first + "\r\n\r\n" + second,
		"xlsx": workbook(t, func(b *excelize.File) {
			_ = b.SetSheetRow("Sheet1", "A1", &[]string{"Read me"})
			_, _ = b.NewSheet("Links")
			_ = b.SetSheetRow("Links", "B3", &[]string{"URL", "Key", "Title", "Created", "Clicks"})
			_ = b.SetSheetRow("Links", "B4", &[]any{"https://e.com/a", 42, "Grüße", time.Date(2025, 4, 13, 0, 0, 0, 0, time.UTC), 1204})
			_ = b.SetSheetRow("Links", "B6", &[]any{"https://e.com/b", "b", nil, time.Date(2025, 4, 3, 0, 0, 0, 0, time.UTC), 0})
			padded, _ := b.NewStyle(&excelize.Style{CustomNumFmt: new("0000")})
			_ = b.SetCellStyle("Links", "C4", "C4", padded)
		}),
	} {
		expect(t, name, file, Options{}, want)
	}
}

func TestEachSourceIsKnownByItsNames(t *testing.T) {
	for name, c := range map[string]struct{ file, want string }{
		"Bitly": {"Bitlink,Custom Bitlink,Long URL,Clicks for date range,Clicks for all time,Status\nbit.ly/aB,go.example/x,https://e.com,1,9,Deleted\nbit.ly/c,,https://e.com,,,Archived",
			"go.example/x bit.ly/aB https://e.com disabled=true clicks=9\nbit.ly/c https://e.com"},
		"Shlink's API": {`{"shortUrls":{"data":[{"shortCode":"a","shortUrl":"https://s.example/go/a","longUrl":"https://e.com","domain":null,"meta":{"maxVisits":5},"visitsSummary":{"total":3,"nonBots":2}}],"pagination":{}}}`,
			"s.example/a https://e.com max=5 clicks=2"},
		"YOURLS plug-in":    {"source,target,hits\r\n/kw/,https://e.com,3\r\n", "/kw https://e.com clicks=3"},
		"a campaign source": {"source,url\nnewsletter,https://e.com\nnewsletter,https://e.de\n", "https://e.com\nhttps://e.de"},
		"Dub": {"Short link,Destination URL,Clicks,Link ID,Tags,Archived\nhttps://dub.sh/a,https://e.com,2,link_1,\"'-x, y\",Yes\nhttps://go.example,https://e.com,0,link_2,,No\n",
			"dub.sh/a https://e.com tags=[-x y] clicks=2\nbad 3"},
		"Rebrandly": {"id,createdAt,shortUrl,destination\n1f,2025-01-02T03:04:05.000Z,rebrand.ly/a,https://e.com\n", "rebrand.ly/a https://e.com created=2025-01-02T03:04:05Z"},
		"Short.io":  {"ID,Short URL,Path,Original URL\n1,https://x.short.gy/a,/a,https://e.com\n2,https://x.short.gy/007,7,https://e.com\n", "x.short.gy/a https://e.com\nx.short.gy/007 https://e.com warnings=1"},
		"Sink": {`{"version":"1.0","links":[{"id":"1","url":"https://e.com","slug":"a","comment":"c","description":"d","expiration":1900000000,"apple":"https://i.com","geo":{"DE":"https://e.de"},"password":"sink-pwd:v1:1:a:b:c"}]}`,
			"/a https://e.com notes=c expires=2030-03-17 17:46:40 +0000 UTC rules=[{https://i.com [{system  [ios]}]} {https://e.de [{country  [DE]}]}] locked=true"},
		"chhoto": {`[{"shortlink":"a.pdf","longlink":"https://e.com","hits":4,"expiry_time":0,"notes":""}]`, "/a.pdf https://e.com clicks=4"},
		"Pith": {"key,domain,short_url,url,title,notes,tags,aliases,owner,state,has_password\n'-a,s.example,https://s.example/go/-a,https://e.com,''quoted',\"' =1\r\n\",\"[\"\"a|b\"\"]\",\"[\"\"b,c\"\"]\",ann,expired,true\n",
			"s.example/-a s.example/b,c https://e.com title='quoted' notes= =1\r\n tags=[a|b] locked=true owner=ann"},
		"a quote elsewhere":  {"url,title,owner\nhttps://e.com,'=1,ann\n", "https://e.com title='=1"},
		"YOURLS in capitals": {"INSERT INTO y_url (keyword,url) VALUES ('a','a.com');\nINSERT INTO y_url (KEYWORD,URL) VALUES ('b','b.com');", "/a a.com\n/b b.com"},
		"YOURLS with its log": {"mysqldump: [Warning] Using a password\nINSERT INTO `y_log` VALUES (7,'2024-05-01 09:00:00','a','direct','UA','192.0.2.1','de');\n" +
			"INSERT INTO `wp_log` (id) VALUES (1);\nINSERT INTO `y_url` VALUES ('a','https://e.com','T&amp;U','0000-00-00 00:00:00','',1,'extra'),\n('b','x');",
			"/a https://e.com title=T&U clicks=1\nbad 5\nvisit a 2024-05-01T09:00:00Z \"\" \"UA\" DE"},
		"a list":     {"# mine\nhttps://e.com/?a=1,2\ne.com/b\n\"https://e.com/c,d\"\nhttps://e.com/d a title\nhttps://e.com/e\n", "https://e.com/?a=1,2\ne.com/b\nhttps://e.com/c,d\nbad 5\nhttps://e.com/e"},
		"one column": {"URL\nhttps://e.com/?a=1,2\n", "https://e.com/?a=1,2"},
	} {
		expect(t, name, c.file, Options{}, c.want)
	}
}

func TestALinkWithAMemberNamedLikeAListOfLinksIsKept(t *testing.T) {
	expect(t, "JSON", `{"data":[{"key":"a","data":{"x":1},"url":"a.com"},{"key":"b","urls":["other.com"],"url":"b.com"},{"items":[],"key":"c","url":"c.com"}],"url":"api.com/links"}`,
		Options{}, "/a a.com\n/b b.com\n/c c.com")
}

func TestJoinedTablesWithOtherColumnsAreRefused(t *testing.T) {
	_, err := read(t, "key,url,title\na,a.com,A\ntitle,url,key\nHello,b.com,b\n", Options{})
	if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v, want a refusal that names line 3", err)
	}
}

func TestABadRowCostsNoOther(t *testing.T) {
	expect(t, "CSV", "url,key,clicks,expires_at,status\n"+
		"https://e.com/a,a,lots,,\nhttps://e.com/?b=1,2,b,0,,active\nhttps://e.com/c,c,0,soon,\nhttps://e.com/d,\"d,0,,\nhttps://e.com/e,e,0,,draft\nhttps://e.com/f,f,0,,active\n",
		Options{}, "/a https://e.com/a warnings=1\nbad 3\nbad 4\nbad 5\nbad 6\n/f https://e.com/f")
	expect(t, "long texts", "url,title,notes,tags\ne.com"+strings.Repeat(","+strings.Repeat("x", 5000), 3)+"\n", Options{}, "e.com warnings=3")
	expect(t, "cut short", "key,url,title\na,https://e.com/a,\nb,https://e.c", Options{}, "/a https://e.com/a\nbad 3")
	expect(t, "JSON lines", "{\"url\":\"a.com\"\n{\"url\":\"b.com\"}\n7\n{\"url\":\"c.com\"}", Options{}, "bad 1\nb.com\nbad 3\nc.com")
	expect(t, "JSON", "[\n{\"url\":\"a.com\"},\nnull,\n\"b.com\"]", Options{}, "a.com\nbad 3\nb.com")
	expect(t, "lost bytes", "url,key\nhttps://e.com,\xfc\n", Options{Encoding: "utf-8"}, "bad 2")
}

func TestWhatIsAmbiguousStopsUntilItsOptionIsGiven(t *testing.T) {
	twoSheets := workbook(t, func(b *excelize.File) {
		_, _ = b.NewSheet("Old")
		_ = b.SetSheetCol("Sheet1", "A1", &[]string{"url", "a.com"})
		_ = b.SetSheetCol("Old", "A1", &[]string{"b.com"})
	})
	for _, c := range []struct {
		file, option string
		settled      Options
		want         string
	}{
		{"url,created\na.com,03/04/2025\n", "date_order", Options{DateOrder: "dmy"}, "a.com created=2025-04-03T00:00:00Z"},
		{"url,created\na.com,13/04/2025\nb.com,04/13/2025\n", "date_order", Options{DateOrder: "mdy"}, "a.com warnings=1\nb.com created=2025-04-13T00:00:00Z"},
		{"url,expires\na.com,2030-07-01 12:00\n", "tz", Options{TZ: "Europe/Berlin"}, "a.com expires=2030-07-01 10:00:00 +0000 UTC"},
		{"url,created\na.com,2025-01-01 12:00 CST\n", "tz", Options{TZ: "Asia/Shanghai"}, "a.com created=2025-01-01T04:00:00Z"},
		{encode(charmap.Windows1252, "url;key\na.com;Grüße\n"), "encoding", Options{Encoding: "windows-1252"}, "/Grüße a.com"},
		{encode(charmap.Windows1250, "url\nhttps://a.cz/kočka\n"), "encoding", Options{Encoding: "windows-1250"}, "https://a.cz/kočka"},
		{encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "url\na.com\n"), "encoding", Options{Encoding: "utf-16be"}, "a.com"},
		{"\uFEFFurl,key\na.com,\xfc\n", "encoding", Options{Encoding: "utf-8"}, "bad 2"},
		{"title\tkey\turl\n\"A\ta\ta.com\n10\"\tb\tb.com\n", "quotes", Options{Quotes: "none"}, "/a a.com title=\"A\n/b b.com title=10\""},
		{"key,url,title,notes\na,a.com,\"A\nb,b.com,10\"\n", "quotes", Options{Quotes: "none"}, "/a a.com title=\"A\n/b b.com title=10\""},
		{"url,notes\na.com,\"as in\nb.com,B\"\n", "quotes", Options{Quotes: "csv"}, "a.com notes=as in\nb.com,B"},
		{`{"old":[{"url":"a.com"}],"new":[{"url":"b.com"}]}`, "table", Options{Table: "new"}, "b.com"},
		{encode(charmap.Windows1251, "url,key\na.com,меню\n"), "encoding", Options{Encoding: "windows-1251"}, "/меню a.com"},
		{encode(charmap.Macintosh, "url,key\na.com,frühling\n"), "encoding", Options{Encoding: "macintosh"}, "/frühling a.com"},
		{encode(japanese.ShiftJIS, "url,key\na.com,メニュー\n"), "encoding", Options{Encoding: "shift_jis"}, "/メニュー a.com"},
		{"url,key\na.com,ü\nb.com,\xfc\n", "encoding", Options{Encoding: "utf-8"}, "/ü a.com\nbad 3"},
		{"Ziel;Kürzel\nhttps://a.com;a\n", "map", Options{Map: []string{"url=ziel,key=Kürzel"}}, "/a https://a.com"},
		{"Link,Title\nhttps://a.com/a,A\n", "map", Options{Map: []string{"Link=url", "title="}}, "https://a.com/a"},
		{"https://a.com,a\nhttps://b.com,b\n", "map", Options{Map: []string{"url=1", "key=2"}}, "/a https://a.com\n/b https://b.com"},
		{"https://a.com/?at=1,2\n", "map", Options{Format: "list"}, "https://a.com/?at=1,2"},
		{"url,url\nhttps://a.com,https://b.com\n", "map", Options{Map: []string{"url=2"}}, "https://b.com"},
		{"INSERT INTO a_url (keyword,url) VALUES ('a','a.com');\nINSERT INTO b_url (keyword,url) VALUES ('b','b.com');", "table", Options{Table: "b_url"}, "/b b.com"},
		{twoSheets, "table", Options{Table: "old"}, "b.com"},
	} {
		_, err := read(t, c.file, Options{})
		if err == nil || fault.From(err).Field != c.option || !strings.Contains(err.Error(), "--"+strings.ReplaceAll(c.option, "_", "-")) {
			t.Errorf("%.60q gave %v, which should ask for %s", c.file, err, c.option)
		}
		expect(t, c.want, c.file, c.settled, c.want)
	}
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	packed := gzipped("url\nhttps://e.com\n")
	for file, want := range map[string]string{
		"":                      "empty",
		packed[:len(packed)-6]:  "cut short",
		`[{"url":"a.com"},{"ur`: "cut short",
		"[\n{\"url\" 1}]":       "line 2 is not JSON",
		"PK\x03\x04junk":        "damaged",
		"// mine\n[{}]":         "line 1 is not JSON",
		"SQLite format 3\x00":   "sqlite3",
		"INSERT INTO yourls_url VALUES ('a','https://e": "cut short",
		"INSERT INTO posts VALUES (1);":                 "yourls_url",
	} {
		if _, err := read(t, file, Options{}); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", file, err)
		}
	}
}

func TestPithsFullExportIsToldApart(t *testing.T) {
	for file, want := range map[string]bool{`{"pith_export":1}`: true, gzipped("\uFEFF" + `{"pith_export":1}`): true, `{"url":"pith_export"}`: false} {
		if _, got, err := Unpack(strings.NewReader(file)); got != want || err != nil {
			t.Errorf("%q gave %v, %v", file, got, err)
		}
	}
}

// Any file gives rows, or a fault that can be shown.
func FuzzOpen(f *testing.F) {
	samples, _ := filepath.Glob("../../../testdata/cases/imports/*")
	for _, name := range samples {
		sample, _ := os.ReadFile(name)
		f.Add(string(sample))
	}
	// The samples leave out most of these formats' syntax, and mutations would not find its keywords.
	for _, seed := range []string{
		"RewriteEngine On\nRewriteBase /go\nRewriteCond %{HTTP_HOST} ^(www\\.)?a\\.example$ [NC]\nRewriteRule ^menu/?$ \"https\\://b.example/?\" [R=301,QSA,S=1]\n" +
			"RewriteRule ^docs/(.*)$ /d/$1 [R,C]\n<If \"x\">\nRedirect gone /old\n</If>\nRedirectMatch permanent ^/(a|b)$ \\\n https://b.example/%1 # note\n",
		"/docs/* https://b.example/:splat 301!\n/a id=:id /b/:id 302 Country=de # note\nhttps://a.example/c/:name /docs 200\n",
		"---\nbase: &b {tags: [a, 'b'], expires: 2030-01-31}\nlinks:\n  - <<: *b\n    key: !!str 007\n    url: >-\n      https://b.example/\n    notes: |\n      x\n---\n? k\n: \"https://b.example/\\u00e9\"\n",
		`{"shortUrls":{"data":[{"shortCode":"a","longUrl":"https://b.example/","meta":{"validUntil":null,"maxVisits":3},"tags":["t"],"visitsSummary":{"total":1}}]}}`,
		encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "key\turl\né\thttps://b.example/\n"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if _, err := read(t, file, Options{}); err != nil && !fault.Is(err, fault.Invalid) {
			t.Fatal(err)
		}
	})
}

func TestAnInterruptionIsNotBlamedOnTheFile(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	book := workbook(t, func(b *excelize.File) { _ = b.SetSheetCol("Sheet1", "A1", &[]string{"url", "a.com"}) })
	_, err := Open(ctx, io.MultiReader(strings.NewReader(book), atEnd(interrupt)), Options{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interruption", err)
	}
}

// atEnd is an empty reader that says when it has been reached.
type atEnd func()

func (reached atEnd) Read([]byte) (int, error) {
	reached()
	return 0, io.EOF
}
