package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestLinksAreFoundInJSONAndYAMLOfAnyShape(t *testing.T) {
	t.Parallel()
	const two = "/a https://e.com\n/b https://e.de"
	expectAll(t, map[string]example{
		"a map":                 {`{"$schema":"https://e.org","a":"https://e.com","/b":"https://e.de"}`, two},
		"keys like field names": {`{"url":"https://e.com","to":"https://e.de","links":"https://e.fr","menu":"https://e.it"}`, "/url https://e.com\n/to https://e.de\n/links https://e.fr\n/menu https://e.it"},
		"a map of records":      {`{"data":{"url":"https://e.com","code":301},"b":"https://e.de"}`, "/data https://e.com status=301\n/b https://e.de"},
		"with unknown names":    {`{"a":{"ziel":"https://e.com","n":1},"b":{"ziel":"https://e.de","n":2}}`, two},
		"with their own keys":   {`{"links":{"link_1":{"shorturl":"a","url":"https://e.com"},"link_2":{"shorturl":"b","url":"https://e.de"}},"stats":{"total":2}}`, two},
		"with an alias":         {"a:\n  url: https://e.com\n  alias: c\nb:\n  url: https://e.de\n", "/a /c https://e.com\n/b https://e.de"},
		"a wrapped map":         {`{"version":2,"go":{"a":"https://e.com","b":"https://e.de"}}`, two},
		"a wrapped list":        {`{"home":"https://e.org","pages":[{"from":"/a","to":"https://e.com"},{"from":"/b","to":"https://e.de"}]}`, two},
		"a pair of any names":   {"{\"kurz\":\"a\",\"n\":3,\"ziel\":\"https://e.com\"}\n{\"kurz\":\"b\",\"ziel\":\"https://e.de\"}", two},
		"records in a row":      {"{\n\"alt\":\"/a\",\"ziel\":\"https://e.com\"}\n{\n\"alt\":\"/b\",\"ziel\":\"https://e.de\"}", two},
		"one record":            {`{"slug":"a","url":"https://e.com","image":"https://e.com/i.png"}`, "/a https://e.com"},
		"a condition":           {`{"redirects":[{"source":"/a","destination":"https://e.com","has":[{"type":"cookie"}]}]}`, "bad 1"},
		"more keys":             {`[{"link":"a","links":["a","b"],"redirect":"https://e.com"}]`, "/a /b https://e.com"},
		"Bitly's history": {`{"status_code":200,"data":{"link_history":[{"link":"http://bit.ly/x1","keyword_link":"http://bit.ly/menu","aggregate_link":"http://bit.ly/x2","long_url":"https://e.com","title":null}],"result_count":1}}`,
			"bit.ly/menu bit.ly/x1 https://e.com"},
		"golink": {`{"Short":"a","Long":"https://e.com/{{.Path}}","Owner":""}` + "\n" + `{"Short":"b","Long":"https://e.com/?q={{.Path}}","Owner":""}`, "/a https://e.com/ path=true query=true\nbad 2"},

		"YAML scalars": {"no: https://e.com\n007: https://e.de\n1.10: https://e.fr\nnull: https://e.it\n0x1F: https://e.es\n",
			"/no https://e.com\n/007 https://e.de\n/1.10 https://e.fr\n/null https://e.it\n/0x1F https://e.es"},
		"YAML entries in a list": {"# mine\n- a: https://e.com\n- b: https://e.de\n", two},
		"an empty YAML document": {"a: https://e.com\n---\n---\n# none\n---\nb: https://e.de\n...\n", two},
		"YAML tags":              {"%YAML 1.2\n---\n- !link\n  slug: !!str a\n  url: https://e.com\n- &b\n  slug: b # mine\n  url: https://e.de\n", two},
		"YAML with a gap":        {"a: https://e.com\nb:\n", "/a https://e.com\n/b "},
		"YAML documents":         {"slug: a\nurl: https://e.com\n---\nslug: b\nurl: >-\n  https://e.de\n", two},
		"YAML anchors": {"a: &base\n  url: &u https://e.com\n  tags: [x, 007]\nb:\n  <<: *base\n  url: https://e.de\nc: *u\n",
			"/a https://e.com tags=[x 007]\n/b https://e.de tags=[x 007]\n/c https://e.com"},
		"YAML patterns": {"- from: /a/:rest*\n  to: https://e.com/:rest\n- from: /b/:q\n  to: https://e.com/?q=:q\n", "/a https://e.com path=true\nbad 3"},
		"no YAML":       {"Export: links\nkey,url\na,https://e.com\nb,https://e.de\n", two},
	})
}

func TestADocumentLargerThanALinkIsReadInParts(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat("x", 30_000)
	var list, entries, want []string
	for i := range 100 {
		list = append(list, fmt.Sprintf(`{"slug":"k%d","meta":{"pad":[%q]},"url":"https://e.com"}`, i, padding))
		entries = append(entries, fmt.Sprintf(`"k%d":{"pad":%q,"url":"https://e.com"}`, i, padding))
		want = append(want, fmt.Sprintf("/k%d https://e.com", i))
	}
	huge := `{"slug":"big","url":"https://e.com","aliases":[` + strings.Repeat(`"abc",`, 400_000) + `"z"]}`
	expectAll(t, map[string]example{
		"a list": {`{"data":{"links":[` + strings.Join(list, ",") + `]},"pages":1}`, strings.Join(want, "\n")},
		"a map":  {"{" + strings.Join(entries, ",") + "}", strings.Join(want, "\n")},
		"a link": {"[" + list[0] + "," + huge + "," + list[1] + "]", want[0] + "\nbad 1\n" + want[1]},
	})
}

func TestYAMLAndJSONPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [https://e.com]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for file, limit := range map[string]string{
		bomb:                                     "aliases expand past the limit",
		"a: &a\n  b: *a\n":                       "no anchor",
		"a: " + strings.Repeat("[", 1000):        "16 levels",
		strings.Repeat("- ", 1000):               "16 levels",
		"a: " + strings.Repeat("&t ", 1000):      "anchor with no value",
		strings.Repeat("[", 1000):                "16 levels",
		"a: " + strings.Repeat("[],", 100_000):   "words and marks",
		"a: " + strings.Repeat("x", 3<<20):       "2 MiB",
		strings.Repeat("a: b\n", 20_001):         "20000 entries",
		strings.Repeat("a", 600) + ": [b, c]\n":  "names above a value",
		strings.Repeat("-\n", 10_002):            "empty values",
		"a: |\n b" + strings.Repeat("\n", 200):   "blank lines",
		strings.Repeat("-\na:\n", 100):           "empty item",
		"a: [" + strings.Repeat(" -", 100) + "]": "between brackets",
		"a: https://e.com\n b: [\n":              "not YAML",
	} {
		_ = expectFault(t, file, Options{}, limit)
	}
}

func TestRedirectsOfAWebServerBecomeLinksOrAreReported(t *testing.T) {
	t.Parallel()
	expectAll(t, map[string]example{
		"Netlify": {`# short links
/a%20b	https://e.com
/b  https://e.com  307!  # for now
/docs  https://e.com/d  302
/docs/*  https://e.com/d/:splat  302
https://s.example/c  https://e.com  308
/news/:year  https://e.com/:year
/*  https://e.com
/shop  id=:id  https://e.com/:id  301
/de  https://e.de  302  Country=de
/api  https://e.com  200
/lost
`, "/a b https://e.com status=301 query=true\n/b https://e.com status=307\n/docs https://e.com/d path=true query=true\n/docs https://e.com/d path=true query=true\n" +
			"s.example/c https://e.com status=308\nbad 7\nbad 8\nbad 9\nbad 10\nbad 11\nbad 12"},
		"Apache": {`Options -Indexes
<IfModule mod_alias.c>
  redirect /a "https://e.com/?x=1"
  RedirectPermanent /b \
    https://e.com
  Redirect gone /c
  RedirectMatch 301 ^/d\.pdf/?$ https://e.com
  RedirectMatch ^/blog/(.*)$ https://e.com/$1
</IfModule>
<If "%{HTTP_HOST} == 'e.org'">
  Redirect /e https://e.com
</If>
RewriteEngine On
RewriteCond %{HTTPS} off
RewriteRule ^f$ https://e.com [R=301,L]
RewriteRule . /index.php [L]
RewriteBase /go/
RewriteRule ^g/?$ https://e.com/\#top? [R=permanent,NE]
Redirect temp /h/i/j/k/l https://e.com
`, "/a https://e.com/?x=1\n/b https://e.com status=301 path=true query=true\nbad 6\n/d.pdf https://e.com status=301 query=true\nbad 8\nbad 11\nbad 15\n" +
			"/go/g https://e.com/#top status=301\n/h/i/j/k/l https://e.com query=true"},
		"mod_rewrite": {`RewriteEngine On
RewriteRule ^a$ menu.html [R=301,L]
RewriteRule ^my\ page$ https://e.com [R,L]
RewriteRule ^f$ https://e.com [F]
RewriteRule ^in$ /page.html [L]
RewriteRule ^x$ - [C]
RewriteRule ^chained$ https://e.com [R,L]
RewriteRule ^ - [S=1]
RewriteRule ^skipped$ https://e.com [R,L]
RewriteRule ^q$ https://e.com/?a=1 [R,QSA,QSD,L]
RewriteBase /go/
`, "/go/a /go/menu.html status=301 query=true\n/go/my page https://e.com query=true\nbad 4\nbad 5\nbad 7\nbad 9\n/go/q https://e.com/?a=1"},
		"cPanel": {`RewriteCond %{HTTP_HOST} ^s\.example$ [OR]
RewriteCond %{HTTP_HOST} ^www\.s\.example$
RewriteRule ^menu\/?$ "https\:\/\/e\.com\/menu" [R=301,L]
RewriteCond %{HTTP_HOST} ^.*$
RewriteRule ^b$ "https\:\/\/e\.de" [L]
RewriteCond %{HTTP_HOST} !^s\.example$
RewriteRule ^c$ https://e.com [R]
`, "s.example/menu https://e.com/menu status=301 query=true\n/b https://e.de query=true\nbad 7"},
		"rules that are off": {"RewriteEngine Off\nRewriteRule ^a$ https://e.com [R]\n", "bad 2"},
		"WordPress": {"source,target,regex,code,type,hits,title,status\n/a/,https://e.com,0,307,url,0,,disabled\n^/b/?$,https://e.com,1,302,url,0,,active\n" +
			"/c,https://e.com,1,301,url,0,,active\n/d,https://e.com,0,0,pass,0,,active\n/e,/unknown,0,301,url,0,,active\n",
			"/a https://e.com disabled=true status=307\n/b https://e.com\nbad 4\nbad 5\nbad 6"},
	})
}
