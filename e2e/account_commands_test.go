package e2e_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var setUpLink = regexp.MustCompile(`/-/join/\w+`)

func submit(t *testing.T, n *node, path string, form url.Values) int {
	t.Helper()
	return n.Do(t, http.MethodPost, path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded").Status
}

func TestSetUpLinkMakesOneAdminAndCommandsLetThemBackIn(t *testing.T) {
	t.Parallel()
	db := filepath.Join(t.TempDir(), "pith.db")
	n := startNode(t, db)
	first := setUpLink.FindString(n.log.String())
	n.restart(t)
	links := setUpLink.FindAllString(n.log.String(), -1)
	same(t, "setting up", submit(t, n, links[len(links)-1], url.Values{"name": {"boss"}, "password": {"the first password"}}), http.StatusSeeOther)
	same(t, "an earlier link", submit(t, n, first, url.Values{"name": {"second"}, "password": {"the first password"}}), http.StatusNotFound)
	n.restart(t)
	for _, link := range setUpLink.FindAllString(n.log.String(), -1) {
		contains(t, strings.Join(append(links, first), " "), link)
	}

	c := local(db)
	reset := setUpLink.FindString(c.run(t, "user", "reset", "boss"))
	same(t, "resetting", submit(t, n, reset, url.Values{"password": {"the second password"}}), http.StatusSeeOther)
	c.withStdin("the third password\n").run(t, "user", "edit", "boss", "--password", "-", "--email", "boss@example.com")
	same(t, "signing in", submit(t, n, "/-/sign-in", url.Values{"name": {"boss@example.com"}, "password": {"the third password"}}), http.StatusSeeOther)
	contains(t, c.run(t, "user"), "boss", "admin", "active")
	c.fails(t, 1, "there is no user", "user", "reset", "nobody")
	c.fails(t, 1, "role", "user", "add", "x", "--role", "king")

	token := c.run(t, "token", "add", "Script", "--scope", "create", "--expires-at", "1d")
	cli{flags: []string{"--server", n.Base, "--token", token}}.fails(t, 1, "scope read", "list")
	contains(t, c.run(t, "token"), "Script", "create")
	c.run(t, "host", "allow", "corp.example", "example.com")
	c.run(t, "host", "allow", "--remove", "example.com")
	same(t, "the list", c.run(t, "host", "allow"), "corp.example")
	c.fails(t, 1, "does not allow", "shorten", "example.com")
}
