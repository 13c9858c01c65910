package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// The bookmarklet leads to such an address for whoever is signed out.
func TestLongReturnAddressDoesNotCostTheProvidersCookie(t *testing.T) {
	t.Parallel()
	const mostThatBrowsersKeep = 4096
	in := start(t, newProvider(t).flags()...)
	next := "/-/?" + url.Values{"url": {someURL}, "title": {strings.Repeat("长", 300)}}.Encode()
	away := in.WithToken("").Do(t, http.MethodGet, "/-/sign-in/provider?next="+url.QueryEscape(next), nil)
	cookie := must(http.ParseSetCookie(away.Header.Get("Set-Cookie")))
	if size := len(cookie.Name) + len(cookie.Value); size > mostThatBrowsersKeep || !strings.Contains(cookie.Value, "secret=") {
		t.Errorf("the cookie has %d bytes: %.100s", size, cookie.Value)
	}
}
