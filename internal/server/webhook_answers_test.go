package server_test

import (
	"net/http"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
	"pith/internal/webhook/webhooktest"
)

func TestAReceiverThatAnswers410DisablesItsWebhook(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t)
	h.Answer(http.StatusGone)
	in.Create(t, numbered(0))
	same(t, "the log", *h.awaitAttempts(t, 1).Outcome, "HTTP 410, which disables the webhook")
	same(t, "disabled", in.webhook(t, h).Disabled, true)
	in.Create(t, numbered(1))
	same(t, "the backlog", in.webhook(t, h).Backlog, 1)

	h.Answer(http.StatusOK)
	h.edit(t, object{"disabled": false})
	in.clock.advance(time.Minute)
	h.Await(t, 1)

	h.Answer(http.StatusGone)
	call[api.Delivery](t, in.Client, http.MethodPost, h.path+"/test", nil)
	same(t, "disabled by a test", in.webhook(t, h).Disabled, true)
}

func TestRetryAfterPausesTheWholeWebhookWithinABound(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]time.Duration{
		"3600":                          time.Hour,
		"Mon, 01 Jan 2001 02:00:00 GMT": 2 * time.Hour,
		"99999999999999999999999":       12 * time.Hour,
	} {
		t.Run(header, func(t *testing.T) {
			t.Parallel()
			h := &hook{Receiver: webhooktest.New()}
			h.url = newSite(t, publicNetwork, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Date", "Mon, 01 Jan 2001 00:00:00 GMT")
				w.Header().Set("Retry-After", header)
				h.ServeHTTP(w, r)
			})
			witness := newHook(t)
			in := start(t)
			h.subscribe(t, in)
			witness.subscribe(t, in)
			h.Answer(http.StatusTooManyRequests)
			in.Create(t, numbered(0))
			same(t, "the wait", h.awaitAttempts(t, 1).NextAttemptAt.Sub(in.clock.now()).Round(time.Second), want)

			h.Answer(http.StatusOK)
			in.clock.advance(want - time.Second)
			for i := 1; i <= 2; i++ {
				in.Create(t, numbered(i))
				pithtest.Eventually(t, "another webhook has been served", func() bool { return len(witness.log(t, "delivered")) > i })
			}
			same(t, "requests until the pause ends", len(h.Requests()), 1)
			in.clock.advance(2 * time.Second)
			h.Await(t, 3)
		})
	}
}
