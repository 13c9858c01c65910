package server_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// onRedirectListener, in a test's name, makes its servers take visits on --redirect-listen.
const onRedirectListener = "OnTheRedirectListener"

// alsoOnRedirectListener is the first line of each test of what visitors get.
func alsoOnRedirectListener(t *testing.T, test func(*testing.T)) {
	if !strings.Contains(t.Name(), onRedirectListener) {
		t.Run(onRedirectListener, test)
	}
}

func TestOnlyLinksAndProbesAreOnTheRedirectListener(t *testing.T) {
	t.Parallel()
	for _, base := range []string{"", "/go"} {
		in := start(t, "--public-url", "http://sho.rt"+base, "--allow-anonymous")
		in.post(t, http.StatusCreated, object{"url": someURL, "key": "menu"})
		in.ExpectRedirect(t, "menu", someURL)
		for _, path := range []string{"robots.txt", "-/health", "-/ready"} {
			in.ExpectStatus(t, path, http.StatusOK)
		}
		if front := in.Visit(t, ""); front.Status != http.StatusOK || strings.Contains(string(front.Body), "/-/") {
			t.Errorf("the front page leads to what is not there: %d %s", front.Status, front.Body)
		}
		admin := in.As("Authorization", "Bearer "+pithtest.Token, "X-Api-Key", pithtest.Token)
		for _, path := range []string{api.Prefix[1:] + "/links", "-/", "-/shorten", "-/docs", "-/metrics", "rest/v3/short-urls", "api/v2/links", "yourls-api.php"} {
			for _, method := range []string{http.MethodGet, http.MethodPost} {
				same(t, method+" "+path, admin.VisitWith(t, method, path).Status, http.StatusNotFound)
			}
		}
	}
}

func TestInvitationsLeadToTheDashboardAndNotOnTheRedirectListener(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{"": nil, "https://admin.sho.rt/go": {"--dashboard-url", "https://admin.sho.rt/go"}} {
		in := start(t, append(flags, "--public-url", "https://sho.rt/go")...)
		invitation := call[api.User](t, in.Client, http.MethodPost, "/users", object{"name": "bob"}).Invitation.URL
		start, _, _ := strings.Cut(invitation, "/-/")
		same(t, "the invitation's start", start, cmp.Or(want, in.Base))
		same(t, "a short URL", in.post(t, http.StatusCreated, object{"url": someURL, "key": "menu"}).ShortURL, "https://sho.rt/go/menu")
	}
}

// Each request overwrites the buffer that the one before was read from.
func TestNothingKeepsARequestsBufferOnTheRedirectListener(t *testing.T) {
	t.Parallel()
	writer := start(t)
	const n = 20
	for i := range n {
		writer.post(t, http.StatusCreated, object{"url": numberedURL(i), "key": fmt.Sprintf("key%02d", i)})
	}
	in := writer.another(t)
	for range 2 {
		for i := range n {
			in.ExpectRedirect(t, fmt.Sprintf("key%02d", i), numberedURL(i))
			in.ExpectStatus(t, fmt.Sprintf("not%02d", i), http.StatusNotFound)
		}
	}
	pithtest.Eventually(t, "each unknown key has its own two visits", func() bool {
		keys := call[api.Stats](t, in.Client, http.MethodGet, "/stats?limit=100", nil).UnknownKeys
		return len(keys) == n && keys[0].Clicks == 2 && keys[n-1].Clicks == 2 && keys[n-1].Value == "not19"
	})
}
