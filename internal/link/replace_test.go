package link_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
	"pith/internal/web/wire"
)

func replacing(find, with string) Object {
	return Object{"all": true, "action": "replace", "find": find, "replace": with}
}

func TestReplaceReachesEveryDestinationAndItsDryRunShowsEach(t *testing.T) {
	t.Parallel()
	in := Start(t)
	const old, moved = "https://old.example/", "https://new.example/"
	all := func(site string) Object {
		return Object{
			"key": "all", "url": site + "a?next=" + site, "fallback_url": site + "over", "waiting_url": site + "soon", "starts_at": "2020-01-01T00:00:00Z", "title": old,
			"rules":    []Object{RuleTo(SomeURL, When("country", "FR")), RuleTo(site+"de", When("country", "DE"))},
			"variants": []Object{{"name": "A", "url": site + "b", "weight": 1}},
		}
	}
	before, want := in.Create(t, all(old)), Start(t).Create(t, all(moved))
	others := []api.Link{in.Create(t, Object{"url": "https://oldxexample.com/"}), in.Create(t, Object{"url": SomeURL + "OLD.example"})}

	trial := in.Bulk(t, With(replacing("old.example", "new.example"), Object{"dry_run": true}))
	Same(t, "preview", wire.List(trial.Preview, func(r api.Replacement) string { return fmt.Sprint(r.Key, " ", r.Field, " ", r.Before, " ", r.After) }), []string{
		"all url " + old + "a?next=" + old + " " + moved + "a?next=" + moved, "all fallback_url " + old + "over " + moved + "over",
		"all waiting_url " + old + "soon " + moved + "soon", "all rules " + old + "de " + moved + "de", "all variants " + old + "b " + moved + "b",
	})
	Same(t, "a dry run's counts", fmt.Sprintf("%d %d %t %q", trial.Matched, trial.Changed, trial.Repoints, trial.ChangeID), `1 0 true ""`)
	Same(t, "after the dry run", in.Get(t, "all"), before)

	result := in.Bulk(t, replacing("old.example", "new.example"))
	Same(t, "result", Counts(result), api.BulkResult{Matched: 1, Changed: 1})
	Same(t, "replaced", settingsOf(in.Get(t, "all")), settingsOf(want))
	in.ExpectRedirect(t, "all", moved+"b")
	Same(t, "the others", []api.Link{in.Get(t, others[0].Key), in.Get(t, others[1].Key)}, others)

	Undo(t, in.Client, result.ChangeID)
	Same(t, "undone", settingsOf(in.Get(t, "all")), settingsOf(before))
	in.ExpectRedirect(t, "all", old+"b")
	Same(t, "history", wire.List(in.History(t, "all", 10), func(e api.Event) string { return e.Action }), []string{"undo", "replace", "create"})
}

func TestReplaceSkipsAndNamesALinkThatAnEditWouldRefuse(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.EditHosts(t, "block", Object{"add": []string{"bad.example"}})
	l := in.Create(t, Object{"key": "menu", "url": "https://old.example/" + strings.Repeat("z", 100), "fallback_url": "https://old.example/over"})
	for _, c := range []struct{ find, with, reason string }{
		{"https://old.example/", "javascript:", "url: "},
		{"old.example", "bad.example", "does not allow"},
		{"https://old.example", strings.TrimSuffix(l.ShortURL, "/menu"), "is a short link of this instance"},
		{"z", strings.Repeat("z", 4000), "longer than the limit"},
		{"https://old.example/over", "https://", "fallback_url: "},
	} {
		for _, dryRun := range []bool{true, false} {
			r := in.Bulk(t, With(replacing(c.find, c.with), Object{"dry_run": dryRun}))
			if r.Changed != 0 || r.ChangeID != "" || len(r.Preview) != 0 || r.Skipped != 1 || r.SkippedLinks[0].Key != "menu" || !strings.Contains(r.SkippedLinks[0].Reason, c.reason) {
				t.Errorf("%q to %.40q: got %+v", c.find, c.with, r)
			}
		}
	}
	Same(t, "the link", in.Get(t, "menu"), l)
	Same(t, "changes", len(RecentChanges(t, in.Client)), 0)
}

func TestReplaceNeitherLosesNorDoublesASlash(t *testing.T) {
	t.Parallel()
	in := Start(t)
	const old = "https://old.example/blog/post/?a=1"
	in.Create(t, Object{"key": "post", "url": old})
	for _, c := range []struct{ find, with, want string }{
		{"https://old.example/", "https://new.example", ""},
		{"https://old.example/", "new.example", ""},
		{"/blog/", "/2031", ""},
		{"https://old.example", "https://new.example/", ""},
		{"/post/", "/post.html", "https://old.example/blog/post.html?a=1"},
		{"/blog/", "/blog-", "https://old.example/blog-post/?a=1"},
		{"blog/", "", "https://old.example/post/?a=1"},
		{"?a=1", "all/", "https://old.example/blog/post/all/"},
	} {
		r := in.Bulk(t, replacing(c.find, c.with))
		if c.want != "" {
			in.ExpectRedirect(t, "post", c.want)
			Undo(t, in.Client, r.ChangeID)
		} else if r.Skipped != 1 || !strings.Contains(r.SkippedLinks[0].Reason, "end both texts with a slash") {
			t.Errorf("%q to %q: got %+v", c.find, c.with, r)
		}
		in.ExpectRedirect(t, "post", old)
	}
}

func TestRepeatingAReplacementDoesNotApplyItTwice(t *testing.T) {
	t.Parallel()
	in := Start(t)
	request := replacing("/café", "/café/v2")
	in.Create(t, Object{"key": "first", "url": SomeURL + "café"})
	in.Bulk(t, request)
	in.Patch(t, "first", Object{"title": "Edited meanwhile"})
	in.Create(t, Object{"key": "second", "url": SomeURL + "café"})
	again := in.Bulk(t, request)
	Same(t, "again", Counts(again), api.BulkResult{Matched: 1, Changed: 1})
	for _, key := range []string{"first", "second"} {
		in.ExpectRedirect(t, key, SomeURL+"caf%C3%A9/v2")
	}
	Undo(t, in.Client, again.ChangeID)
	Same(t, "after an undo", in.Bulk(t, request).Changed, 1)
	Same(t, "removing text", in.Bulk(t, replacing("/v2", "")).Changed, 2)
	in.ExpectRedirect(t, "first", SomeURL+"caf%C3%A9")
}

func TestADoubtfulReplacementIsRefused(t *testing.T) {
	t.Parallel()
	in := Start(t)
	l := in.Create(t, Object{"url": SomeURL})
	for body, field := range map[string]string{
		`{"action": "replace", "find": "e", "replace": "x"}`:                                             "filter",
		`{"action": "replace", "all": true, "replace": "x"}`:                                             "find",
		`{"action": "replace", "all": true, "find": "e"}`:                                                "replace",
		`{"action": "replace", "all": true, "find": "e", "replace": null}`:                               "replace",
		`{"action": "replace", "all": true, "find": "e", "replace": "e"}`:                                "replace",
		`{"action": "replace", "all": true, "find": "e", "replace": "a\nb"}`:                             "replace",
		`{"action": "replace", "all": true, "find": "e", "replace": "x", "changes": {"title": "T"}}`:     "changes",
		`{"action": "delete", "all": true, "find": "e"}`:                                                 "find",
		`{"action": "replace", "all": true, "replace": "", "find": "` + strings.Repeat("e", 4097) + `"}`: "find",
	} {
		ExpectProblem(t, in.Do(t, http.MethodPost, BulkPath, body), http.StatusUnprocessableEntity, field)
	}
	Same(t, "the link", in.Get(t, l.Key), l)
}
