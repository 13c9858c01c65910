package e2e_test

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"pith/internal/testkit/pithtest"
)

// browser is a headless Chromium that can reach only 127.0.0.1.
type browser struct {
	t   *testing.T
	ctx context.Context
	// audits counts the calls of audit.
	audits int

	mu                   sync.Mutex
	requests, complaints []string
}

// findChromium prefers the headless shell, which renders the same pages for a third of the processor
// time. PITH_TEST_FULL=1 takes the whole browser.
func findChromium(t *testing.T) string {
	t.Helper()
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil && !pithtest.Full() {
		return path
	}
	return pithtest.Program(t, "chromium", "chromium")
}

func startBrowser(t *testing.T, userAgent string) *browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 8*pithtest.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("force-prefers-reduced-motion", !pithtest.Full()), // each frame of an animation is drawn in software
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.UserAgent(userAgent),                  // its own says that it is headless, and so a bot
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium refuses to start as root in its sandbox
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{t: t, ctx: ctx}
	if err := chromedp.Listen(ctx, b.note); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprintf("%s %+v", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" {
			b.complaints = append(b.complaints, fmt.Sprintf("console.error %+v", e.Args[0]))
		}
	case *log.EventEntryAdded: // failed loads, and what the content security policy blocked
		if e.Entry.Level == "error" {
			b.complaints = append(b.complaints, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	for i, step := range steps {
		if err := chromedp.Do(b.ctx, step); err != nil {
			b.t.Fatalf("step %d: %v", i+1, err)
		}
	}
}

func (b *browser) read(action chromedp.Action[string]) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

func (b *browser) text(selector chromedp.CSS) string {
	b.t.Helper()
	return b.read(chromedp.Text(selector))
}

// press does not use the mouse, which misses while the page is still moving.
func press(selector chromedp.CSS) chromedp.Action[chromedp.Void] {
	return chromedp.Steps(chromedp.WaitVisible(selector), chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).click()", selector)))
}

func TestBrowserIsRedirectedAndCounted(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><h1>%s</h1>", html.EscapeString(r.RequestURI))
	}))
	t.Cleanup(site.Close)
	n := startNode(t, newSQLite(t))
	b := startBrowser(t, pithtest.WindowsChrome)
	const path = "/c%2B%2B/100%25?f[size]=m&a+b"
	shortURL := local(n.db).run(t, "shorten", site.URL+path+"#top", "--key", "café")

	for range 2 { // the second visit must not be answered from the browser's cache
		b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(shortURL))
		same(t, "what the site was asked for", b.text("h1"), path)
		same(t, "address", b.read(chromedp.Location()), site.URL+path+"#top")
	}
	n.AwaitClicks(t)
	same(t, "clicks", n.Get(t, "café").Clicks, 2)

	n.Delete(t, "café")
	b.do(chromedp.Navigate(shortURL))
	contains(t, b.text("body"), "410")
}

func TestAPIReferenceWorksOnItsOwn(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"at the root": nil, "under a base path": {"--public-url", publicURL}} {
		t.Run(name, func(t *testing.T) {
			if flags == nil {
				pithtest.FullOnly(t, "a base path is the harder case")
			}
			n := startNode(t, newSQLite(t), flags...)
			b := startBrowser(t, pithtest.WindowsChrome)
			const create = "#operations-Links-create-link "
			b.do(
				chromedp.Navigate(n.Base+"/-/docs"),
				press(".auth-wrapper .authorize"),
			)
			b.keysAt(".auth-container input", n.Token)
			b.do(
				press(".auth-btn-wrapper .authorize"),
				press(".auth-btn-wrapper .btn-done"),
				press(create+".opblock-summary-control"),
				chromedp.WaitVisible(chromedp.CSS(create+"textarea")),
				press(create+".execute"),
			)
			answer := b.text(create + ".live-responses-table .response")
			contains(t, b.text(".info .title"), "Pith")
			links := n.List(t, "")
			if len(links) != 1 {
				t.Fatalf("%d links after the answer %s", len(links), answer)
			}
			contains(t, answer, "201", links[0].ShortURL)

			b.expectQuiet([]string{n.Base + "/"})
			b.mu.Lock()
			defer b.mu.Unlock()
			contains(t, strings.Join(b.requests, "\n"), n.Base+"/api/v1/openapi.json")
		})
	}
}
