package server_test

import (
	"net/http"
	"testing"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/testkit/pithtest"
)

func TestAliasesShareALinkUntilTheyAreRemoved(t *testing.T) {
	alsoOnRedirectListener(t, TestAliasesShareALinkUntilTheyAreRemoved)
	t.Parallel()
	in := start(t)
	other := in.another(t)
	l := in.Create(t, object{"key": "menu", "url": someURL, "aliases": []string{"carte", "cafe\u0301", "menu", "carte"}})
	same(t, "aliases", l.Aliases, []string{"carte", "café"})
	same(t, "read by an alias", in.Get(t, "carte").ID, l.ID)
	other.ExpectRedirect(t, "caf%C3%A9", someURL)

	in.Patch(t, "carte", object{"url": numberedURL(1), "add_aliases": []string{"new"}, "remove_aliases": []string{"café"}})
	other.Sync(t)
	for _, n := range []*instance{in, other} {
		for _, key := range []string{"menu", "CARTE", "new"} {
			n.ExpectRedirect(t, key, numberedURL(1))
		}
		n.ExpectStatus(t, "caf%C3%A9", http.StatusGone)
		n.AwaitClicks(t)
	}
	same(t, "clicks", in.Get(t, "menu").Clicks, 7)
	same(t, "links", len(in.everything(t)), 1)

	in.Create(t, object{"key": "café", "url": numberedURL(2)})
	in.Delete(t, "new")
	other.Sync(t)
	for _, key := range []string{"menu", "carte", "new"} {
		other.ExpectStatus(t, key, http.StatusGone)
	}
	other.ExpectRedirect(t, "caf%C3%A9", numberedURL(2))
}

func TestKeyConflictLeavesNothingHalfWritten(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.Create(t, object{"key": "taken", "url": someURL, "aliases": []string{"also"}})
	l := in.Create(t, object{"key": "mine", "url": someURL})
	in.refuse(t, http.StatusConflict, "aliases", object{"key": "a", "url": someURL, "aliases": []string{"b", "taken", "c"}})
	in.refuse(t, http.StatusConflict, "aliases", object{"url": someURL, "aliases": []string{"b", "also"}})
	in.refuse(t, http.StatusConflict, "key", object{"key": "also", "url": someURL, "aliases": []string{"b"}})
	for field, changes := range map[string]object{
		"aliases": {"key": "a", "aliases": []string{"b", "also"}, "title": "changed"},
		"key":     {"key": "taken", "add_aliases": []string{"c"}, "title": "changed"},
	} {
		expectProblem(t, in.Do(t, http.MethodPatch, pithtest.LinkPath("mine"), changes), http.StatusConflict, field)
	}
	same(t, "the link", in.Get(t, "mine"), l)
	same(t, "links and events", []int{len(in.everything(t)), len(in.history(t, "mine", 10))}, []int{2, 1})
	for _, key := range []string{"a", "b", "c"} {
		in.ExpectStatus(t, key, http.StatusNotFound)
	}

	results := in.Batch(t, []object{{"url": someURL, "key": "a", "aliases": []string{"b", "taken"}}, {"url": numberedURL(1), "key": "b", "aliases": []string{"a"}}})
	same(t, "which of the batch were stored", []bool{results[0].Link != nil, results[1].Link != nil}, []bool{false, true})
	in.ExpectRedirect(t, "a", numberedURL(1))
}

func TestRenamedLinkKeepsItsOldKeyAndNeverLosesAGeneratedOne(t *testing.T) {
	alsoOnRedirectListener(t, TestRenamedLinkKeepsItsOldKeyAndNeverLosesAGeneratedOne)
	t.Parallel()
	in := start(t)
	l := in.Create(t, numbered(0))
	in.Patch(t, l.Key, object{"key": "first"})
	renamed := in.Patch(t, l.Key, object{"key": "second"})
	same(t, "ID and short URL", []string{renamed.ID, renamed.ShortURL}, []string{l.ID, in.Base + "/second"})
	same(t, "aliases", renamed.Aliases, []string{l.Key, "first"})
	for _, key := range []string{l.Key, "first", "SECOND"} {
		in.ExpectRedirect(t, key, l.URL)
	}
	same(t, "aliases after a swap", in.Patch(t, "second", object{"key": "first"}).Aliases, []string{l.Key, "second"})

	in.Create(t, object{"key": "rival", "url": someURL})
	expectKept := func() {
		t.Helper()
		in.refuse(t, http.StatusConflict, "key", object{"key": l.Key, "url": someURL})
		in.refuse(t, http.StatusConflict, "aliases", object{"aliases": []string{l.Key}, "url": someURL})
		expectProblem(t, in.Do(t, http.MethodPatch, pithtest.LinkPath("rival"), object{"key": l.Key}), http.StatusConflict, "key")
		in.ExpectStatus(t, l.Key, http.StatusGone)
	}
	in.Patch(t, "first", object{"aliases": nil})
	expectKept()
	in.Patch(t, "first", object{"add_aliases": []string{l.Key}})
	in.ExpectRedirect(t, l.Key, l.URL)
	in.Delete(t, "first")
	expectKept()
}

func TestNobodyCapturesVisitsByAliasRenameOrForwardedPath(t *testing.T) {
	t.Parallel()
	o := newOwners(t)
	same(t, "creating", o.create("ann", create.Request{Key: "docs", Fields: link.Fields{ForwardPath: new(true)}}, create.Idempotency{}).Err, nil)
	same(t, "creating", o.create("ann", create.Request{Key: "menu", Fields: link.Fields{Aliases: &[]string{"carte"}}}, create.Idempotency{}).Err, nil)
	same(t, "creating", o.takes("bob", "bob"), true)
	for _, key := range []string{"docs/api", "Docs/api", "docs/a/b/c/d/e/f", "docs+", "menu+", "Menu+", "Menu", "Carte", "carte+"} {
		_, aliased := o.Edit(t.Context(), actorNamed("bob"), link.Ref{Name: "bob"}, link.Fields{AddAliases: []string{key}})
		_, renamed := o.Edit(t.Context(), actorNamed("bob"), link.Ref{Name: "bob"}, link.Fields{Rename: &key})
		created := o.create("bob", create.Request{Fields: link.Fields{Aliases: &[]string{key}}}, create.Idempotency{}).Err
		if o.takes("bob", key) || !fault.Is(aliased, fault.Conflict) || !fault.Is(renamed, fault.Conflict) || !fault.Is(created, fault.Conflict) {
			t.Errorf("Bob got %q: %v, %v, %v", key, aliased, renamed, created)
		}
	}
	for key, owner := range map[string]string{"docs/api": "ann", "menu+": "ann", "menu/api": "bob", "docs2/api": "bob"} {
		same(t, owner+" gets "+key, o.takes(owner, key), true)
	}
}
