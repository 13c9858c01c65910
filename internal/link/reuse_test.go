package link_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

// findsAgain are the two ways to ask for the link that a URL has already.
func findsAgain(t *testing.T, test func(t *testing.T, in *Instance, request Object)) {
	for name, how := range map[string]Object{"reuse": {"reuse": true}, "hash": {"strategy": "hash"}} {
		t.Run(name, func(t *testing.T) { test(t, Start(t), With(Object{"url": SomeURL + "a"}, how)) })
	}
}

func TestSameURLAndSettingsGiveTheSameLink(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *Instance, request Object) {
		request["tags"] = []string{"a", "b"}
		first := in.Post(t, http.StatusCreated, request)
		for _, alike := range []Object{{}, {"url": "HTTPS://EXAMPLE.com:443/a"}, {"title": "Other", "notes": "Other"}, {"tags": []string{"b", "a"}}, {"redirect_status": 302}} {
			Same(t, fmt.Sprint(alike), in.Post(t, http.StatusOK, With(request, alike)), first)
		}
		for _, unlike := range []Object{
			{"url": SomeURL + "A"}, {"url": SomeURL + "a/"}, {"url": SomeURL + "%61"}, {"url": SomeURL + "a#top"}, {"tags": []string{"a"}}, {"tags": []string{"ab"}},
			{"external_id": "x"}, {"external_id": "X"}, {"expires_at": in.Clock.In(Day)}, {"redirect_status": 301}, {"forward_query": true},
		} {
			own := in.Post(t, http.StatusCreated, With(request, unlike))
			Same(t, fmt.Sprint(unlike, " again"), in.Post(t, http.StatusOK, With(request, unlike)), own)
		}
	})
}

func TestConcurrentRequestsForOneURLGetOneLink(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *Instance, request Object) {
		nodes := []*Instance{in, in.Another(t)}
		for round := range 3 {
			answers, created := make([]pithtest.Response, pithtest.Clients), 0
			pithtest.Parallel(t, len(answers), func(i int) (err error) {
				answers[i], err = nodes[i%2].TryDo(http.MethodPost, LinksPath, request)
				return err
			})
			links := in.List(t, "")
			Same(t, "live links", len(links), 1)
			for _, r := range answers {
				Same(t, r.String(), Decode[Object](t, r.Body)["id"], any(links[0].ID))
				if r.Status == http.StatusCreated {
					created++
				}
			}
			Same(t, fmt.Sprint("answers of 201 in round ", round), created, 1)
			in.Delete(t, links[0].Key)
		}
	})
}

func TestLinkThatWasChangedIsNotHandedOutAgain(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *Instance, request Object) {
		var keys []string
		for name, change := range map[string]func(key string){
			"a new URL":  func(key string) { in.Patch(t, key, Numbered(1)) },
			"a new tag":  func(key string) { in.Patch(t, key, Object{"add_tags": []string{"a"}}) },
			"an expiry":  func(key string) { in.Patch(t, key, Object{"expires_at": in.Clock.In(-Day)}) },
			"a deletion": func(key string) { in.Delete(t, key) },
			"a purge":    func(key string) { in.Bulk(t, Object{"action": "purge", "filter": Object{"key": key}}) },
		} {
			l := in.Post(t, http.StatusCreated, request)
			in.Patch(t, l.Key, Object{"title": "A title changes nothing"})
			Same(t, "before "+name, in.Post(t, http.StatusOK, request).ID, l.ID)
			in.ExpectRedirect(t, l.Key, l.URL)
			change(l.Key)
			keys = append(keys, l.Key)
		}
		keys = append(keys, in.Post(t, http.StatusCreated, request).Key)
		Same(t, "different keys", Distinct(keys), len(keys))
	})
}

func TestExpiredLinkIsNotHandedOutAgain(t *testing.T) {
	t.Parallel()
	findsAgain(t, func(t *testing.T, in *Instance, request Object) {
		request["expires_at"] = in.Clock.In(Day)
		first := in.Post(t, http.StatusCreated, request)
		in.Clock.Advance(Day)
		if in.Post(t, http.StatusCreated, request).Key == first.Key {
			t.Error("the key was given to a new link")
		}
	})
}

func TestReuseFindsTheFirstOfLinksMadeWithoutIt(t *testing.T) {
	t.Parallel()
	in := Start(t)
	first := in.Create(t, Object{"url": SomeURL, "key": "menu"})
	in.Create(t, Object{"url": SomeURL})
	Same(t, "link", in.Post(t, http.StatusOK, Object{"url": SomeURL, "reuse": true}), first)
	Same(t, "with its key", in.Post(t, http.StatusOK, Object{"url": SomeURL, "reuse": true, "key": "menu"}), first)
	in.Refuse(t, http.StatusConflict, "key", Object{"url": NumberedURL(1), "reuse": true, "key": "menu"})
	in.Post(t, http.StatusCreated, Object{"url": SomeURL, "reuse": true, "key": "other"})
	Same(t, "length", len(in.Post(t, http.StatusCreated, Object{"url": SomeURL, "reuse": true, "length": 12}).Key), 12)
}

func TestPopularURLNeverFailsAHashCreation(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "hash")
	variant := func(i int) Object { return Object{"url": SomeURL, "external_id": fmt.Sprint(i)} }
	links := in.CreateMany(t, 100, variant)
	Same(t, "different keys", Distinct(KeysOf(links)), len(links))
	Same(t, "asked again", in.CreateMany(t, len(links), variant), links)
	for _, l := range links {
		in.ExpectRedirect(t, l.Key, SomeURL)
	}
}

func TestHashLinkCanBeDeletedAndMadeAgainWithoutEnd(t *testing.T) {
	t.Parallel()
	in := Start(t, "--key-strategy", "hash")
	var keys []string
	for range 25 { // past every suffix that can be computed
		l := in.Post(t, http.StatusCreated, Object{"url": SomeURL})
		Same(t, "asked again", in.Post(t, http.StatusOK, Object{"url": SomeURL}), l)
		if strings.Contains(l.URL, "[") {
			t.Fatalf("the suffix was stored: %s", l.URL)
		}
		in.Delete(t, l.Key)
		keys = append(keys, l.Key)
	}
	Same(t, "different keys", Distinct(keys), len(keys))
	for _, key := range keys {
		in.ExpectStatus(t, key, http.StatusGone)
	}
}
