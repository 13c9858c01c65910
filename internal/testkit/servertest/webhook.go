package servertest

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
	"pith/internal/webhook/webhooktest"
)

// Hook is a webhook and its receiver.
type Hook struct {
	*webhooktest.Receiver
	in        *Instance
	URL, Path string
}

// NewHook is called before the server starts, so that the receiver outlives it.
func NewHook(t *testing.T) *Hook {
	h := &Hook{Receiver: webhooktest.New()}
	h.URL = NewSite(t, PublicNetwork, h.ServeHTTP)
	return h
}

// Subscribe adds a webhook that sends the events to this receiver.
func (h *Hook) Subscribe(t *testing.T, in *Instance, events ...string) {
	t.Helper()
	h.in, h.Path = in, "/webhooks/"+Call[api.Webhook](t, in.Client, http.MethodPost, "/webhooks", Object{"url": h.URL, "events": events, "secret": webhooktest.Secret}).ID
}

// Edit changes the webhook.
func (h *Hook) Edit(t *testing.T, fields Object) api.Webhook {
	t.Helper()
	return Call[api.Webhook](t, h.in.Client, http.MethodPatch, h.Path, fields)
}

// Log lists the webhook's deliveries in a state.
func (h *Hook) Log(t *testing.T, state string) []api.Delivery {
	t.Helper()
	return Call[api.Deliveries](t, h.in.Client, http.MethodGet, h.Path+"/deliveries?limit=1000&state="+state, nil).Deliveries
}

// AwaitAttempts waits until the one pending delivery has had so many attempts.
func (h *Hook) AwaitAttempts(t *testing.T, n int) (d api.Delivery) {
	t.Helper()
	pithtest.Eventually(t, "the attempt is logged", func() bool {
		d = h.Log(t, "pending")[0]
		return d.Attempts == n
	})
	return d
}

// Retry asks for the failed deliveries to be sent again.
func (h *Hook) Retry(t *testing.T) {
	t.Helper()
	Call[struct{}](t, h.in.Client, http.MethodPost, h.Path+"/retry", nil)
}

// Webhooks lists the webhooks.
func (in *Instance) Webhooks(t testing.TB) []api.Webhook {
	t.Helper()
	return Call[api.Webhooks](t, in.Client, http.MethodGet, "/webhooks", nil).Webhooks
}

// Webhook returns the webhook of a receiver.
func (in *Instance) Webhook(t *testing.T, h *Hook) api.Webhook {
	for _, w := range in.Webhooks(t) {
		if strings.HasSuffix(h.Path, w.ID) {
			return w
		}
	}
	t.Fatalf("%s is not listed", h.Path)
	return api.Webhook{}
}
