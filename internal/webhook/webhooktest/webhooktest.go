// Package webhooktest is a receiver for tests. It checks each signature with the Standard Webhooks
// project's own library.
package webhooktest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pith/internal/testkit/pithtest"
)

// Secret is what a Receiver expects until it is told otherwise.
const Secret = "whsec_cGl0aC10ZXN0LXNpZ25pbmctc2VjcmV0LTAxMjM0NQ=="

// Hang is the status that makes a Receiver never answer.
const Hang = 0

// Request is a request that a Receiver got. The JSON names are repeated here on purpose, so that
// renaming one in the product fails the tests.
type Request struct {
	ID, SentAt string `json:"-"` // from the header
	Status     int    `json:"-"` // of the answer
	Body       string `json:"-"`

	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Data      struct {
		ID       string `json:"id"`
		ShortURL string `json:"short_url"`
		Version  int64  `json:"version"`
		Actor    string `json:"actor"`
		Purged   bool   `json:"purged"`
		Link     Link   `json:"link"`
		Previous Link   `json:"previous"`
		Clicks   []struct {
			ID  string `json:"id"`
			Key string `json:"key"`
		} `json:"clicks"`
	} `json:"data"`
}

// Link is a part of a link's settings.
type Link struct {
	URL string `json:"url"`
}

// Receiver is a handler. It answers a wrong signature with 401.
type Receiver struct {
	mu       sync.Mutex
	secret   string
	answer   func(Request) int
	requests []Request
}

// New returns a Receiver that accepts all that is signed with Secret.
func New() *Receiver {
	r := &Receiver{secret: Secret}
	r.Answer(http.StatusNoContent)
	return r
}

// Expect replaces the secret.
func (r *Receiver) Expect(secret string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secret = secret
}

// Answer sets the status of all later answers.
func (r *Receiver) Answer(status int) { r.AnswerBy(func(Request) int { return status }) }

// AnswerBy lets a function choose the status.
func (r *Receiver) AnswerBy(answer func(Request) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, sent *http.Request) {
	body, err := io.ReadAll(sent.Body)
	if err != nil {
		return // the sender has gone
	}
	if status := r.note(sent.Header, body); status != Hang {
		w.WriteHeader(status)
	} else {
		<-sent.Context().Done()
	}
}

func (r *Receiver) note(header http.Header, body []byte) (status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	got := Request{ID: header.Get("Webhook-Id"), SentAt: header.Get("Webhook-Timestamp"), Body: string(body)}
	// A server under test may have a clock of its own.
	switch verifier, err := standard.NewWebhook(r.secret); {
	case err != nil || verifier.VerifyIgnoringTimestamp(body, header) != nil:
		got.Status = http.StatusUnauthorized
	case json.Unmarshal(body, &got) != nil || header.Get("Content-Type") != "application/json":
		got.Status = http.StatusBadRequest
	default:
		got.Status = r.answer(got)
	}
	r.requests = append(r.requests, got)
	return got.Status
}

// Requests returns all requests so far, in order.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Accepted returns the requests that were answered with success.
func (r *Receiver) Accepted() []Request {
	return slices.DeleteFunc(r.Requests(), func(got Request) bool { return got.Status/100 != 2 })
}

// Await returns Accepted once there are at least n.
func (r *Receiver) Await(t testing.TB, n int) []Request {
	t.Helper()
	pithtest.Eventually(t, "the receiver has accepted the events", func() bool { return len(r.Accepted()) >= n })
	return r.Accepted()
}

// Clicks counts how often each visit has been accepted, by its ID.
func (r *Receiver) Clicks() map[string]int {
	seen := map[string]int{}
	for _, got := range r.Accepted() {
		for _, c := range got.Data.Clicks {
			seen[c.ID]++
		}
	}
	return seen
}
