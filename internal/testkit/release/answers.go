package release

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/servertest"
)

// Recording is what a release answered from a database.
type Recording struct {
	At      time.Time `json:"at"`
	Flags   []string  `json:"flags,omitempty"`
	Secrets Secrets   `json:"secrets,omitzero"`
	// Answers are in order, since some requests change the database.
	Answers []Answer `json:"answers"`
}

// Secrets are for the dashboard. Its paths and pages may change, so tests use it by code, and not by Answers.
type Secrets struct {
	// Token, SigningKey and Session are seller's.
	Token      string `json:"token"`
	SigningKey string `json:"signing_key"`
	Session    string `json:"session"`
	// Invitation and Share are paths.
	Invitation string `json:"invitation"`
	Share      string `json:"share"`
	// AppKey and RecoveryCode are those of ann's second factor.
	AppKey       string `json:"app_key"`
	RecoveryCode string `json:"recovery_code"`
	// Form has been sent to add a token in Session, and FormToken is what it made.
	Form      []string `json:"form"`
	FormToken string   `json:"form_token"`
	// Authority is the directory that the certificate came from.
	Authority string `json:"authority"`
}

// Answer is a request and what the release said to it: in the API with the admin's token, or, with a host, to a visitor.
type Answer struct {
	Host   string `json:"host,omitempty"`
	Method string `json:"method,omitempty"`
	Path   string `json:"path"`
	// Headers are names and values in turn.
	Headers []string `json:"headers,omitempty"`
	Send    string   `json:"send,omitempty"`

	Status   int             `json:"status"`
	Location string          `json:"location,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`
	// NotExported marks an answer that rests on something which exports leave out.
	NotExported bool `json:"not_exported,omitempty"`
}

// clickID is encrypted afresh for each visit.
var clickID = regexp.MustCompile(`pith_id=[\w-]{64}`)

// Ask sends the request, and returns it with the answer of today.
func (a Answer) Ask(t *testing.T, in *servertest.Instance) Answer {
	t.Helper()
	var got pithtest.Response
	switch visitor, path := in.As("Host", a.Host).As(a.Headers...), strings.TrimPrefix(a.Path, "/"); {
	case a.Host == "":
		got = in.Do(t, cmp.Or(a.Method, http.MethodGet), a.Path, a.Send, a.Headers...)
		got.Header.Del("Location") // has the ID of a new link
	case a.Method == http.MethodPost:
		got = visitor.PostTo(t, path, "application/x-www-form-urlencoded", a.Send)
	default:
		got = visitor.Visit(t, path)
	}
	if a.Status, a.Location, a.Body = got.Status, clickID.ReplaceAllString(got.Location(), "pith_id=ID"), nil; json.Valid(got.Body) {
		a.Body = got.Body
	}
	return a
}

// Recording returns the answers that came from the engine's database.
func (e Engine) Recording(t *testing.T) Recording {
	t.Helper()
	return servertest.Decode[Recording](t, Read(e.AnswersFile()))
}

// Clock returns a clock at the time when the release last served the database.
func (r Recording) Clock() *servertest.Clock {
	clock := servertest.NewClock()
	clock.Set(r.At)
	return clock
}

// Serve starts a server as the release ran, and finishes the work that the release was killed in the middle of.
func (r Recording) Serve(t *testing.T, db string) *servertest.Instance {
	t.Helper()
	in := servertest.StartOn(t, db, r.Clock(), append([]string{"--public-url", "http://sho.rt"}, r.Flags...)...)
	in.RunJob(t, "finishing hand-overs")
	in.AwaitClicks(t)
	in.RunJob(t, "tidying the database")
	return in
}

// Exported returns the answers that an import of the database's export must give too.
func (r Recording) Exported() Recording {
	r.Answers = slices.DeleteFunc(slices.Clone(r.Answers), func(a Answer) bool { return a.NotExported })
	return r
}

// Expect expects the answers that the release gave, with no difference but added fields.
func (r Recording) Expect(t *testing.T, in *servertest.Instance) {
	t.Helper()
	for _, want := range servertest.Each(t, r.Answers) {
		got, request := want.Ask(t, in), strings.TrimSpace(want.Method+" "+want.Host+want.Path)
		if got.Status != want.Status || got.Location != want.Location {
			t.Errorf("%s: got %d %s %.300s, and it was %d %s", request, got.Status, got.Location, got.Body, want.Status, want.Location)
		} else if found := differences("", got.Body, want.Body); want.Body != nil && len(found) > 0 {
			t.Errorf("%s has %d differences: %s", request, len(found), strings.Join(found[:min(len(found), 3)], "; "))
		}
	}
}

// ExpectAnswers serves a copy of the engine's database, and expects its Recording. That changes the copy.
func (e Engine) ExpectAnswers(t *testing.T, db string) {
	t.Helper()
	recorded := e.Recording(t)
	in := recorded.Serve(t, db)
	defer in.Stop()
	recorded.Expect(t, in)
}

// differences lists the values in want that got lacks or has changed.
func differences(at string, got, want json.RawMessage) (found []string) {
	var gotFields, wantFields map[string]json.RawMessage
	if json.Unmarshal(got, &gotFields) == nil && json.Unmarshal(want, &wantFields) == nil && gotFields != nil && wantFields != nil {
		for _, name := range slices.Sorted(maps.Keys(wantFields)) {
			found = append(found, differences(at+"."+name, gotFields[name], wantFields[name])...)
		}
		return found
	}
	var gotItems, wantItems []json.RawMessage
	if json.Unmarshal(got, &gotItems) == nil && json.Unmarshal(want, &wantItems) == nil && len(gotItems) == len(wantItems) && len(wantItems) > 0 {
		for i := range wantItems {
			found = append(found, differences(fmt.Sprint(at, "[", i, "]"), gotItems[i], wantItems[i])...)
		}
		return found
	}
	if g, w := canonical(got), canonical(want); g != w {
		return []string{fmt.Sprintf("%s is %.300s, and was %.300s", at, g, w)}
	}
	return nil
}

// canonical spells a value the same whatever its spaces and escapes.
func canonical(raw json.RawMessage) string {
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return "missing"
	}
	return string(servertest.Must(json.Marshal(value)))
}
