package server_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"pith/internal/account"
	"pith/internal/link"
	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
	"pith/internal/web/api"
)

// scam is a link with every way of answering a visitor.
func scam(key string) object {
	return object{"key": key, "url": someURL + key, "aliases": []string{key + "-alias"}, "fallback_url": fallbackURL, "forward_path": true}
}

func expectGone(t *testing.T, in *instance, key string) {
	t.Helper()
	for _, path := range []string{key, key + "-alias", key + "/login", key + "+", strings.ToUpper(key)} {
		in.ExpectStatus(t, path, http.StatusGone)
	}
}

// expectHeld expects a refusal that names the takedown.
func expectHeld(t *testing.T, r pithtest.Response, status int) {
	t.Helper()
	if r.Status != status || !strings.Contains(string(r.Body), "admin took") {
		t.Fatalf("got %v, want %d and word of the takedown", r, status)
	}
}

func expectKeysHeld(t *testing.T, owner *pithtest.Client, key string) {
	t.Helper()
	for _, wanted := range []string{key, key + "-alias", key + "/login", strings.ToUpper(key)} {
		expectHeld(t, owner.Do(t, http.MethodPost, linksPath, object{"key": wanted, "url": someURL + key, "reuse": true}), http.StatusConflict)
		expectHeld(t, owner.Do(t, http.MethodPost, linksPath, object{"aliases": []string{wanted}, "url": someURL}), http.StatusConflict)
	}
}

func purge(t *testing.T, c *pithtest.Client, key string) {
	t.Helper()
	same(t, "purged", c.Bulk(t, object{"filter": object{"key": key}, "action": "purge"}).Changed, 1)
}

func TestATakedownHoldsHoweverItWasMade(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.member(t, "ann")
	bulk := func(request object) func(string) {
		return func(key string) { in.Bulk(t, with(request, object{"filter": object{"key": key}})) }
	}
	disable := func(key string) { in.Patch(t, key, object{"disabled": true}) }
	for key, takeDown := range map[string]func(key string){
		"disable":      disable,
		"delete":       func(key string) { in.Delete(t, key) },
		"bulk-disable": bulk(object{"action": "edit", "changes": object{"disabled": true}}),
		"bulk-delete":  bulk(object{"action": "delete"}),
		"purge":        bulk(object{"action": "purge"}),
		"shlink":       func(key string) { foreign(in.Client).shlink(t, "DELETE /short-urls/"+key, nil) },
		"kutt": func(key string) {
			kutt := foreign(in.Client)
			found := decode[struct{ Data []struct{ ID string } }](t, kutt.send(t, "GET /api/v2/links?all=true&search="+key, nil).Body)
			kutt.send(t, "DELETE /api/v2/links/"+found.Data[0].ID, nil)
		},
		"disabled-first": func(key string) { ann.Patch(t, key, object{"disabled": true}); disable(key) },
		"deleted-first":  func(key string) { ann.Delete(t, key); purge(t, in.Client, key) },
	} {
		ann.Create(t, scam(key))
		in.ExpectRedirect(t, key, someURL+key)
		takeDown(key)
		expectGone(t, in, key)
		expectKeysHeld(t, ann, key)
	}
}

func TestOwnerAndTeamCannotUndoATakedown(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.addTeam(t, "crew")
	ann, bob := in.member(t, "ann", "crew"), in.member(t, "bob", "crew")
	for _, key := range []string{"off", "gone"} {
		ann.Create(t, with(scam(key), object{"team": "crew"}))
	}
	same(t, "taken_down", in.Patch(t, "off", object{"disabled": true}).TakenDown, true)
	in.Delete(t, "gone")

	for _, c := range []*pithtest.Client{ann, bob} {
		expectHeld(t, c.Do(t, http.MethodPatch, pithtest.LinkPath("off"), object{"disabled": false}), http.StatusForbidden)
		expectHeld(t, c.Do(t, http.MethodPatch, pithtest.LinkPath("off"), object{"forward_path": false}), http.StatusForbidden)
		expectHeld(t, in.as(c).restore(t, "off", 1), http.StatusForbidden)
		expectHeld(t, in.as(c).restore(t, "gone", 1), http.StatusForbidden)
		same(t, "enabled in bulk", c.Bulk(t, object{"all": true, "action": "edit", "changes": object{"disabled": false}}), api.BulkResult{Matched: 1, Skipped: 1, SkippedBecause: "an admin took this link down, and only an admin can enable it"})
		file := "key,url,disabled\noff," + someURL + ",false\ngone," + someURL + ",false\n"
		same(t, "an import", outcomeOf(in.as(c).load(t, file, "overwrite=true")), "2 failed, 2!, 3!")
	}
	expectHeld(t, ann.Do(t, http.MethodGet, pithtest.LinkPath("gone"), nil), http.StatusNotFound)
	foreign(ann).shlink(t, "POST /short-urls", object{"longUrl": someURL, "customSlug": "gone"})
	foreign(ann).yourls(t, "action=shorturl&keyword=gone&url="+someURL)
	foreign(ann).send(t, "POST /api/v2/links", object{"target": someURL, "customurl": "gone"})
	expectGone(t, in, "gone")

	ann.Patch(t, "off", object{"key": "renamed", "fallback_url": someURL + "elsewhere"})
	ann.Patch(t, "renamed", object{"remove_aliases": []string{"off", "off-alias"}})
	expectKeysHeld(t, ann, "off")
	ann.Delete(t, "renamed")
	expectHeld(t, in.as(ann).restore(t, "renamed", 2), http.StatusForbidden)
	for _, key := range []string{"renamed", "gone"} {
		purge(t, ann, key)
		expectHeld(t, ann.Do(t, http.MethodPost, linksPath, object{"key": key, "url": someURL}), http.StatusConflict)
	}
	expectGone(t, in, "off")
}

func TestAnAdminLiftsATakedown(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.member(t, "ann")
	for key, downAndUp := range map[string]func(key string){
		"enable": func(key string) {
			in.Patch(t, key, object{"disabled": true})
			in.Patch(t, key, object{"disabled": false})
		},
		"revert":  func(key string) { in.Patch(t, key, object{"disabled": true}); in.restore(t, key, 1) },
		"restore": func(key string) { in.Delete(t, key); in.restore(t, key, 1) },
		"take":    func(key string) { purge(t, in.Client, key); in.Create(t, with(scam(key), object{"owner": "ann"})) },
	} {
		ann.Create(t, scam(key))
		downAndUp(key)
		in.ExpectRedirect(t, key+"-alias", someURL+key)
		// The link is the owner's to stop and start again.
		same(t, key+": taken_down", ann.Patch(t, key, object{"disabled": true}).TakenDown, false)
		in.ExpectRedirect(t, key, fallbackURL)
		ann.Delete(t, key)
		ann.Create(t, scam(key))
	}
	in.Create(t, scam("own"))
	in.Patch(t, "own", object{"disabled": true})
	in.ExpectRedirect(t, "own", fallbackURL)
}

func TestALinkThatWasTakenDownIsNeitherReusedNorRecycled(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.member(t, "ann")
	for _, request := range []object{{"url": numberedURL(1), "reuse": true}, {"url": numberedURL(2), "strategy": "hash"}} {
		key := ann.Create(t, request).Key
		in.Patch(t, key, object{"disabled": true})
		for _, again := range []object{request, with(request, object{"disabled": true})} {
			if ann.Create(t, again).Key == key {
				t.Errorf("%v got the key that was taken down", again)
			}
		}
	}

	in = start(t, tinySpace("--recycle-after", "24h")...)
	ann = in.member(t, "ann")
	links := in.as(ann).fill(t)
	in.Delete(t, links[0].Key)
	ann.Patch(t, links[1].Key, object{"expires_at": in.clock.now().Add(day)})
	in.Patch(t, links[1].Key, object{"disabled": true})
	ann.Delete(t, links[2].Key)
	purge(t, in.Client, links[2].Key)
	ann.Delete(t, links[3].Key)
	in.clock.advance(10 * day)
	same(t, "the key that its owner deleted", ann.Create(t, numbered(10)).Key, links[3].Key)
	in.as(ann).expectSpent(t, numbered(11))
}

func TestALinkAtTheLimitOfItsControlsCanBeTakenDown(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.member(t, "ann")
	variants := make([]object, 4)
	for i := range variants {
		variants[i] = object{"url": someURL + strings.Repeat("x", 30_000)}
	}
	ann.Create(t, object{"key": "full", "url": someURL, "variants": variants})
	for padding, step := 0, 1<<13; step > 0; step /= 2 {
		if _, err := ann.TryPatch("full", object{"fallback_url": someURL + strings.Repeat("x", padding+step)}); err == nil {
			padding += step
		}
	}
	in.Patch(t, "full", object{"disabled": true})
	in.ExpectStatus(t, "full", http.StatusGone)
}

func TestATakedownSurvivesExportAndImport(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.member(t, "ann")
	for _, key := range []string{"off", "gone", "purged"} {
		ann.Create(t, scam(key))
	}
	earlier := in.export(t, "")
	in.Patch(t, "off", object{"disabled": true})
	in.Delete(t, "gone")
	purge(t, in.Client, "purged")
	in.load(t, earlier, "")

	moved := start(t)
	moved.load(t, in.export(t, ""), "")
	for _, key := range []string{"off", "gone", "purged"} {
		expectGone(t, in, key)
		expectGone(t, moved, key)
		expectKeysHeld(t, moved.WithToken(ann.Token), key)
	}

	fromCSV := start(t)
	ann = fromCSV.member(t, "ann")
	csv := strings.ReplaceAll(in.export(t, "format=csv"), in.Base, fromCSV.Base)
	same(t, "the import of the CSV", fromCSV.load(t, csv, "").Added, 1)
	expectGone(t, fromCSV, "off")
	expectHeld(t, ann.Do(t, http.MethodPatch, pithtest.LinkPath("off"), object{"disabled": false}), http.StatusForbidden)
}

func TestATakedownHoldsOnANodeThatReadsRedis(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t)
	in := start(t, "--redis", redis.URL)
	in.member(t, "ann").Create(t, scam("off"))
	in.Patch(t, "off", object{"disabled": true})
	pithtest.Eventually(t, "Redis has the key's takedown", func() bool {
		in.another(t, "--redis", redis.URL).ExpectStatus(t, "off", http.StatusGone)
		return strings.Contains(redis.Do(t, "EVAL", `local k = redis.call('KEYS', '*:off')[1]; return k and redis.call('GET', k) or ''`, "0"), "taken_down")
	})
	in.another(t, "--redis", redis.URL).ExpectStatus(t, "off", http.StatusGone)
}

// The two files are one instance in format 1, in which each key says who stopped its link.
func TestTakedownsOfFormat1AreFoundInTheHistory(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	packed := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("../../testdata/takedowns-1.sqlite.gz")))))
	same(t, "copying", os.WriteFile(db, must(io.ReadAll(packed)), 0o600), nil)
	imported := start(t)
	imported.load(t, string(must(os.ReadFile("../../testdata/takedowns-1.jsonl"))), "")

	for _, in := range []*instance{startOn(t, db, newClock()), imported} {
		ann := in.token(t, object{"user": "ann"})
		for _, key := range []string{"disabled", "alias", "deleted", "by-former", "then-deleted", "shared"} {
			in.ExpectStatus(t, key, http.StatusGone)
			expectHeld(t, in.as(ann).restore(t, key, 1), http.StatusForbidden)
			expectHeld(t, ann.Do(t, http.MethodPost, linksPath, object{"key": key, "url": someURL}), http.StatusConflict)
		}
		for _, key := range []string{"by-owner", "by-teammate", "retitled"} {
			in.ExpectRedirect(t, key, fallbackURL)
			ann.Patch(t, key, object{"disabled": false})
		}
		for _, key := range []string{"enabled-again", "retaken"} {
			in.ExpectRedirect(t, key, someURL+key)
		}
	}
}

func TestATokenThatCanOnlyCreateNeverTakesADeletedKey(t *testing.T) {
	t.Parallel()
	in := start(t)
	for name, writer := range map[string]*pithtest.Client{"ann": in.member(t, "ann"), "admin": in.Client} {
		creator := in.as(in.token(t, object{"user": name, "scopes": []string{"create", "read"}}))
		creator.Create(t, object{"key": name, "url": someURL})
		writer.Delete(t, name)
		creator.refuse(t, http.StatusConflict, "key", object{"key": name, "url": someURL})
		creator.refuse(t, http.StatusConflict, "key", object{"key": strings.ToUpper(name), "url": someURL})
		creator.refuse(t, http.StatusConflict, "aliases", object{"aliases": []string{name}, "url": someURL})
		foreign(creator.Client).yourls(t, "action=shorturl&keyword="+name+"&url="+someURL)
		in.ExpectStatus(t, name, http.StatusGone)
		writer.Create(t, object{"key": name, "url": someURL})
	}
}

func TestTheDashboardShowsATakedownAndRefusesToUndoIt(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.person(t, "ann", "member")
	page := "/-/links/" + in.Create(t, with(scam("off"), object{"owner": "ann"})).ID
	in.Patch(t, "off", object{"disabled": true})
	expectHTML(t, ann.get(t, page), http.StatusOK, "An admin took this link down.")
	expectHTML(t, ann.post(t, page+"/restore", "version", "1"), http.StatusForbidden, "only an admin can enable it")
}

func TestTheBuiltInAdminsLinksAreNeverTakenDown(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann := in.person(t, "ann", "admin")
	page := "/-/links/" + in.Create(t, scam("ours")).ID
	expectHTML(t, ann.get(t, page+"/edit"), http.StatusOK, "Visitors go to the fallback")
	same(t, "taken_down", in.token(t, object{"user": "ann"}).Patch(t, "ours", object{"disabled": true}).TakenDown, false)
	in.ExpectRedirect(t, "ours", fallbackURL)

	// Upgrades of databases and exports in format 1 judge the history by the same rule.
	found := link.Takedowns{}
	for id, owner := range []string{account.Operator, "bob"} {
		event := link.Event{Actor: "ann", Action: link.EditAction, Before: &link.Snapshot{}}
		event.Before.Owner = owner
		found.Replay(link.ID(id), event, link.Set{"ann": true})
	}
	same(t, "the built-in admin's link is marked", found[0], false)
	same(t, "a member's link is marked", found[1], true)
}

func TestTheDashboardWarnsOfATakedownAndSaysWhyOneHolds(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann, bob := in.person(t, "ann", "admin"), in.person(t, "bob", "member")
	in.Create(t, scam("ours"))
	in.Create(t, with(scam("hers"), object{"owner": "ann"}))
	id := in.Create(t, with(scam("his"), object{"owner": "bob"})).ID
	for _, warning := range []string{"takes it down: visitors are told", "takes it down. It stops working"} {
		expectHTML(t, ann.get(t, "/-/links/"+id+"/edit"), http.StatusOK, warning)
	}
	for _, action := range []string{"disable", "delete"} {
		expectHTML(t, ann.post(t, "/-/links/bulk", "all", "on", "ask", action), http.StatusOK, "This takes down 1 link of another owner")
	}
	ann.post(t, "/-/links/bulk", "all", "on", "confirm", "disable")
	bob.post(t, "/-/links/bulk", "id", id, "confirm", "enable")
	expectHTML(t, bob.get(t, "/-/links"), http.StatusOK, "1 was left alone: an admin took this link down, and only an admin can enable it.")
}
