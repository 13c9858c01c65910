package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
	"pith/internal/webhook/webhooktest"
)

// receiver is on loopback, so a node needs --outbound-allow to reach it.
type receiver struct {
	*webhooktest.Receiver
	url string
}

func newReceiver(t *testing.T) receiver {
	r := webhooktest.New()
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	return receiver{r, server.URL}
}

func (r receiver) subscribe(t *testing.T, n *node) api.Webhook {
	t.Helper()
	return pithtest.Call[api.Webhook](t, n.Client, http.MethodPost, api.Prefix+"/webhooks", pithtest.JSON{"url": r.url, "secret": webhooktest.Secret})
}

func TestCommandsManageAWebhookThatHearsOfLinksMadeWithNoServer(t *testing.T) {
	t.Parallel()
	r, db := newReceiver(t), newSQLite(t)
	c := local(db)
	c.fails(t, 1, "--outbound-allow", "webhook", "add", r.url)
	n := startNode(t, db, "--outbound-allow", "127.0.0.1")
	n.kill(t)

	r.Expect(c.run(t, "webhook", "add", r.url, "--event", "link.created"))
	id := decode[api.Webhook](t, c.run(t, "webhook", "--json")).ID
	short := c.run(t, "shorten", "example.com")
	contains(t, c.run(t, "webhook", "log", id), "link.created", short, "pending")
	n.start(t)
	same(t, "the link", r.Await(t, 1)[0].Data.ID, n.Get(t, keyOf(short)).ID)

	secret := remote(n).run(t, "webhook", "edit", id, "--new-secret", "--disabled")
	c.fails(t, 1, "HTTP 401", "webhook", "test", id)
	r.Expect(secret)
	same(t, "the test", remote(n).run(t, "webhook", "test", id), "HTTP 204")
	contains(t, c.run(t, "webhook"), id, r.url, "disabled")
	c.run(t, "webhook", "retry", id)
	c.run(t, "webhook", "remove", id)
	c.fails(t, 1, "there is no webhook", "webhook", "log", id)
	if strings.Contains(n.log.String(), "whsec_") {
		t.Error("a secret is in the log")
	}
}

func TestAClusterSendsEachEventOnceWhileNothingFails(t *testing.T) {
	t.Parallel()
	onOneEngine(t, onMySQL, func(t *testing.T, server *testserver.SQL) {
		const links, clicks = 60, 300
		r := newReceiver(t)
		c := newCluster(t, server).with("--outbound-allow", "127.0.0.1").start(t)
		hook := r.subscribe(t, c.node(0))
		l := c.node(1).Create(t, numbered(0))
		pithtest.Parallel(t, clicks, func(i int) (err error) {
			if 0 < i && i < links {
				_, err = c.node(i).TryCreate(numbered(i))
			}
			if err != nil {
				return err
			}
			return c.node(i).TryExpect(l.Key, http.StatusFound, l.URL)
		})
		pithtest.Eventually(t, "all has been sent", func() bool {
			waiting := pithtest.Call[api.Deliveries](t, c.node(2).Client, http.MethodGet, api.Prefix+"/webhooks/"+hook.ID+"/deliveries?state=pending", nil)
			return len(r.Clicks()) == clicks && len(waiting.Deliveries) == 0
		})
		created, sentClicks, events := map[string]bool{}, 0, 0
		for _, got := range r.Requests() {
			if sentClicks += len(got.Data.Clicks); got.Type == "link.created" {
				created[got.Data.ID], events = true, events+1
			}
		}
		same(t, "links, their events, and clicks", []int{len(created), events, sentClicks}, []int{links, links, clicks})
	})
}
