package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestKeysTypedFromPaperFindTheirLinks(t *testing.T) {
	alsoOnRedirectListener(t, TestKeysTypedFromPaperFindTheirLinks)
	t.Parallel()
	in := start(t)
	for _, fields := range []object{
		{"key": "SummerSale", "url": someURL + "sale", "aliases": []string{"Summersale"}},
		{"key": "i\u2764\uFE0Fny", "url": someURL + "ny"},
		{"key": "\u2600day", "url": someURL + "sun"},
		{"key": "promo", "url": someURL + "promo"},
		{"key": "track", "url": someURL + "track", "forward_query": true},
		{"key": "d", "url": someURL + "d?a=1", "forward_path": true},
		{"key": "MyDocs", "url": someURL + "docs", "forward_path": true},
		{"key": "aB", "url": someURL + "aB"},
		{"key": "ab", "url": someURL + "ab"},
	} {
		in.Create(t, fields)
	}
	for _, node := range []*instance{in, in.another(t)} {
		for path, want := range map[string]string{
			"summersale": "sale", "SUMMERSALE).": "sale", "summersale/": "sale", "summersale&a=b": "sale", "AB": "ab",
			"I%E2%9D%A4NY": "ny", "%E2%98%80%EF%B8%8Fday": "sun",
			"promo&utm_source=x": "promo", "Promo/&amp;a=/b&c=" + strings.Repeat("x", 200): "promo",
			"track&a=1&b=2": "track?a=1&b=2", "track&a=1?b=2": "track?a=1&b=2",
			"d": "d?a=1", "d/": "d/?a=1", "D/": "d/?a=1", "d/x&y=1": "d/x&y=1?a=1", "mydocs/": "docs/", "MYDOCS/Page": "docs/Page",
		} {
			if err := node.TryExpect(path, http.StatusFound, someURL+want); err != nil {
				t.Error(err)
			}
		}
		expectPage(t, node.Visit(t, "summersale+"), http.StatusOK, someURL+"sale")
		for _, path := range []string{"promo&co", "summersale/x", "summersales"} {
			node.ExpectStatus(t, path, http.StatusNotFound)
		}
	}
	in.Patch(t, "SummerSale", object{"aliases": nil})
	in.ExpectRedirect(t, "summersale", someURL+"sale")
	in.ExpectStatus(t, "Summersale", http.StatusGone)
}

func TestGeneratedKeysIgnoreCaseOnlyInAnAlphabetOfOneCase(t *testing.T) {
	t.Parallel()
	// The counter's tenth key is a letter, and its 36th in base62 is a capital.
	for _, c := range []struct {
		alphabet, start, key, typed string
		status                      int
	}{
		{"lower", "10", "a", "A", http.StatusFound},
		{"0123456789ABCDEF", "10", "A", "a", http.StatusFound},
		{"base62", "10", "a", "A", http.StatusNotFound},
		{"base62", "36", "A", "a", http.StatusNotFound},
	} {
		in := start(t, "--key-strategy", "counter", "--counter-order", "plain", "--key-alphabet", c.alphabet, "--counter-start", c.start)
		same(t, "key", in.Create(t, numbered(0)).Key, c.key)
		same(t, "status of "+c.typed, in.Visit(t, c.typed).Status, c.status)
		r := in.member(t, "bob").Do(t, http.MethodPost, linksPath, object{"url": someURL, "key": c.typed})
		same(t, "another owner is refused "+c.typed, r.Status == http.StatusConflict, c.status == http.StatusFound)
	}
}

func TestNobodyCapturesAnotherOwnersLooseMatches(t *testing.T) {
	t.Parallel()
	in := start(t)
	ann, bob := in.member(t, "ann"), in.another(t).member(t, "bob")
	for _, key := range []string{"SummerSale", "\u2764\uFE0F", "Twice", "TWICE"} {
		ann.Create(t, object{"key": key, "url": someURL, "forward_path": true})
	}
	bob.Create(t, object{"key": "mine", "url": secretURL})
	for _, key := range []string{"summersale", "SUMMERSALE", "summersale.", "summersale+", "summersale/x", "\u2764", "twice"} {
		expectProblem(t, bob.Do(t, http.MethodPost, linksPath, object{"url": secretURL, "key": key}), http.StatusConflict, "key")
		expectProblem(t, bob.Do(t, http.MethodPatch, linksPath+"/mine", object{"add_aliases": []string{key}}), http.StatusConflict, "aliases")
	}
	in.ExpectRedirect(t, "summersale", someURL)
	ann.Create(t, object{"key": "summersale", "url": numberedURL(1)})
}

func TestKeysStoredInFormat1MatchLoosely(t *testing.T) {
	t.Parallel()
	for db, file := range map[string]string{keptDatabase(t): "", newDatabase(t): keptExport()} {
		clock := newClock()
		move(t, db, clock, file)
		in := startOn(t, db, clock)
		exact, typed := in.Visit(t, "Men%C3%BC"), in.Visit(t, "MEN%C3%9C")
		same(t, "status and destination", []any{typed.Status, typed.Location()}, []any{http.StatusMovedPermanently, exact.Location()})
	}
}

func TestAnImportKeepsOwnersKeysThatDifferOnlyInCase(t *testing.T) {
	t.Parallel()
	in := start(t)
	in.member(t, "ann").Create(t, object{"key": "Mine", "url": someURL})
	in.addUser(t, "bob", "member")
	var file strings.Builder
	file.WriteString("key,url,owner\naB," + numberedURL(1) + ",ann\n")
	for i := range 500 { // so that the next rows are in another batch
		fmt.Fprintf(&file, "filler%d,%s,ann\n", i, someURL)
	}
	file.WriteString("Ab," + numberedURL(2) + ",bob\nmine," + secretURL + ",bob\nMINE," + secretURL + ",bob\n")
	in.load(t, file.String(), "map=owner=owner")
	for key, want := range map[string]string{"aB": numberedURL(1), "Ab": numberedURL(2), "mine": someURL, "MINE": someURL} {
		in.ExpectRedirect(t, key, want)
	}
	same(t, "owner", in.Get(t, "Ab").Owner, "bob")
}
