package analytics_test

import (
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

// sharedTags lists every share as its name and its tags.
func sharedTags(t *testing.T, in *Instance) map[string]string {
	t.Helper()
	tags := map[string]string{}
	for _, share := range listShares(t, in.Client) {
		tags[share.Name] = strings.Join(share.Filter.Tags, " ")
	}
	return tags
}

func renameTag(t *testing.T, c *pithtest.Client, from, to string) (changeID string) {
	t.Helper()
	return Call[api.BulkResult](t, c, http.MethodPatch, "/tags/"+from, Object{"name": to}).ChangeID
}

func TestAShareFollowsATagThatIsRenamedOnAllOfItsLinks(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann, bob := in.Member(t, "ann"), in.Member(t, "bob")
	for name, c := range map[string]*pithtest.Client{"ann": ann, "bob": bob} {
		c.Create(t, Object{"url": SomeURL, "tags": []string{"sale", "print"}})
		addShare(t, c, Object{"name": name, "filter": Object{"tag": []string{"print", "sale"}}})
	}
	addShare(t, in.Client, Object{"name": "all", "filter": Object{"tag": "sale"}})
	addShare(t, in.Member(t, "cat"), Object{"name": "no links", "filter": Object{"tag": "sale"}})
	page := addShare(t, in.Client, Object{"name": "of ann", "filter": Object{"tag": "sale", "owner": "ann"}}).URL
	before := sharedTags(t, in)

	change := renameTag(t, ann, "sale", "spring")
	renamed := map[string]string{"ann": "print spring", "of ann": "spring", "bob": "print sale", "all": "sale", "no links": "sale"}
	Same(t, "after a member's renaming", sharedTags(t, in), renamed)
	Same(t, "the page", in.Do(t, http.MethodGet, page, nil).Status, http.StatusOK)
	undo := Undo(t, ann, change)
	Same(t, "after the undo", sharedTags(t, in), before)
	Undo(t, ann, undo.ChangeID)
	Same(t, "after undoing the undo", sharedTags(t, in), renamed)
}

func TestAShareEndsWithItsTagOrTeam(t *testing.T) {
	t.Parallel()
	in := Start(t)
	for _, tag := range []string{"merged", "kept", "removed", "by shlink"} {
		in.Create(t, Object{"url": SomeURL, "tags": []string{tag}})
		addShare(t, in.Client, Object{"name": tag, "filter": Object{"tag": tag}})
	}
	in.AddTeam(t, "R&D")
	addShare(t, in.Client, Object{"name": "team", "filter": Object{"team": "R&D"}})

	Undo(t, in.Client, renameTag(t, in.Client, "merged", "kept"))
	Call[api.BulkResult](t, in.Client, http.MethodDelete, "/tags/removed", nil)
	Foreign(in.Client).Shlink(t, "DELETE /tags?tags[]=by+shlink", nil)
	Call[struct{}](t, in.Client, http.MethodDelete, "/teams/R&D", nil)
	Same(t, "the shares", sharedTags(t, in), map[string]string{"kept": "kept"})
}
