package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
	"pith/internal/webhook"
	"pith/internal/webhook/webhooktest"
)

// hook is a webhook and its receiver.
type hook struct {
	*webhooktest.Receiver
	in        *instance
	url, path string
}

// newHook is called before the server starts, so that the receiver outlives it.
func newHook(t *testing.T) *hook {
	h := &hook{Receiver: webhooktest.New()}
	h.url = newSite(t, publicNetwork, h.ServeHTTP)
	return h
}

func (h *hook) subscribe(t *testing.T, in *instance, events ...string) {
	t.Helper()
	h.in, h.path = in, "/webhooks/"+call[api.Webhook](t, in.Client, http.MethodPost, "/webhooks", object{"url": h.url, "events": events, "secret": webhooktest.Secret}).ID
}

func startWithHook(t *testing.T, events ...string) (*instance, *hook) {
	h, in := newHook(t), start(t)
	h.subscribe(t, in, events...)
	return in, h
}

func (h *hook) edit(t *testing.T, fields object) api.Webhook {
	t.Helper()
	return call[api.Webhook](t, h.in.Client, http.MethodPatch, h.path, fields)
}

func (h *hook) log(t *testing.T, state string) []api.Delivery {
	t.Helper()
	return call[api.Deliveries](t, h.in.Client, http.MethodGet, h.path+"/deliveries?limit=1000&state="+state, nil).Deliveries
}

// awaitAttempts waits until the one pending delivery has had so many.
func (h *hook) awaitAttempts(t *testing.T, n int) (d api.Delivery) {
	t.Helper()
	pithtest.Eventually(t, "the attempt is logged", func() bool {
		d = h.log(t, "pending")[0]
		return d.Attempts == n
	})
	return d
}

func (h *hook) retry(t *testing.T) {
	t.Helper()
	call[struct{}](t, h.in.Client, http.MethodPost, h.path+"/retry", nil)
}

func (in *instance) webhooks(t testing.TB) []api.Webhook {
	t.Helper()
	return call[api.Webhooks](t, in.Client, http.MethodGet, "/webhooks", nil).Webhooks
}

func TestAReceiverHearsALinksWholeLifeInOrder(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t)
	ann := in.member(t, "ann")
	l := ann.Create(t, object{"url": numberedURL(1), "key": "menu", "password": "open sesame"})
	ann.Patch(t, "menu", object{"url": numberedURL(2)})
	ann.Patch(t, "menu", object{"url": numberedURL(2)})
	in.refuse(t, http.StatusConflict, "key", object{"url": someURL, "key": "menu"})
	ann.Delete(t, "menu")
	call[api.Link](t, ann, http.MethodPost, "/links/id:"+l.ID+"/restore", object{"version": 1})

	var story []string
	for _, got := range h.Await(t, 4) {
		story = append(story, fmt.Sprint(got.Type, " v", got.Data.Version, " ", got.Data.Previous.URL, " > ", got.Data.Link.URL))
		same(t, "the event", []string{got.Data.ID, got.Data.ShortURL, got.Data.Actor, got.Timestamp}, []string{l.ID, l.ShortURL, "ann", in.clock.in(0)})
		if strings.Contains(got.Body, "argon") || strings.Contains(got.Body, "sesame") {
			t.Errorf("the password is in %s", got.Body)
		}
	}
	same(t, "events", story, []string{
		"link.created v1  > https://example.com/1", "link.edited v2 https://example.com/1 > https://example.com/2",
		"link.deleted v3  > https://example.com/2", "link.created v4  > https://example.com/1",
	})
	pithtest.Eventually(t, "the log has them", func() bool { return len(h.log(t, "delivered")) == 4 })
	same(t, "requests", len(h.Requests()), 4)
}

func TestClicksComeInBatchesFromWhenTheyWereAskedFor(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t, "link.deleted")
	in.Create(t, object{"url": someURL, "key": "early"})
	in.Create(t, object{"url": someURL, "key": "late"})
	in.Visit(t, "early")
	in.AwaitClicks(t)
	h.edit(t, object{"events": []string{"link.clicked"}})
	const clicks, batch = 250, 100
	pithtest.Parallel(t, clicks, func(int) error { return in.TryExpect("late", http.StatusFound, someURL) })

	pithtest.Eventually(t, "the clicks have come", func() bool { return len(h.Clicks()) >= clicks })
	total := 0
	for _, got := range h.Requests() {
		if total += len(got.Data.Clicks); got.Type != "link.clicked" || len(got.Data.Clicks) > batch || strings.Contains(got.Body, `"early"`) {
			t.Errorf("got %.300s", got.Body)
		}
	}
	same(t, "clicks", total, clicks)
}

func TestAFailedEventIsSentAgainEverLaterAndSignedAfresh(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t)
	h.Answer(http.StatusInternalServerError)
	in.Create(t, numbered(0))
	var times []string
	for attempt, wait := range []time.Duration{5 * time.Second, 15 * time.Second, 45 * time.Second} {
		d := h.awaitAttempts(t, attempt+1)
		if got := d.NextAttemptAt.Sub(in.clock.now()); got < wait || got > wait+wait/10 || *d.Outcome != "HTTP 500" || !in.webhooks(t)[0].Failing {
			t.Fatalf("after attempt %d the wait is %v, for %s", attempt+1, got, *d.Outcome)
		}
		if times = append(times, fmt.Sprint(d.ID, in.clock.now().Unix())); attempt == 2 {
			h.Answer(http.StatusOK)
		}
		in.clock.set(*d.NextAttemptAt)
	}
	times = append(times, fmt.Sprint(h.Await(t, 1)[0].ID, in.clock.now().Unix()))
	var sent []string
	for _, got := range h.Requests() {
		sent = append(sent, got.ID+got.SentAt)
	}
	same(t, "IDs and timestamps", sent, times)
	pithtest.Eventually(t, "the webhook works again", func() bool { return !in.webhooks(t)[0].Failing })
}

func TestAnEventThatIsAlwaysRefusedHoldsUpNoOtherAndIsGivenUp(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t)
	h.AnswerBy(func(got webhooktest.Request) int {
		if strings.HasSuffix(got.Data.ShortURL, "/bad") {
			return http.StatusUnprocessableEntity
		}
		return http.StatusOK
	})
	in.Create(t, object{"url": someURL, "key": "bad"})
	h.awaitAttempts(t, 1)
	in.clock.advance(time.Second)
	in.CreateMany(t, 8, numbered)
	h.Await(t, 8)

	pithtest.Eventually(t, "it has been given up", func() bool {
		in.clock.advance(day)
		in.runJob(t, "sending webhooks")
		return len(h.log(t, "failed")) == 1
	})
	same(t, "attempts", h.log(t, "failed")[0].Attempts, 16)
	h.Answer(http.StatusOK)
	h.retry(t)
	pithtest.Eventually(t, "it has come after all", func() bool { return len(h.log(t, "delivered")) == 9 })
}

func TestADeadReceiverHoldsUpNothingAndItsBacklogIsBounded(t *testing.T) {
	t.Parallel()
	dead, live := newHook(t), newHook(t)
	in := start(t, "--webhook-backlog", "10")
	dead.Answer(webhooktest.Hang)
	dead.subscribe(t, in, "link.created")
	live.subscribe(t, in, "link.deleted")
	first := in.Create(t, numbered(0))
	pithtest.Eventually(t, "a request hangs", func() bool { return len(dead.Requests()) > 0 })
	in.clock.advance(time.Second)
	in.CreateMany(t, 30, numbered)
	in.clock.advance(time.Second)
	newest := in.CreateMany(t, 10, numbered)
	in.ExpectRedirect(t, first.Key, first.URL)
	in.Delete(t, first.Key)
	live.Await(t, 1)

	pithtest.Eventually(t, "the oldest are dropped", func() bool {
		in.runJob(t, "trimming webhooks' backlogs")
		return in.webhook(t, dead).Dropped == 31
	})
	same(t, "backlog", in.webhook(t, dead).Backlog, 10)
	in.stop()

	dead.Answer(http.StatusOK)
	in.clock.advance(time.Hour)
	in.another(t)
	kept := map[string]bool{}
	for _, got := range dead.Await(t, 10) {
		kept[got.Data.ID] = true
	}
	for _, l := range newest {
		same(t, "one of the newest was sent", kept[l.ID], true)
	}
}

func (in *instance) webhook(t *testing.T, h *hook) api.Webhook {
	for _, w := range in.webhooks(t) {
		if strings.HasSuffix(h.path, w.ID) {
			return w
		}
	}
	t.Fatalf("%s is not listed", h.path)
	return api.Webhook{}
}

func TestWaitingEventsFollowANewSecretAndForgetWhatWasPurged(t *testing.T) {
	t.Parallel()
	in, h := startWithHook(t, "link.created")
	secret := h.edit(t, object{"secret": nil}).Secret
	l := in.Create(t, object{"url": someURL + "private"})
	same(t, "the answer to an unknown secret", *h.awaitAttempts(t, 1).Status, http.StatusUnauthorized)
	in.Bulk(t, object{"filter": object{"key": l.Key}, "action": "purge"})
	h.Expect(secret)
	in.clock.advance(3 * time.Second) // until then, the link may be on a shard that lags
	h.retry(t)
	if got := h.Await(t, 1)[0]; !got.Data.Purged || got.Data.ID != l.ID || strings.Contains(got.Body, "private") {
		t.Errorf("got %s", got.Body)
	}
	same(t, "the secret in a list and after an edit", in.webhooks(t)[0].Secret+h.edit(t, object{"disabled": true}).Secret, "")

	in.Create(t, numbered(1))
	same(t, "deliveries, after a link made while disabled", len(h.log(t, "")), 1)
}

func TestWebhooksReachPrivateAddressesOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	h := &hook{Receiver: webhooktest.New()}
	h.url = newSite(t, privateNetwork, h.ServeHTTP)
	in := start(t)
	h.subscribe(t, in)
	if d := call[api.Delivery](t, in.Client, http.MethodPost, h.path+"/test", nil); d.State != "failed" || !strings.Contains(*d.Outcome, "--outbound-allow") || len(h.Requests()) > 0 {
		t.Errorf("the test was %s: %s", d.State, *d.Outcome)
	}
	allowed := in.another(t, "--outbound-allow", privateNetwork+".0.0/16")
	same(t, "with the range allowed", call[api.Delivery](t, allowed.Client, http.MethodPost, h.path+"/test", nil).State, "delivered")
	same(t, "the event", h.Accepted()[0].Type, "webhook.test")
}

func TestAWebhookMovesWithItsInstanceAndHearsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	old, h := startWithHook(t)
	l := old.Create(t, numbered(0))
	old.Visit(t, l.Key)
	pithtest.Eventually(t, "the log has them", func() bool { return len(h.log(t, "delivered")) == 2 })
	old.stop()
	file, db := move(t, old.db, old.clock, ""), newDatabase(t)
	move(t, db, old.clock, file)
	in := startOn(t, db, old.clock)
	in.Patch(t, l.Key, object{"title": "Moved"})
	h.Await(t, 3)
	in.Visit(t, l.Key)
	heard := h.Await(t, 4)
	same(t, "events", []any{heard[2].Type, heard[3].Type, len(heard[3].Data.Clicks), len(h.Clicks())}, []any{"link.edited", "link.clicked", 1, 2})

	used := start(t)
	used.Create(t, numbered(1))
	same(t, "merging", used.Do(t, http.MethodPost, importPath, file).Status, http.StatusOK)
	same(t, "webhooks after a merge", len(used.webhooks(t)), 0)
	for good, bad := range map[string]string{webhooktest.Secret: "whsec_", "link.clicked": "link.eaten", h.url: "javascript:", strings.TrimPrefix(h.path, "/webhooks/"): "../x"} {
		expectProblem(t, used.Do(t, http.MethodPost, importPath, strings.Replace(file, good, bad, 1)), http.StatusUnprocessableEntity, "")
	}
}

func TestBadWebhooksAreRefusedByField(t *testing.T) {
	t.Parallel()
	in := start(t)
	add := func(fields object) pithtest.Response {
		return in.Do(t, http.MethodPost, api.Prefix+"/webhooks", with(object{"url": "nowhere.test"}, fields))
	}
	for field, values := range map[string][]any{
		"url":    {nil, " ", "ftp://nowhere.test/", "mailto:a@nowhere.test", "http://10.0.0.1/", "http://0x7f.1/", "http://[::1]/", someURL + strings.Repeat("a", 2048), 7},
		"events": {[]string{}, []string{"link.eaten"}, []string{"webhook.test"}},
		"secret": {"whsec_c2hvcnQ=", "not base64, though it is long enough to be"},
	} {
		for _, value := range values {
			expectProblem(t, add(object{field: value}), http.StatusUnprocessableEntity, field)
		}
	}
	for range webhook.MaxEndpoints {
		same(t, "adding", add(nil).Status, http.StatusCreated)
	}
	expectProblem(t, add(nil), http.StatusConflict, "")
	expectProblem(t, in.Do(t, http.MethodDelete, api.Prefix+"/webhooks/%00", nil), http.StatusNotFound, "")
	expectProblem(t, in.Do(t, http.MethodGet, api.Prefix+"/webhooks/"+in.webhooks(t)[0].ID+"/deliveries?state=lost", nil), http.StatusUnprocessableEntity, "state")
}

func TestAWebhookIsManagedInTheDashboard(t *testing.T) {
	t.Parallel()
	h, in := newHook(t), start(t)
	r := newReader(t, in, "ann", "admin")
	form := url.Values{"url": {h.url + "/?a=<b>"}, "events": {"link.edited", "link.deleted"}}
	r.post("/settings/webhooks", filledIn(form, "url", "http://10.0.0.1/"), http.StatusUnprocessableEntity).expectFault(t, "url", "--outbound-allow")
	expectHTML(t, r.post("/settings/webhooks", url.Values{"url": form["url"]}, http.StatusUnprocessableEntity).Response, http.StatusUnprocessableEntity, "Events must name")
	secret := textOf(r.post("/settings/webhooks", form, http.StatusOK).find("class", "copy")[0].FirstChild)
	w := in.webhooks(t)[0]
	page := "/settings/webhooks/" + w.ID
	same(t, "events", w.Events, form["events"])

	r.post(page+"/test", nil, http.StatusSeeOther)
	h.Expect(secret)
	r.post(page+"/test", nil, http.StatusSeeOther)
	expectHTML(t, r.get(page).Response, http.StatusOK, "HTTP 401", "HTTP 204", h.Accepted()[0].ID)
	if failed := string(r.get(page + "?state=failed").Body); !strings.Contains(failed, "HTTP 401") || strings.Contains(failed, "HTTP 204") || strings.Contains(failed, "whsec_") {
		t.Errorf("the failed deliveries:\n%s", failed)
	}
	r.post(page, filledIn(form, "disabled", "on"), http.StatusSeeOther)
	same(t, "disabled", in.webhooks(t)[0].Disabled, true)
	r.post(page+"/remove", nil, http.StatusSeeOther)
	r.ask(http.MethodGet, page, "", http.StatusNotFound)
}
