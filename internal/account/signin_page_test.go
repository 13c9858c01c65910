package account_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "pith/internal/testkit/servertest"
)

// The bookmarklet leads to such an address for whoever is signed out.
func TestLongReturnAddressDoesNotCostTheProvidersCookie(t *testing.T) {
	t.Parallel()
	const mostThatBrowsersKeep = 4096
	in := Start(t, newProvider(t).flags()...)
	next := "/-/?" + url.Values{"url": {SomeURL}, "title": {strings.Repeat("长", 300)}}.Encode()
	away := in.WithToken("").Do(t, http.MethodGet, "/-/sign-in/provider?next="+url.QueryEscape(next), nil)
	cookie := Must(http.ParseSetCookie(away.Header.Get("Set-Cookie")))
	if size := len(cookie.Name) + len(cookie.Value); size > mostThatBrowsersKeep || !strings.Contains(cookie.Value, "secret=") {
		t.Errorf("the cookie has %d bytes: %.100s", size, cookie.Value)
	}
}
