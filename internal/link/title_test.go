package link_test

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func awaitTitle(t *testing.T, in *Instance, key, title string) {
	t.Helper()
	pithtest.Eventually(t, key+" is called "+title, func() bool { return in.Get(t, key).Title == title })
}

func titleByPath(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "<title>%s</title>", strings.Trim(r.URL.Path, "/"))
}

func TestOnlyMissingTitlesOfOpenPublicPagesAreFetched(t *testing.T) {
	t.Parallel()
	var asked sync.Map
	inside := NewSite(t, PrivateNetwork, func(http.ResponseWriter, *http.Request) { t.Error("a private address was called") })
	site := NewSite(t, PublicNetwork, func(w http.ResponseWriter, r *http.Request) {
		switch asked.Store(r.URL.Path, true); r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/cyrillic", http.StatusFound)
		case "/cyrillic":
			w.Header().Set("Content-Type", "text/html; charset=windows-1251")
			fmt.Fprint(w, "<title>\xcf\xf0\xe8\xe2\xe5\xf2</title>")
		case "/inward":
			http.Redirect(w, r, inside, http.StatusFound)
		case "/endless":
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			fmt.Fprint(packed, strings.Repeat(" ", 1<<20), "<title>Past the limit</title>")
		case "/picture":
			w.Header().Set("Content-Type", "image/svg+xml")
			titleByPath(w, r)
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
			titleByPath(w, r)
		default:
			titleByPath(w, r)
		}
	})
	in := Start(t, "--fetch-titles", "--allow-anonymous")
	var untouched []api.Link
	for _, fields := range []Object{
		{"title": "Mine"}, {"password": "open sesame"}, {"max_clicks": 1}, {"disabled": true}, {"url": strings.Replace(site, "//", "//ann:secret@", 1) + "/never"},
		{"url": inside}, {"url": site + "/inward"}, {"url": site + "/endless"}, {"url": site + "/picture"}, {"url": site + "/missing"},
	} {
		untouched = append(untouched, in.Create(t, With(Object{"url": site + "/never"}, fields)))
	}
	untouched = append(untouched, in.WithToken("").Create(t, Object{"url": site + "/never"}))
	pithtest.Eventually(t, "the queue is empty", func() bool { return in.Count(t, "title_queue") == 0 })
	for _, l := range untouched {
		Same(t, "the title of "+l.URL, in.Get(t, l.Key).Title, l.Title)
	}
	_, never := asked.Load("/never")
	_, endless := asked.Load("/endless")
	Same(t, "asked for /never and /endless", []bool{never, endless}, []bool{false, true})

	in.Create(t, Object{"url": site + "/moved#part", "key": "moved"})
	awaitTitle(t, in, "moved", "Привет")
	Same(t, "a search for the title", KeysOf(in.List(t, "q=%D0%9F%D1%80%D0%B8")), []string{"moved"})
	in.Patch(t, "moved", Object{"url": site + "/next", "title": nil})
	awaitTitle(t, in, "moved", "next")
}

func TestATitleWaitsForItsPageAndYieldsToAPerson(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	fetching, edited := make(chan struct{}), make(chan struct{})
	site := NewSite(t, PublicNetwork, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			close(fetching)
			select {
			case <-edited:
			case <-r.Context().Done():
			}
		} else if tries.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		titleByPath(w, r)
	})
	in := Start(t, "--fetch-titles")
	in.Create(t, Object{"url": site + "/slow", "key": "slow"})
	<-fetching
	in.Patch(t, "slow", Object{"title": "Mine"})
	close(edited)

	in.Create(t, Object{"url": site + "/busy", "key": "busy"})
	pithtest.Eventually(t, "the page has been tried", func() bool { return tries.Load() == 1 })
	in.Clock.Advance(time.Hour)
	awaitTitle(t, in, "busy", "busy")
	Same(t, "the title that was typed meanwhile", in.Get(t, "slow").Title, "Mine")
}

func TestNothingIsQueuedUnlessSomeoneWantsIt(t *testing.T) {
	t.Parallel()
	in := Start(t, "--fetch-titles")
	in.Stop()
	in = in.Another(t)
	in.Create(t, Numbered(0))
	Same(t, "rows", in.Count(t, "title_queue")+in.Count(t, "webhook_deliveries"), 0)
}
