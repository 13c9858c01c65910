package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func callAPI[T any](t *testing.T, n *node, method, path string, body pithtest.JSON) T {
	t.Helper()
	if body == nil {
		return pithtest.Call[T](t, n.Client, method, api.Prefix+path, nil)
	}
	return pithtest.Call[T](t, n.Client, method, api.Prefix+path, body)
}

// The browser has scripts off unless a case says otherwise, and a form and its repeat reach different nodes.
func TestReloadsAndDoubleClicksActOnce(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	flags := []string{"--allow-anonymous", "--outbound-allow", "127.0.0.1"}
	n := startNode(t, db, flags...)
	proxy := startSlowProxy(t, n, startNode(t, db, flags...))
	b := startBrowser(t, pithtest.WindowsChrome)
	b.allowScripts(false)
	open := func(path string) { b.do(chromedp.Navigate(proxy.url + path)) }
	shown := func() string {
		b.await(`document.querySelector(".copy code")`)
		return b.read(chromedp.Evaluate[string](`document.querySelector(".copy code").textContent`))
	}
	// reload returns the secret or link on the page, which must be the same afterwards.
	reload := func() string {
		before := shown()
		b.do(chromedp.Reload())
		same(b.t, "what the page shows after a reload", shown(), before)
		return before
	}
	count := func(kind string) int {
		return len(callAPI[map[string][]pithtest.JSON](b.t, n, http.MethodGet, "/"+kind, nil)[kind])
	}

	b.run("the public form", func(t *testing.T) {
		open("/-/shorten")
		b.keysAt("[name=url]", "example.com/public"+kb.Enter)
		reload()
		same(t, "links", len(n.List(t, "")), 1)
	})
	b.run("an invitation's Continue", func(t *testing.T) {
		pithtest.Eventually(t, "the set-up link is printed", func() bool { return setUpLink.MatchString(n.log.String()) })
		open(setUpLink.FindString(n.log.String()))
		b.keysAt("[name=name]", "ann\ta long password")
		b.doubleClick(proxy, "main .primary")
		b.sees("h1", "Shorten a link")
	})
	b.run("Shorten", func(t *testing.T) {
		b.keysAt("textarea", "example.com/home")
		b.doubleClick(proxy, "#shorten .primary")
		b.do(chromedp.Reload())
		b.sees("#made", "Your link is ready")
		same(t, "links", len(n.List(t, "")), 2)
	})
	b.run("Make token, and again after Back and a change", func(t *testing.T) {
		before := count("tokens")
		open("/-/settings/tokens")
		b.keysAt("[name=name]", "First")
		b.doubleClick(proxy, "main .primary")
		first := reload()
		same(t, "new tokens", count("tokens")-before, 1)
		same(t, "the token is on disk", onDisk(t, db, first), false)
		b.back()
		b.leave(func() { b.keysAt("[name=name]", "Second"+kb.Enter) })
		same(t, "the second token is the first", shown() == first, false)
		same(t, "new tokens", count("tokens")-before, 2)
	})
	b.run("Invite, and Make a link", func(t *testing.T) {
		works := func(invitation string) {
			_, secret, _ := strings.Cut(invitation, "/-/join/")
			same(t, "the invitation's status", n.Do(t, http.MethodGet, "/-/join/"+secret, nil).Status, http.StatusOK)
			same(t, "the invitation is on disk", onDisk(t, db, secret), false)
		}
		open("/-/settings/users")
		b.keysAt("[name=name]", "bob")
		b.doubleClick(proxy, "main .primary")
		works(reload())
		open("/-/settings/users/bob")
		b.click("[action$=invitation] button")
		works(reload())
	})
	b.run("Add domain", func(*testing.T) {
		open("/-/settings/domains")
		b.keysAt("[name=name]", "go.example.com")
		b.doubleClick(proxy, "main .primary")
		b.sees("#toasts", "Added go.example.com.")
	})
	b.run("Import", func(*testing.T) {
		open("/-/import")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{linksFile(t, "plain")}))
		b.doubleClick(proxy, "[data-import] .primary")
		b.sees("#import-summary", "1 link was added")
	})

	b.allowScripts(true)
	b.run("Import with scripts, answered between the two clicks", func(t *testing.T) {
		open("/-/import")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{linksFile(t, "scripted")}))
		b.click("[data-import] .primary")
		b.sees("#import-summary", "1 link was added")
		b.mouseOn("[data-import] .primary")(2)
		b.await("true")
		contains(t, b.text("#import-summary"), "1 link was added")
	})
	b.run("Add webhook, and Replace secret", func(t *testing.T) {
		open("/-/settings/webhooks")
		b.keysAt("[name=url]", newReceiver(t).url+kb.Enter)
		first := reload()
		same(t, "webhooks", count("webhooks"), 1)
		b.click("[data-open=renew]")
		b.leave(func() { b.click("dialog[open] [name=confirm]") })
		same(t, "the new secret is the first", reload() == first, false)
	})
}

// linksFile returns a file to import, with one link.
func linksFile(t *testing.T, key string) string {
	path := filepath.Join(t.TempDir(), "links.csv")
	succeed(t, os.WriteFile(path, []byte("key,url\n"+key+",https://example.com/\n"), 0o600))
	return path
}
