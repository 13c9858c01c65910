package certs_test

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"

	"pith/internal/server/certs"
	"pith/internal/testkit/pithtest"
)

// adviseRenewal stores what an authority's renewal information says before it revokes a certificate.
func (c *cluster) adviseRenewal() {
	name := settingName(c.directory(), "host/"+c.host)
	text, err := c.Setting(c.Context(), name)
	c.must(err)
	var record map[string]json.RawMessage
	c.must(json.Unmarshal([]byte(text), &record))
	record["meta"] = []byte(`{"issuer_data":{"renewal_info":{"_selectedTime":"2020-01-01T12:00:00Z",
		"suggestedWindow":{"start":"2020-01-01T00:00:00Z","end":"2020-01-02T00:00:00Z"}}}}`)
	edited, err := json.Marshal(record)
	c.must(err)
	c.must(c.SetSetting(c.Context(), name, string(edited)))
}

func TestNodesShareOneOrderAndOneRenewal(t *testing.T) {
	c := newCluster(t)
	nodes := []*certs.Manager{c.node(), c.node(), c.node()}
	c.open()
	agreed := func(later time.Duration, orders int32) string {
		c.ahead.Add(int64(later))
		pithtest.Parallel(t, len(nodes), func(i int) error { return nodes[i].Maintain(t.Context()) })
		for _, m := range nodes {
			m.AwaitOrders()
		}
		serial := c.served(c.node())
		for _, m := range nodes {
			c.maintain(m, 0, orders)
			if got := c.served(m); got != serial {
				t.Fatalf("a node serves %s, and the store has %s", got, serial)
			}
		}
		return serial
	}
	first := agreed(0, 1)
	agreed(2*time.Hour, 1)
	c.adviseRenewal()
	if agreed(time.Hour, 2) == first {
		t.Fatal("the certificate was not renewed")
	}
	if n := c.accounts.Load(); n != 1 {
		t.Fatalf("%d accounts were made", n)
	}
}

func TestEitherPortIsEnough(t *testing.T) {
	for _, port := range []string{"80", "443"} {
		t.Run(port, func(t *testing.T) {
			c := newCluster(t)
			m := c.node()
			c.expose(m, map[string]string{"80": c.authority.HTTPAddr, "443": c.authority.TLSAddr}[port])
			c.round(m, 0)
			c.must(m.Failing())
			c.served(m)
		})
	}
}

func TestNodesShareTheBackOffAndARestartEndsIt(t *testing.T) {
	c := newCluster(t)
	m, other := c.node(tlsOnly), c.node(tlsOnly)
	c.must(other.Maintain(t.Context()))
	c.round(m, 0)
	other.AwaitOrders()
	for _, node := range []*certs.Manager{m, other} {
		c.maintain(node, 15*time.Second, 1)
		if node.Failing() == nil {
			t.Fatal("the failure is not reported during the back-off")
		}
	}
	c.maintain(m, time.Minute, 2)
	c.open()
	c.maintain(m, time.Minute, 2)
	c.maintain(c.node(), 0, 3)
	c.maintain(m, time.Minute, 3)
	c.must(m.Failing())
	c.served(m)
}

func TestANameThatKeepsFailingIsTriedDailyUnlessAClientAsksForIt(t *testing.T) {
	c := newCluster(t)
	c.onOrder = func(_ int32, w http.ResponseWriter) bool { return rateLimit(w) }
	m := c.node(tlsOnly)
	for i := range int32(9) {
		c.maintain(m, 24*time.Hour, i+1)
	}
	c.maintain(m, 23*time.Hour, 9)
	c.maintain(m, time.Hour, 10)
	if _, err := c.handshake(m, c.host); err == nil {
		t.Fatal("a certificate was served")
	}
	c.maintain(m, 50*time.Minute, 10)
	c.maintain(m, 10*time.Minute, 11)
}

func rateLimit(w http.ResponseWriter) bool {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Retry-After", "3600")
	w.WriteHeader(http.StatusTooManyRequests)
	_, _ = io.WriteString(w, `{"type":"urn:ietf:params:acme:error:rateLimited","status":429}`) // the order fails either way
	return true
}

func TestARateLimitedOrSlowOrderHoldsUpNoOtherHost(t *testing.T) {
	c := newCluster(t)
	hosts := []string{"a." + c.host, "b." + c.host, c.host}
	m := c.node(tlsOnly, func(o *certs.Options) { o.Hosts = func() []string { return hosts } })
	c.expose(m, c.authority.TLSAddr)
	c.onOrder = func(n int32, w http.ResponseWriter) bool {
		if n == 1 {
			<-t.Context().Done()
		}
		return n <= 2 && rateLimit(w)
	}
	c.must(m.Maintain(t.Context()))
	pithtest.Eventually(t, "the third order is served, and the second reported", func() bool {
		served := false
		for _, host := range hosts {
			_, err := c.handshake(m, host)
			served = served || err == nil
		}
		return served && m.Failing() != nil
	})
}

func TestADomainThatLeadsElsewhereHidesNoOtherFailure(t *testing.T) {
	c := newCluster(t)
	c.open() // answers for c.host alone
	gone, added := "gone."+c.host, "added."+c.host
	hosts := []string{c.host, gone}
	c.onOrder = func(n int32, w http.ResponseWriter) bool { return n > 2 && rateLimit(w) }
	m := c.node(tlsOnly, func(o *certs.Options) { o.Hosts = func() []string { return hosts } })
	c.maintain(m, 0, 2)
	c.must(m.Failing())
	if !m.OrderFailed(gone) || m.OrderFailed(c.host) {
		t.Fatal("the hosts are not reported one by one")
	}
	hosts = append(hosts, added)
	c.maintain(m, 0, 3)
	if m.Failing() == nil {
		t.Fatal("the rate limit is not reported")
	}
}

func TestOrderOfANodeThatDiedIsTakenOver(t *testing.T) {
	c := newCluster(t)
	stuck, heir := c.node(), c.node()
	c.open()
	c.onOrder = func(n int32, _ http.ResponseWriter) bool {
		if n == 1 {
			<-t.Context().Done()
		}
		return n == 1
	}
	c.must(stuck.Maintain(t.Context()))
	pithtest.Eventually(t, "the first order is placed", func() bool { return c.orders.Load() == 1 })
	c.maintain(heir, 3*time.Minute, 2)
	if got, want := c.served(c.node()), c.served(heir); got != want {
		t.Fatalf("the store has %s, want %s", got, want)
	}
}

func TestCertificateThatCannotBeStoredIsServedAndStoredLater(t *testing.T) {
	c := newCluster(t)
	m := c.node()
	c.open()
	c.refuseFinished.Store(true)
	c.maintain(m, 0, 1)
	if m.Maintain(t.Context()) == nil {
		t.Fatal("the store's failure was not reported")
	}
	want := c.served(m)
	c.refuseFinished.Store(false)
	c.maintain(m, time.Hour, 1)
	if got := c.served(c.node()); got != want {
		t.Fatalf("the store has %s, want %s", got, want)
	}
}

func TestAnOptionalNameIsOrderedOnlyWhenAskedForAndNeverAheadOfItsBackOff(t *testing.T) {
	c := newCluster(t)
	m := c.node(tlsOnly, func(o *certs.Options) { o.Hosts, o.Optional = o.Optional, o.Hosts })
	ask := func(host string) {
		if _, err := c.handshake(m, host); err == nil {
			t.Fatal("a certificate was served")
		}
	}
	ask("stranger.test")
	c.maintain(m, 0, 0)
	ask(c.host)
	c.maintain(m, 0, 1) // and fails, as the authority reaches nobody
	c.must(m.Failing())
	c.maintain(m, 2*time.Hour, 1)
	ask(c.host)
	c.maintain(m, -2*time.Hour+30*time.Second, 1)
	c.expose(m, c.authority.TLSAddr)
	c.maintain(m, time.Minute, 2)
	c.served(m)
}
