package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

func TestPatchKeepsWhatIsAbsentAndClearsWhatIsNull(t *testing.T) {
	t.Parallel()
	in := Start(t)
	full := Object{
		"url": SomeURL, "title": "T", "notes": "N", "tags": []string{"a"}, "external_id": "x", "expires_at": in.Clock.In(Day),
		"redirect_status": 301, "forward_query": true,
	}
	for _, c := range []struct {
		field        string
		sent, stored any
	}{
		{"title", nil, ""}, {"title", "New", "New"},
		{"notes", nil, ""}, {"notes", "New", "New"},
		{"tags", nil, []any{}}, {"tags", []string{}, []any{}}, {"tags", []string{"b"}, []any{"b"}},
		{"external_id", nil, ""}, {"external_id", "y", "y"},
		{"expires_at", nil, nil}, {"expires_at", "2040-01-01T01:00:00.5+01:00", "2040-01-01T00:00:00.5Z"},
		{"redirect_status", nil, 302.0}, {"redirect_status", 307, 307.0},
		{"forward_query", nil, false}, {"forward_query", false, false},
		{"url", "example.org", "https://example.org/"},
	} {
		path := pithtest.LinkPath(in.Create(t, full).Key)
		want := With(pithtest.Call[Object](t, in.Client, http.MethodPatch, path, Object{}), Object{c.field: c.stored})
		Same(t, fmt.Sprint("the answer to ", c), pithtest.Call[Object](t, in.Client, http.MethodPatch, path, Object{c.field: c.sent}), want)
		Same(t, fmt.Sprint("the link after ", c), pithtest.Call[Object](t, in.Client, http.MethodGet, path, nil), want)
	}
}

func TestDomainCannotBeEdited(t *testing.T) {
	t.Parallel()
	in := Start(t)
	path := pithtest.LinkPath(in.Create(t, Numbered(0)).Key)
	ExpectProblem(t, in.Do(t, http.MethodPatch, path, Object{"domain": "other.example"}), http.StatusUnprocessableEntity, "domain")
}

func TestConcurrentEditsOfOneLinkAreAllKept(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nodes := []*Instance{in, in.Another(t)}
	key, all := in.Create(t, Object{"url": SomeURL, "tags": []string{"old"}}).Key, ManyTags(31)
	pithtest.Parallel(t, len(all), func(i int) error {
		_, err := nodes[i%2].TryPatch(key, Object{"url": NumberedURL(i), "add_tags": all[i : i+1], "remove_tags": []string{"old"}})
		return err
	})
	l := in.Get(t, key)
	Same(t, "tags", slices.Sorted(slices.Values(l.Tags)), slices.Sorted(slices.Values(all)))
	for _, node := range nodes {
		node.Sync(t)
		node.ExpectRedirect(t, key, l.URL)
	}
	r := in.Do(t, http.MethodPatch, pithtest.LinkPath(key), Object{"title": "Half", "add_tags": []string{"32nd", "33rd"}})
	ExpectProblem(t, r, http.StatusUnprocessableEntity, "add_tags")
	Same(t, "title", in.Get(t, key).Title, "")
}

func TestDeletedLinkIsGoneForVisitorsAndUnknownToTheAPI(t *testing.T) {
	t.Parallel()
	in := Start(t)
	l := in.Create(t, Object{"url": SomeURL, "key": "docs/api"})
	in.ExpectRedirect(t, l.Key, l.URL)
	Same(t, "status", in.Do(t, http.MethodDelete, pithtest.LinkPath(l.Key), nil).Status, http.StatusNoContent)
	in.ExpectStatus(t, l.Key, http.StatusGone)
	for _, path := range []string{pithtest.LinkPath(l.Key), pithtest.LinkPath("id:" + l.ID)} {
		for _, method := range []string{http.MethodGet, http.MethodPatch, http.MethodDelete} {
			ExpectProblem(t, in.Do(t, method, path, Object{}), http.StatusNotFound, "")
		}
	}
	deleted := in.List(t, "state=deleted")[0]
	Same(t, "what is kept", []any{deleted.URL, *deleted.DeletedAt}, []any{l.URL, in.Clock.Now()})
}
