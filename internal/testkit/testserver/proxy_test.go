package testserver

import "testing"

func TestProxyLosesOneReplyOrOneRequest(t *testing.T) {
	r := Redis(t)
	p := NewProxy(t, r.Addr)
	proxied := &RedisServer{Addr: p.Addr, password: r.password}

	for i, step := range []struct {
		arm       func([]byte)
		key, want string
	}{
		{p.CutAfter, "reply-lost", "1"},
		{p.CutBefore, "request-lost", ""},
	} {
		step.arm([]byte(step.key))
		proxied.Do(t, "INCR", "unrelated")
		if _, err := proxied.call(t.Context(), "INCR", step.key); err == nil {
			t.Errorf("%s: the client got a reply", step.key)
		}
		if got := proxied.Do(t, "GET", step.key); got != step.want || p.Cuts() != i+1 {
			t.Errorf("%s = %q after %d cuts, want %q after %d", step.key, got, p.Cuts(), step.want, i+1)
		}
	}
}

func TestProxyMatchesAcrossReadsButNotInOldBytes(t *testing.T) {
	var p Proxy
	p.CutAfter([]byte("COMMIT"))
	if p.claimCut([]byte("COMMITx"), 1) != nil {
		t.Error("matched bytes that were already forwarded")
	}
	if p.claimCut([]byte("xCOMMIT"), 1) == nil {
		t.Error("missed a match that arrived in two pieces")
	}
}
