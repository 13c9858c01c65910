package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
	"pith/internal/web/qr/qrtest"
)

func TestCommandsSetAndClearEveryControl(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, n *node, c cli) {
		c.withStdin("open sesame\r\n").run(t, "shorten", numberedURL(0), "--key", "k", "--alias", "a,b", "--starts-at", "2090-01-31", "--max-clicks", "5",
			"--disabled", "--fallback-url", numberedURL(1), "--password", "-", "--forward-path",
			"--rule", "system=ios city=New York,Köln ?ref=a ?x "+numberedURL(2), "--rule", "?empty= "+numberedURL(3),
			"--variant", "old page 80% "+numberedURL(4), "--variant", numberedURL(4))
		l := n.Get(t, "k")
		same(t, "link", fmt.Sprintln(l.Aliases, l.StartsAt.Format(time.RFC3339), *l.MaxClicks, l.Disabled, *l.FallbackURL, l.HasPassword, l.ForwardPath),
			"[a b] 2090-01-31T00:00:00Z 5 true https://example.com/1 true true\n")
		same(t, "rules", l.Rules, decode[[]api.Rule](t, `[
			{"url": "https://example.com/2", "when": [{"type": "system", "values": ["ios"]}, {"type": "city", "values": ["New York", "Köln"]},
				{"type": "query", "name": "ref", "values": ["a"]}, {"type": "query", "name": "x", "values": []}]},
			{"url": "https://example.com/3", "when": [{"type": "query", "name": "empty", "values": [""]}]}]`))
		same(t, "variants", l.Variants, []api.Variant{{Name: "old page", URL: numberedURL(4), Weight: new(int64(80))}, {Name: "B", URL: numberedURL(4), Weight: new(int64(1))}})

		c.run(t, "edit", "a", "--enabled", "--starts-at", "now")
		same(t, "after the password", n.Submit(t, "b/x", "password", "open sesame").Location(), numberedURL(4)+"/x")

		c.run(t, "edit", "k", "--remove-alias", "a,b", "--max-clicks", "none", "--fallback-url", "", "--password", "", "--no-forward-path", "--rule", "", "--variant", "")
		plain := n.Create(t, numbered(0)).Settings
		plain.Key = "k"
		same(t, "cleared", n.Get(t, "k").Settings, plain)

		file := fileWith(t, "rules.json", `[{"url": "example.com/5", "when": [{"type": "browser", "values": ["chrome"]}]}]`)
		c.run(t, "edit", "k", "--rules", file)
		n.ExpectRedirect(t, "k", numberedURL(5))

		c.fails(t, 1, "--rules", "edit", "k", "--rules", file, "--rule", "system=ios example.com")
		c.fails(t, 1, "--rule", "edit", "k", "--rule", "example.com")
		c.fails(t, 1, "fridge", "edit", "k", "--rule", "device=fridge example.com")
		c.fails(t, 1, "--max-clicks", "edit", "k", "--max-clicks", "few")
		c.fails(t, 1, "--password", "edit", "k", "--password", "-")
	})
}

func TestCommandsRenameShowHistoryAndRestore(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, n *node, c cli) {
		c.run(t, "shorten", numberedURL(0), "--key", "old", "--alias", "spare")
		same(t, "renamed", c.run(t, "edit", "old", "--key", "new", "--url", numberedURL(1), "--alias", "more", "--remove-alias", "spare"), publicURL+"/new")
		n.ExpectRedirect(t, "old", numberedURL(1))
		n.ExpectStatus(t, "spare", http.StatusGone)
		c.run(t, "delete", "more")

		table := lines(c.run(t, "history", "new"))
		same(t, "lines", len(table), 4)
		contains(t, table[1], "delete")
		contains(t, table[2], `key: "old" → "new"`)
		contains(t, table[3], "create", numberedURL(0))
		same(t, "newest version", decode[api.Event](t, lines(c.run(t, "history", publicURL+"/old", "--json"))[0]).Version, 3)

		c.fails(t, 1, "no version 9", "edit", "new", "--restore", "9")
		c.fails(t, 1, "--restore", "edit", "new", "--restore", "1", "--title", "T")
		same(t, "restored", c.run(t, "edit", "new", "--restore", "1"), publicURL+"/old")
		for _, key := range []string{"old", "new", "more", "spare"} {
			n.ExpectRedirect(t, key, numberedURL(0))
		}
	})
}

func TestCommandsManageDomains(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, n *node, c cli) {
		const shortURL = "https://go.example/go/k"
		visitor := n.As("Host", "go.example")
		c.run(t, "shorten", numberedURL(0), "--key", "k")
		c.fails(t, 1, "add it first", "shorten", numberedURL(1), "--domain", "go.example")
		same(t, "added", c.run(t, "domain", "add", "go.example", "--root-url", numberedURL(2)), "https://go.example/go")
		same(t, "short URL", c.run(t, "shorten", numberedURL(1), "--key", "k", "--domain", "go.example"), shortURL)
		visitor.ExpectRedirect(t, "k", numberedURL(1))
		visitor.ExpectRedirect(t, "", numberedURL(2))
		same(t, "destinations", []string{c.run(t, "expand", "k"), c.run(t, "expand", "k", "--domain", "go.example"), c.run(t, "expand", shortURL)},
			[]string{numberedURL(0), numberedURL(1), numberedURL(1)})

		c.run(t, "domain", "edit", "go.example", "--root-url", "", "--not-found-url", numberedURL(3))
		visitor.ExpectRedirect(t, "unknown", numberedURL(3))
		visitor.ExpectStatus(t, "", http.StatusOK)
		contains(t, c.run(t, "domain"), "sho.example (default)", "go.example", numberedURL(3))

		c.run(t, "delete", shortURL)
		visitor.ExpectStatus(t, "k", http.StatusGone)
		n.ExpectRedirect(t, "k", numberedURL(0))
		c.fails(t, 1, "cannot be removed", "domain", "remove", "go.example")
		c.run(t, "domain", "add", "unused.example")
		c.run(t, "domain", "remove", "unused.example")
		same(t, "domains", len(lines(c.run(t, "domain", "list", "--json"))), 2)
	})
}

func TestQRCommandDrawsCodesThatScan(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, n *node, c cli) {
		n.Create(t, pithtest.JSON{"url": numberedURL(0), "key": "menu", "aliases": []string{"café"}})
		c.dir = t.TempDir()
		for key, want := range map[string]string{"menu": "/menu?qr", "café": "/caf%C3%A9?qr", "cafe\u0301": "/caf%C3%A9?qr"} {
			expect := func(text string, err error) {
				t.Helper()
				same(t, "the code for "+key, fmt.Sprint(text, err), fmt.Sprint(publicURL+want, nil))
			}
			c.run(t, "qr", key, "-o", "code.png")
			expect(qrtest.DecodePNG([]byte(filesIn(t, c.dir)["code.png"])))
			expect(qrtest.DecodeSVG([]byte(c.run(t, "qr", key, "--format", "svg"))))
			expect(qrtest.DecodeSVG([]byte(c.run(t, "qr", key, "--format", "svg", "-o", "-"))))
			expect(qrtest.DecodeTerminal(c.run(t, "qr", key)))
		}
		c.fails(t, 1, ".png or .svg", "qr", "menu", "-o", "code.gif")
		c.fails(t, 1, "no link", "qr", "unknown", "-o", "unknown.png")
		same(t, "files", len(filesIn(t, c.dir)), 1)
	})
}

func TestBrowserGetsThroughTheForms(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><link rel="icon" href="data:,"><p id="site">%s %d</p>`, r.Method, r.ContentLength)
	}))
	t.Cleanup(site.Close)
	n := startNode(t, newSQLite(t))
	create := func(field string, value any) string {
		return n.Create(t, pithtest.JSON{"url": site.URL, "redirect_status": 307, field: value}).ShortURL
	}
	b := startBrowser(t, strings.Replace(pithtest.WindowsChrome, "Chrome", "HeadlessChrome", 1))

	b.do(chromedp.Navigate(create("password", "sésame")), chromedp.SendKeys(chromedp.CSS("#password"), "sésame"), press("button"))
	same(t, "after the password", b.text("#site"), "GET 0")
	// Headless Chromium says what it is, and so is taken for a bot.
	b.do(chromedp.Navigate(create("max_clicks", 1)), press("button"))
	same(t, "after Continue", b.text("#site"), "GET 0")
	b.do(chromedp.Navigate(create("title", "")+"+"), press("a.button"))
	same(t, "after the preview", b.text("#site"), "GET 0")
	b.expectQuiet([]string{n.Base + "/", site.URL + "/"})
}
