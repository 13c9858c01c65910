package server_test

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/qr/qrtest"
)

func scanQR(t *testing.T, r pithtest.Response) string {
	t.Helper()
	read := map[string]func([]byte) (string, error){"image/png": qrtest.DecodePNG, "image/svg+xml": qrtest.DecodeSVG}[r.Header.Get("Content-Type")]
	if read == nil {
		t.Fatalf("got %v, want an image", r)
	}
	return must(read(r.Body))
}

func TestPreviewShowsTheDestinationAndCountsNothing(t *testing.T) {
	alsoOnRedirectListener(t, TestPreviewShowsTheDestinationAndCountsNothing)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "menu", "aliases": []string{"carte"}, "url": "https://bank.example@example.com/?a&b"})
	in.Create(t, object{"key": "ab", "url": someURL, "variants": []object{{"url": numberedURL(1)}}})
	for _, path := range []string{"menu+", "menu%2B", "MENU+", "menu+.", "carte+"} {
		expectPage(t, in.Visit(t, path), http.StatusOK, "<strong>example.com</strong>", "example.com/?a&amp;b")
	}
	expectPage(t, in.Visit(t, "ab+"), http.StatusOK, "another address")
	in.ExpectStatus(t, "unknown+", http.StatusNotFound)
	in.AwaitClicks(t)
	same(t, "clicks", in.Get(t, "menu").Clicks+in.Get(t, "menu").BotClicks, 0)

	in.Create(t, object{"key": "menu+", "url": numberedURL(2)})
	in.ExpectRedirect(t, "menu+", numberedURL(2))
	expectPage(t, in.Visit(t, "menu++"), http.StatusOK, numberedURL(2))

	longest := strings.Repeat("k", 128)
	in.Create(t, object{"key": longest, "url": someURL})
	expectPage(t, in.Visit(t, longest+"+"), http.StatusOK, someURL)
}

func TestHostileTextStaysTextInPages(t *testing.T) {
	alsoOnRedirectListener(t, TestHostileTextStaysTextInPages)
	t.Parallel()
	const hostile = `"'><script>alert(1)</script>`
	in := start(t)
	in.Create(t, object{"key": "open", "url": "mailto:" + hostile, "title": hostile})
	in.Create(t, object{"key": "limited", "url": someURL, "title": hostile, "max_clicks": 1, "forward_path": true})
	in.Create(t, object{"key": "locked", "url": someURL, "title": hostile, "password": "p"})
	visitor := in.As("Referer", hostile, "User-Agent", "bot "+hostile)
	for name, r := range map[string]pithtest.Response{
		"preview": visitor.Visit(t, "open+"), "continue": visitor.Visit(t, "limited/"+hostile+"?"+hostile), "form": visitor.Visit(t, "locked"),
		"wrong password": visitor.Submit(t, "locked", "password", hostile), "not found": visitor.Visit(t, hostile),
	} {
		if body := string(r.Body); !strings.Contains(body, "<h1>") || strings.Contains(body, "<script>alert") || strings.Contains(body, `"'>`) {
			t.Errorf("%s:\n%s", name, body)
		}
		same(t, name+" has a policy", strings.HasPrefix(r.Header.Get("Content-Security-Policy"), "default-src 'none'"), true)
	}
}

func TestQRCodeHoldsTheShortURLThatWasNamed(t *testing.T) {
	t.Parallel()
	in, _ := startWithDomain(t)
	l := in.Create(t, object{"key": "menu", "aliases": []string{"café/x"}, "url": secretURL, "max_clicks": 1})
	in.Create(t, object{"key": "menu", "url": secretURL, "domain": otherDomain})
	for _, c := range []struct{ key, query, kind, want string }{
		{"menu", "", "image/png", "https://sho.example:8443/s/menu?qr"},
		{"id:" + l.ID, "format=png&size=64", "image/png", "https://sho.example:8443/s/menu?qr"},
		{"café/x", "format=svg", "image/svg+xml", "https://sho.example:8443/s/caf%C3%A9/x?qr"},
		{"menu", "domain=" + otherDomain, "image/png", "https://go.example:8443/s/menu?qr"},
	} {
		r := in.Do(t, http.MethodGet, pithtest.LinkPath(c.key)+"/qr?"+c.query, nil)
		same(t, "type and text", []string{r.Header.Get("Content-Type"), scanQR(t, r)}, []string{c.kind, c.want})
	}
	for query, field := range map[string]string{"size=63": "size", "size=4097": "size", "format=gif": "format"} {
		expectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath("menu")+"/qr?"+query, nil), http.StatusUnprocessableEntity, field)
	}
	expectProblem(t, in.Do(t, http.MethodGet, pithtest.LinkPath("unknown")+"/qr", nil), http.StatusNotFound, "")
}

func TestScanFlagIsNeverForwarded(t *testing.T) {
	alsoOnRedirectListener(t, TestScanFlagIsNeverForwarded)
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "k", "url": someURL, "forward_query": true})
	for query, want := range map[string]string{"qr": "", "qr=": "", "qr&a=1": "?a=1", "a=qr&qr&qrs": "?a=qr&qrs", "qr=mine": "?qr=mine"} {
		in.ExpectRedirect(t, "k?"+query, someURL+want)
	}
}
