package server_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

func TestFormSentToTwoNodesAtOnceIsCarriedOutOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	in := startOn(t, db, newClock())
	ann := newReader(t, in, "ann", "admin")
	nodes := []*pithtest.Client{ann.client, in.another(t).WithToken("")}
	made := func() int {
		tokens := call[struct{ Tokens []api.Token }](t, in.Client, http.MethodGet, "/tokens", nil).Tokens
		return len(slices.DeleteFunc(tokens, func(token api.Token) bool { return token.User != "ann" }))
	}
	const path = "/settings/tokens"
	form := filledIn(ann.get(path).formTo(path), "name", "Export")

	answers := make([]pithtest.Response, 6)
	pithtest.Parallel(t, len(answers), func(i int) (err error) {
		answers[i], err = nodes[i%2].TryDo(http.MethodPost, "/-"+path, form.Encode(), "Cookie", ann.cookies, "Content-Type", "application/x-www-form-urlencoded")
		return err
	})
	reloaded := ann.post(path, form, http.StatusOK)
	secret := reloaded.texts("class", "copy")[0]
	secret = strings.TrimSuffix(secret, "Copy")
	for _, answer := range answers {
		expectHTML(t, answer, http.StatusOK, secret)
	}
	same(t, "tokens", made(), 1)
	for _, file := range must(filepath.Glob(db + "*")) {
		stored := must(os.ReadFile(file))
		same(t, file+" holds the token or the nonce", bytes.Contains(stored, []byte(secret)) || bytes.Contains(stored, []byte(form.Get("nonce"))), false)
	}

	ann.post(path, filledIn(form, "name", "Changed"), http.StatusOK)
	ann.post(path, filledIn(reloaded.formTo(path), "name", "Export"), http.StatusOK)
	same(t, "tokens after a changed form, and the same from a new page", made(), 3)
	other := newReader(t, in, "bob", "admin").post(path, form, http.StatusOK)
	same(t, "another session is shown the token", bytes.Contains(other.Body, []byte(secret)), false)

	in.clock.advance(time.Hour)
	late := ann.post(path, form, http.StatusConflict)
	same(t, "a late reload", late.texts("class", "empty"), []string{"Already sentThis form was already sent and carried out, so Pith has not done it again.Go to Home"})
	same(t, "tokens after it", made(), 3)
}

func TestRefusedFormCanBeSentAgainUnchanged(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "admin")
	form := filledIn(ann.get("/").formTo("/links"), "url", someURL, "team", "Print")
	ann.post("/links", form, http.StatusUnprocessableEntity)
	in.addTeam(t, "Print")
	ann.post("/links", form, http.StatusOK)
	same(t, "links", len(in.List(t, "")), 1)
}

// A browser drops the first request of a double click.
func TestFormGoesOnForItsRepeatWhenItsClientHangsUp(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	arrived, proceed := make(chan struct{}, 2), make(chan struct{})
	receiver := newSite(t, publicNetwork, func(http.ResponseWriter, *http.Request) {
		calls.Add(1)
		arrived <- struct{}{}
		<-proceed
	})
	in := start(t)
	ann := newReader(t, in, "ann", "admin")
	page := "/settings/webhooks/" + call[struct{ ID string }](t, in.Client, http.MethodPost, "/webhooks", object{"url": receiver}).ID
	form := ann.get(page).formTo(page + "/test")

	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-arrived
		hangUp()
	}()
	first := must(http.NewRequestWithContext(ctx, http.MethodPost, in.Base+"/-"+page+"/test", strings.NewReader(form.Encode())))
	first.Header = http.Header{"Cookie": {ann.cookies}, "Content-Type": {"application/x-www-form-urlencoded"}}
	if answer, err := http.DefaultClient.Do(first); err == nil {
		answer.Body.Close()
		t.Error("the first request was answered before the receiver had replied")
	}
	close(proceed)
	ann.post(page+"/test", form, http.StatusSeeOther)
	same(t, "test messages", calls.Load(), 1)
}

func TestUploadIsARepeatOnlyWithTheSameFile(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := newReader(t, in, "ann", "member")
	nonce := ann.get("/").formTo("/links").Get("nonce")
	send := func(file, boundary string) pithtest.Response {
		body := strings.ReplaceAll(uploadForm(file, "nonce", nonce), "--part", "--"+boundary)
		return ann.client.Do(t, http.MethodPost, "/-/import", body, "Cookie", ann.cookies, "Content-Type", "multipart/form-data; boundary="+boundary)
	}
	expectHTML(t, send("key,url\na,example.com\n", "first"), http.StatusOK, "1 link was added")
	expectHTML(t, send("key,url\na,example.com\n", "second"), http.StatusOK, "1 link was added")
	expectHTML(t, send("key,url\nb,example.com\n", "third"), http.StatusOK, "1 link was added")
	same(t, "links", len(in.List(t, "")), 2)
}
