package health

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pith/internal/base/outbound"
)

func TestOnlyAMissingPublicNameIsADefiniteFailureOfDNS(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		err  error
		host string
		want Problem
	}{
		{outbound.ErrNoHost, "shop.example", NoHost},
		{outbound.ErrNoHost, "wiki", DNS},
		{outbound.ErrNoHost, "wiki.corp", DNS},
		{outbound.ErrResolver, "shop.example", DNS},
	} {
		if got := problemOf(c.err, c.host); got != c.want {
			t.Errorf("%v, for %s: got %s, want %s", c.err, c.host, got, c.want)
		}
	}
}

func TestACanaryMustShareWhatMayHaveFailedOnOurSide(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		problem Problem
		canary  string
		want    bool
	}{
		{NoServer, "http://127.0.0.1", true},
		{NoServer, "https://www.shop.example", false},
		{NoHost, "http://127.0.0.1", false},
		{NoHost, "http://other.example", true},
		{BadCertificate, "http://other.example", false},
		{BadCertificate, "https://other.example", true},
	} {
		if got := isUsefulCanary(c.canary, fetched{Answer: Answer{Problem: c.problem}, last: "https://shop.example/"}); got != c.want {
			t.Errorf("%s as a canary of %s: got %v", c.canary, c.problem, got)
		}
	}
}

func TestRequestsArePacedByHostAndBySite(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var p pacer
		began := time.Now()
		for _, step := range []struct {
			host string
			at   time.Duration
		}{
			{"a.shop.example", 0}, {"other.example", 0}, {"b.shop.example", time.Second}, {"a.shop.example", 4 * time.Second}, {"a.shop.example", 8 * time.Second},
		} {
			if err := p.wait(t.Context(), step.host, 4*time.Second); err != nil || time.Since(began) != step.at {
				t.Errorf("%s was requested after %v, want %v: %v", step.host, time.Since(began), step.at, err)
			}
		}
	})
}

func TestARequestThatGivesUpWaitingBooksNoSlot(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var p pacer
		var turns sync.WaitGroup
		ctx, cancel := context.WithTimeout(t.Context(), fetchTimeout)
		defer cancel()
		for range maxTurns {
			turns.Go(func() { _ = p.wait(ctx, "parked.example", MaxPause) })
		}
		turns.Wait()
		began := time.Now()
		if err := p.wait(t.Context(), "parked.example", MaxPause); err != nil || time.Since(began) > MaxPause {
			t.Errorf("the next request waited %v: %v", time.Since(began), err)
		}
	})
}
