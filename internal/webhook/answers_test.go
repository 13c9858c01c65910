package webhook_test

import (
	"net/http"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
	"pith/internal/webhook/webhooktest"
)

func TestAReceiverThatAnswers410DisablesItsWebhook(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t)
	h.Answer(http.StatusGone)
	in.Create(t, Numbered(0))
	Same(t, "the log", *h.AwaitAttempts(t, 1).Outcome, "HTTP 410, which disables the webhook")
	Same(t, "disabled", in.Webhook(t, h).Disabled, true)
	in.Create(t, Numbered(1))
	Same(t, "the backlog", in.Webhook(t, h).Backlog, 1)

	h.Answer(http.StatusOK)
	h.Edit(t, Object{"disabled": false})
	in.Clock.Advance(time.Minute)
	h.Await(t, 1)

	h.Answer(http.StatusGone)
	Call[api.Delivery](t, in.Client, http.MethodPost, h.Path+"/test", nil)
	Same(t, "disabled by a test", in.Webhook(t, h).Disabled, true)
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
			h := &Hook{Receiver: webhooktest.New()}
			h.URL = NewSite(t, PublicNetwork, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Date", "Mon, 01 Jan 2001 00:00:00 GMT")
				w.Header().Set("Retry-After", header)
				h.ServeHTTP(w, r)
			})
			witness := NewHook(t)
			in := Start(t)
			h.Subscribe(t, in)
			witness.Subscribe(t, in)
			h.Answer(http.StatusTooManyRequests)
			in.Create(t, Numbered(0))
			Same(t, "the wait", h.AwaitAttempts(t, 1).NextAttemptAt.Sub(in.Clock.Now()).Round(time.Second), want)

			h.Answer(http.StatusOK)
			in.Clock.Advance(want - time.Second)
			for i := 1; i <= 2; i++ {
				in.Create(t, Numbered(i))
				pithtest.Eventually(t, "another webhook has been served", func() bool { return len(witness.Log(t, "delivered")) > i })
			}
			Same(t, "requests until the pause ends", len(h.Requests()), 1)
			in.Clock.Advance(2 * time.Second)
			h.Await(t, 3)
		})
	}
}
