package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// createOnAll has 64 clients create n links across the nodes. Each must get a key and an ID of its own.
func (c *cluster) createOnAll(t *testing.T, name string, n int, strategies ...string) []api.Link {
	t.Helper()
	links := make([]api.Link, n)
	pithtest.Parallel(t, n, func(i int) (err error) {
		links[i], err = c.node(i).TryCreate(pithtest.JSON{"url": pageURL(name, i), "strategy": strategies[i/clusterSize%len(strategies)]})
		if err == nil && links[i].URL != pageURL(name, i) {
			err = fmt.Errorf("asked for %s, and got a link to %s", pageURL(name, i), links[i].URL)
		}
		return err
	})
	seen := map[string]bool{}
	for _, l := range links {
		if seen[l.Key] || seen["id:"+l.ID] {
			t.Fatalf("the key %s or the ID %s was given twice", l.Key, l.ID)
		}
		seen[l.Key], seen["id:"+l.ID] = true, true
	}
	return links
}

func checkKeysAreDistinct(t *testing.T, c *cluster) {
	links := c.createOnAll(t, "distinct", pithtest.Size(320, 20_000), generatingStrategies...)
	expectLinksOn(t, links, c.nodes...)
}

// race has 64 clients send a creation across the nodes at the same moment, and sorts them by status.
func (c *cluster) race(t *testing.T, fields func(client int) pithtest.JSON) map[int][]pithtest.Response {
	t.Helper()
	var ready sync.WaitGroup
	ready.Add(pithtest.Clients)
	answers := make([]pithtest.Response, pithtest.Clients)
	pithtest.Parallel(t, len(answers), func(i int) (err error) {
		ready.Done()
		ready.Wait()
		answers[i], err = c.node(i).TryDo(http.MethodPost, api.Prefix+"/links", fields(i))
		return err
	})
	byStatus := map[int][]pithtest.Response{}
	for _, r := range answers {
		byStatus[r.Status] = append(byStatus[r.Status], r)
	}
	return byStatus
}

// soleWinner expects one 201 and the given status for the rest, and one link with the tag in the store.
func (c *cluster) soleWinner(t *testing.T, answers map[int][]pithtest.Response, others int, tag string) api.Link {
	t.Helper()
	if len(answers[http.StatusCreated]) != 1 || len(answers[others]) != pithtest.Clients-1 {
		for status, list := range answers {
			t.Logf("%d got %d, such as %v", len(list), status, list[0])
		}
		t.Fatalf("want one 201, and %d for the rest", others)
	}
	winner := linkInAnswer(t, answers[http.StatusCreated][0])
	if stored := c.node(0).List(t, "tag="+tag); len(stored) != 1 || stored[0].ID != winner.ID {
		t.Fatalf("the store has %+v, want only %+v", stored, winner)
	}
	expectLinksOn(t, []api.Link{winner}, c.nodes...)
	return winner
}

func linkInAnswer(t *testing.T, r pithtest.Response) (l api.Link) {
	t.Helper()
	if err := json.Unmarshal(r.Body, &l); err != nil {
		t.Fatal(err)
	}
	return l
}

func checkCustomKeyRace(t *testing.T, c *cluster) {
	for round := range pithtest.Size(2, 100) {
		key := fmt.Sprint("contested-", round)
		answers := c.race(t, func(client int) pithtest.JSON {
			return pithtest.JSON{"url": pageURL(key, client), "key": key, "tags": []string{key}}
		})
		c.soleWinner(t, answers, http.StatusConflict, key)
	}
}

func checkReuseRace(t *testing.T, c *cluster) {
	for _, strategy := range generatingStrategies {
		t.Run(strategy, func(t *testing.T) {
			for round := range pithtest.Size(2, 100) {
				tag := fmt.Sprint("reused-", strategy, round)
				fields := pithtest.JSON{"url": pageURL(tag, 0), "strategy": strategy, "tags": []string{tag}}
				if strategy != "hash" { // which reuses without being asked
					fields["reuse"] = true
				}
				answers := c.race(t, func(int) pithtest.JSON { return fields })
				winner := c.soleWinner(t, answers, http.StatusOK, tag)
				for _, r := range answers[http.StatusOK] {
					if l := linkInAnswer(t, r); l.ID != winner.ID || l.Key != winner.Key {
						t.Fatalf("one client got %+v, and another %+v", winner, l)
					}
				}
			}
		})
	}
}
