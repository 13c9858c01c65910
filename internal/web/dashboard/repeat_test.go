package dashboard_test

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
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestFormSentToTwoNodesAtOnceIsCarriedOutOnce(t *testing.T) {
	t.Parallel()
	db := NewDatabase(t)
	in := StartOn(t, db, NewClock())
	ann := NewReader(t, in, "ann", "admin")
	nodes := []*pithtest.Client{ann.Client, in.Another(t).WithToken("")}
	made := func() int {
		tokens := Call[struct{ Tokens []api.Token }](t, in.Client, http.MethodGet, "/tokens", nil).Tokens
		return len(slices.DeleteFunc(tokens, func(token api.Token) bool { return token.User != "ann" }))
	}
	const path = "/settings/tokens"
	form := FilledIn(ann.Get(path).FormTo(path), "name", "Export")

	answers := make([]pithtest.Response, 6)
	pithtest.Parallel(t, len(answers), func(i int) (err error) {
		answers[i], err = nodes[i%2].TryDo(http.MethodPost, "/-"+path, form.Encode(), "Cookie", ann.Cookies, "Content-Type", "application/x-www-form-urlencoded")
		return err
	})
	reloaded := ann.Post(path, form, http.StatusOK)
	secret := reloaded.Texts("class", "copy")[0]
	secret = strings.TrimSuffix(secret, "Copy")
	for _, answer := range answers {
		ExpectHTML(t, answer, http.StatusOK, secret)
	}
	Same(t, "tokens", made(), 1)
	for _, file := range Must(filepath.Glob(db + "*")) {
		stored := Must(os.ReadFile(file))
		Same(t, file+" holds the token or the nonce", bytes.Contains(stored, []byte(secret)) || bytes.Contains(stored, []byte(form.Get("nonce"))), false)
	}

	ann.Post(path, FilledIn(form, "name", "Changed"), http.StatusOK)
	ann.Post(path, FilledIn(reloaded.FormTo(path), "name", "Export"), http.StatusOK)
	Same(t, "tokens after a changed form, and the same from a new page", made(), 3)
	other := NewReader(t, in, "bob", "admin").Post(path, form, http.StatusOK)
	Same(t, "another session is shown the token", bytes.Contains(other.Body, []byte(secret)), false)

	in.Clock.Advance(time.Hour)
	late := ann.Post(path, form, http.StatusConflict)
	Same(t, "a late reload", late.Texts("class", "empty"), []string{"Already sentThis form was already sent and carried out, so Pith has not done it again.Go to Home"})
	Same(t, "tokens after it", made(), 3)
}

func TestRefusedFormCanBeSentAgainUnchanged(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "admin")
	form := FilledIn(ann.Get("/").FormTo("/links"), "url", SomeURL, "team", "Print")
	ann.Post("/links", form, http.StatusUnprocessableEntity)
	in.AddTeam(t, "Print")
	ann.Post("/links", form, http.StatusOK)
	Same(t, "links", len(in.List(t, "")), 1)
}

// A browser drops the first request of a double click.
func TestFormGoesOnForItsRepeatWhenItsClientHangsUp(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	arrived, proceed := make(chan struct{}, 2), make(chan struct{})
	receiver := NewSite(t, PublicNetwork, func(http.ResponseWriter, *http.Request) {
		calls.Add(1)
		arrived <- struct{}{}
		<-proceed
	})
	in := Start(t)
	ann := NewReader(t, in, "ann", "admin")
	page := "/settings/webhooks/" + Call[struct{ ID string }](t, in.Client, http.MethodPost, "/webhooks", Object{"url": receiver}).ID
	form := ann.Get(page).FormTo(page + "/test")

	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-arrived
		hangUp()
	}()
	first := Must(http.NewRequestWithContext(ctx, http.MethodPost, in.Base+"/-"+page+"/test", strings.NewReader(form.Encode())))
	first.Header = http.Header{"Cookie": {ann.Cookies}, "Content-Type": {"application/x-www-form-urlencoded"}}
	if answer, err := http.DefaultClient.Do(first); err == nil {
		answer.Body.Close()
		t.Error("the first request was answered before the receiver had replied")
	}
	close(proceed)
	ann.Post(page+"/test", form, http.StatusSeeOther)
	Same(t, "test messages", calls.Load(), 1)
}

func TestUploadIsARepeatOnlyWithTheSameFile(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := NewReader(t, in, "ann", "member")
	nonce := ann.Get("/").FormTo("/links").Get("nonce")
	send := func(file, boundary string) pithtest.Response {
		body := strings.ReplaceAll(UploadForm(file, "nonce", nonce), "--part", "--"+boundary)
		return ann.Client.Do(t, http.MethodPost, "/-/import", body, "Cookie", ann.Cookies, "Content-Type", "multipart/form-data; boundary="+boundary)
	}
	ExpectHTML(t, send("key,url\na,example.com\n", "first"), http.StatusOK, "1 link was added")
	ExpectHTML(t, send("key,url\na,example.com\n", "second"), http.StatusOK, "1 link was added")
	ExpectHTML(t, send("key,url\nb,example.com\n", "third"), http.StatusOK, "1 link was added")
	Same(t, "links", len(in.List(t, "")), 2)
}
