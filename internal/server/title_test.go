package server_test

import (
	"compress/gzip"
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func (in *instance) awaitTitle(t *testing.T, key, title string) {
	t.Helper()
	pithtest.Eventually(t, key+" is called "+title, func() bool { return in.Get(t, key).Title == title })
}

func titleByPath(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "<title>%s</title>", strings.Trim(r.URL.Path, "/"))
}

func TestOnlyMissingTitlesOfOpenPublicPagesAreFetched(t *testing.T) {
	t.Parallel()
	var asked sync.Map
	inside := newSite(t, privateNetwork, func(http.ResponseWriter, *http.Request) { t.Error("a private address was called") })
	site := newSite(t, publicNetwork, func(w http.ResponseWriter, r *http.Request) {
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
	in := start(t, "--fetch-titles", "--allow-anonymous")
	var untouched []api.Link
	for _, fields := range []object{
		{"title": "Mine"}, {"password": "open sesame"}, {"max_clicks": 1}, {"disabled": true}, {"url": strings.Replace(site, "//", "//ann:secret@", 1) + "/never"},
		{"url": inside}, {"url": site + "/inward"}, {"url": site + "/endless"}, {"url": site + "/picture"}, {"url": site + "/missing"},
	} {
		untouched = append(untouched, in.Create(t, with(object{"url": site + "/never"}, fields)))
	}
	untouched = append(untouched, in.WithToken("").Create(t, object{"url": site + "/never"}))
	pithtest.Eventually(t, "the queue is empty", func() bool { return in.count(t, "title_queue") == 0 })
	for _, l := range untouched {
		same(t, "the title of "+l.URL, in.Get(t, l.Key).Title, l.Title)
	}
	_, never := asked.Load("/never")
	_, endless := asked.Load("/endless")
	same(t, "asked for /never and /endless", []bool{never, endless}, []bool{false, true})

	in.Create(t, object{"url": site + "/moved#part", "key": "moved"})
	in.awaitTitle(t, "moved", "Привет")
	same(t, "a search for the title", keysOf(in.List(t, "q=%D0%9F%D1%80%D0%B8")), []string{"moved"})
	in.Patch(t, "moved", object{"url": site + "/next", "title": nil})
	in.awaitTitle(t, "moved", "next")
}

func TestATitleWaitsForItsPageAndYieldsToAPerson(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	fetching, edited := make(chan struct{}), make(chan struct{})
	site := newSite(t, publicNetwork, func(w http.ResponseWriter, r *http.Request) {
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
	in := start(t, "--fetch-titles")
	in.Create(t, object{"url": site + "/slow", "key": "slow"})
	<-fetching
	in.Patch(t, "slow", object{"title": "Mine"})
	close(edited)

	in.Create(t, object{"url": site + "/busy", "key": "busy"})
	pithtest.Eventually(t, "the page has been tried", func() bool { return tries.Load() == 1 })
	in.clock.advance(time.Hour)
	in.awaitTitle(t, "busy", "busy")
	same(t, "the title that was typed meanwhile", in.Get(t, "slow").Title, "Mine")
}

func TestNothingIsQueuedUnlessSomeoneWantsIt(t *testing.T) {
	t.Parallel()
	in := start(t, "--fetch-titles")
	in.stop()
	in = in.another(t)
	in.Create(t, numbered(0))
	same(t, "rows", in.count(t, "title_queue")+in.count(t, "webhook_deliveries"), 0)
}

// count reads the number of rows in a table.
func (in *instance) count(t *testing.T, table string) (n int) {
	t.Helper()
	db := must(sql.Open("sqlite3", "file:"+in.db+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	if err := db.QueryRow("SELECT COUNT(*) FROM " + table).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}
