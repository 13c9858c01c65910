package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

// findsAgain are the two ways to ask for the link that a URL has already.
func findsAgain(t *testing.T, test func(t *testing.T, in *instance, request object)) {
	for name, how := range map[string]object{"reuse": {"reuse": true}, "hash": {"strategy": "hash"}} {
		t.Run(name, func(t *testing.T) { test(t, start(t), with(object{"url": someURL + "a"}, how)) })
	}
}

func TestSameURLAndSettingsGiveTheSameLink(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *instance, request object) {
		request["tags"] = []string{"a", "b"}
		first := in.post(t, http.StatusCreated, request)
		for _, alike := range []object{{}, {"url": "HTTPS://EXAMPLE.com:443/a"}, {"title": "Other", "notes": "Other"}, {"tags": []string{"b", "a"}}, {"redirect_status": 302}} {
			same(t, fmt.Sprint(alike), in.post(t, http.StatusOK, with(request, alike)), first)
		}
		for _, unlike := range []object{
			{"url": someURL + "A"}, {"url": someURL + "a/"}, {"url": someURL + "%61"}, {"url": someURL + "a#top"}, {"tags": []string{"a"}}, {"tags": []string{"ab"}},
			{"external_id": "x"}, {"external_id": "X"}, {"expires_at": in.clock.in(day)}, {"redirect_status": 301}, {"forward_query": true},
		} {
			own := in.post(t, http.StatusCreated, with(request, unlike))
			same(t, fmt.Sprint(unlike, " again"), in.post(t, http.StatusOK, with(request, unlike)), own)
		}
	})
}

func TestConcurrentRequestsForOneURLGetOneLink(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *instance, request object) {
		nodes := []*instance{in, in.another(t)}
		for round := range 3 {
			answers, created := make([]pithtest.Response, pithtest.Clients), 0
			pithtest.Parallel(t, len(answers), func(i int) (err error) {
				answers[i], err = nodes[i%2].TryDo(http.MethodPost, linksPath, request)
				return err
			})
			links := in.List(t, "")
			same(t, "live links", len(links), 1)
			for _, r := range answers {
				same(t, r.String(), decode[object](t, r.Body)["id"], any(links[0].ID))
				if r.Status == http.StatusCreated {
					created++
				}
			}
			same(t, fmt.Sprint("answers of 201 in round ", round), created, 1)
			in.Delete(t, links[0].Key)
		}
	})
}

func TestLinkThatWasChangedIsNotHandedOutAgain(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *instance, request object) {
		var keys []string
		for name, change := range map[string]func(key string){
			"a new URL":  func(key string) { in.Patch(t, key, numbered(1)) },
			"a new tag":  func(key string) { in.Patch(t, key, object{"add_tags": []string{"a"}}) },
			"an expiry":  func(key string) { in.Patch(t, key, object{"expires_at": in.clock.in(-day)}) },
			"a deletion": func(key string) { in.Delete(t, key) },
			"a purge":    func(key string) { in.Bulk(t, object{"action": "purge", "filter": object{"key": key}}) },
		} {
			l := in.post(t, http.StatusCreated, request)
			in.Patch(t, l.Key, object{"title": "A title changes nothing"})
			same(t, "before "+name, in.post(t, http.StatusOK, request).ID, l.ID)
			in.ExpectRedirect(t, l.Key, l.URL)
			change(l.Key)
			keys = append(keys, l.Key)
		}
		keys = append(keys, in.post(t, http.StatusCreated, request).Key)
		same(t, "different keys", distinct(keys), len(keys))
	})
}

func TestExpiredLinkIsNotHandedOutAgain(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *instance, request object) {
		request["expires_at"] = in.clock.in(day)
		first := in.post(t, http.StatusCreated, request)
		in.clock.advance(day)
		if in.post(t, http.StatusCreated, request).Key == first.Key {
			t.Error("the key was given to a new link")
		}
	})
}

func TestReuseFindsTheFirstOfLinksMadeWithoutIt(t *testing.T) {
	t.Parallel()
	in := start(t)
	first := in.Create(t, object{"url": someURL, "key": "menu"})
	in.Create(t, object{"url": someURL})
	same(t, "link", in.post(t, http.StatusOK, object{"url": someURL, "reuse": true}), first)
	same(t, "with its key", in.post(t, http.StatusOK, object{"url": someURL, "reuse": true, "key": "menu"}), first)
	in.refuse(t, http.StatusConflict, "key", object{"url": numberedURL(1), "reuse": true, "key": "menu"})
	in.post(t, http.StatusCreated, object{"url": someURL, "reuse": true, "key": "other"})
	same(t, "length", len(in.post(t, http.StatusCreated, object{"url": someURL, "reuse": true, "length": 12}).Key), 12)
}

func TestPopularURLNeverFailsAHashCreation(t *testing.T) {
	t.Parallel()
	in := start(t, "--key-strategy", "hash")
	variant := func(i int) object { return object{"url": someURL, "external_id": fmt.Sprint(i)} }
	links := in.CreateMany(t, 100, variant)
	same(t, "different keys", distinct(keysOf(links)), len(links))
	same(t, "asked again", in.CreateMany(t, len(links), variant), links)
	for _, l := range links {
		in.ExpectRedirect(t, l.Key, someURL)
	}
}

func TestHashLinkCanBeDeletedAndMadeAgainWithoutEnd(t *testing.T) {
	t.Parallel()
	in := start(t, "--key-strategy", "hash")
	var keys []string
	for range 25 { // past every suffix that can be computed
		l := in.post(t, http.StatusCreated, object{"url": someURL})
		same(t, "asked again", in.post(t, http.StatusOK, object{"url": someURL}), l)
		if strings.Contains(l.URL, "[") {
			t.Fatalf("the suffix was stored: %s", l.URL)
		}
		in.Delete(t, l.Key)
		keys = append(keys, l.Key)
	}
	same(t, "different keys", distinct(keys), len(keys))
	for _, key := range keys {
		in.ExpectStatus(t, key, http.StatusGone)
	}
}
