package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
	"pith/internal/web/qr/qrtest"
)

// assistant is the SDK's own client, connected to pith mcp.
type assistant struct {
	t       *testing.T
	session *mcp.ClientSession
	schemas map[string]*jsonschema.Resolved
}

func startAssistant(t *testing.T, c cli) assistant {
	t.Helper()
	process := exec.Command(binary, append(c.flags, "mcp")...)
	process.Env, process.Stderr = environment(c.env), os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: process}, nil)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, session.Close()) }) // which fails unless the process exits with 0
	a := assistant{t, session, map[string]*jsonschema.Resolved{}}
	for tool, err := range session.Tools(t.Context(), nil) {
		succeed(t, err)
		text, err := json.Marshal(tool.InputSchema)
		succeed(t, err)
		same(t, tool.Name+" has a reference in its schema", strings.Contains(string(text), "$ref"), false)
		a.schemas[tool.Name], err = decode[*jsonschema.Schema](t, string(text)).Resolve(nil)
		succeed(t, err)
	}
	return a
}

func (a assistant) tools() (names []string) {
	for name := range a.schemas {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (a assistant) try(tool, arguments string) *mcp.CallToolResult {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	succeed(a.t, err)
	return result
}

// call expects success, and that the tool's schema has and allows each argument.
func (a assistant) call(tool, arguments string) mcp.Content {
	a.t.Helper()
	sent := decode[map[string]any](a.t, arguments)
	succeed(a.t, a.schemas[tool].Validate(sent))
	for name := range sent {
		same(a.t, tool+" describes "+name, a.schemas[tool].Schema().Properties[name] != nil, true)
	}
	result := a.try(tool, arguments)
	if result.IsError {
		a.t.Fatalf("%s %s: %s", tool, arguments, textOf(result.Content[0]))
	}
	return result.Content[0]
}

func (a assistant) fails(tool, arguments, says string) {
	a.t.Helper()
	result := a.try(tool, arguments)
	same(a.t, tool+" "+arguments+" fails", result.IsError, true)
	contains(a.t, textOf(result.Content[0]), says)
}

func textOf(c mcp.Content) string { return c.(*mcp.TextContent).Text }

func TestAnAssistantMakesFindsEditsAndMeasuresLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	a := startAssistant(t, remote(n))
	same(t, "an admin's tools", a.tools(), []string{"create_link", "edit_link", "find_links", "get_link", "link_report", "qr_code", "report", "top_links"})

	made := decode[api.Link](t, textOf(a.call("create_link", `{"url": "https://example.com/?a=1&b=2", "key": "docs/café", "tags": ["print", "a,b"], "title": "Menu",
		"rules": [{"url": "https://example.de/", "when": [{"type": "language", "values": ["de"]}]}]}`)))
	a.call("create_link", `{"url": "https://example.com/other", "tags": ["print"]}`)
	a.call("edit_link", `{"link": "`+made.ShortURL+`", "url": "https://example.com/new", "title": null}`)
	got := decode[api.Link](t, textOf(a.call("get_link", `{"link": "docs/café"}`)))
	same(t, "the title is cleared and the rule kept", []any{got.Title, len(got.Rules)}, []any{"", 1})
	n.ExpectRedirect(t, "docs/caf%C3%A9", "https://example.com/new")
	n.AwaitClicks(t)

	found := decode[api.Page](t, textOf(a.call("find_links", `{"tag": ["print", "a,b"], "limit": 10}`)))
	same(t, "links with both tags", len(found.Links), 1)
	same(t, "the link's clicks", decode[api.Stats](t, textOf(a.call("link_report", `{"link": "id:`+made.ID+`", "tz": "Asia/Shanghai"}`))).Clicks, 1)
	same(t, "the tag's clicks", decode[api.Stats](t, textOf(a.call("report", `{"tag": ["print"]}`))).Clicks, 1)
	same(t, "the clicks from one country", decode[api.Stats](t, textOf(a.call("report", `{"country": ["DE"]}`))).Clicks, 0)
	same(t, "the top link", decode[api.Ranking](t, textOf(a.call("top_links", `{}`))).Links[0].ShortURL, made.ShortURL)
	code := a.call("qr_code", `{"link": "docs/café", "size": 256}`).(*mcp.ImageContent)
	scanned, err := qrtest.DecodePNG(code.Data)
	succeed(t, err)
	same(t, "the code", scanned, n.Base+"/docs/caf%C3%A9?qr")
	contains(t, string(a.call("qr_code", `{"link": "docs/café", "format": "pdf"}`).(*mcp.EmbeddedResource).Resource.Blob), "%PDF-", "%%EOF")

	a.fails("create_link", `{"url": "https://example.com/", "key": "docs/café"}`, "taken")
	a.fails("create_link", `{"url": "https://example.com/", "colour": "red"}`, "colour")
	a.fails("create_link", `null`, "url")
	a.fails("find_links", `{"tag": ""}`, "tag")
	a.fails("find_links", `{"q": {"words": "menu"}}`, "q: must be a text")
	a.fails("edit_link", `{"title": "Menu"}`, "link: must be a key")
	a.fails("edit_link", `{"link": "https://other.example/docs", "title": "Menu"}`, "not a short URL of this instance")
	a.fails("get_link", `{"link": "../tokens"}`, "no link")
}

func TestAnAssistantStaysWithinItsToken(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	withScope := func(scope string) (assistant, api.Token) {
		token := pithtest.Call[api.Token](t, n.Client, http.MethodPost, api.Prefix+"/tokens", pithtest.JSON{"name": scope, "scopes": []string{scope}})
		return startAssistant(t, cli{}.withEnv("PITH_SERVER="+n.Base, "PITH_TOKEN="+token.Token)), token
	}
	reader, _ := withScope("read")
	same(t, "a reader's tools", reader.tools(), []string{"find_links", "get_link", "link_report", "qr_code", "report", "top_links"})
	_, err := reader.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "create_link", Arguments: numbered(1)})
	same(t, "a tool that is not listed is refused", err != nil, true)

	creator, token := withScope("create")
	same(t, "a creator's tools", creator.tools(), []string{"create_link"})
	creator.call("create_link", `{"url": "https://example.com/"}`)
	n.Do(t, http.MethodDelete, api.Prefix+"/tokens/"+token.ID, nil)
	creator.fails("create_link", `{"url": "https://example.com/"}`, "token")
	same(t, "links", len(n.List(t, "")), 1)

	local(n.db).fails(t, 1, "--token needs --server", "mcp", "--token", token.Token)
}

func TestAnAssistantOnADatabaseSeesLaterChanges(t *testing.T) {
	t.Parallel()
	db := local(newSQLite(t))
	db.fails(t, 1, "--db", "mcp")
	db.run(t, "migrate")
	a := startAssistant(t, db)
	a.call("create_link", `{"url": "https://example.com/", "key": "menu"}`)
	same(t, "the destination", db.run(t, "expand", "menu"), "https://example.com/")
	db.run(t, "host", "block", "example.com")
	a.fails("create_link", `{"url": "https://example.com/"}`, "does not allow")
}

func TestAMalformedLineGetsAnErrorAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	db := local(newSQLite(t))
	db.run(t, "migrate")
	answers := db.withStdin("{bad\n\n"+`{"jsonrpc":"2.0","method":"notifications/initialized"} `+"\r\n"+`{"id":1,"method":"ping"}`).run(t, "mcp")
	var codes []int
	for line := range strings.Lines(answers) {
		codes = append(codes, decode[struct{ Error struct{ Code int } }](t, line).Error.Code)
	}
	same(t, "the errors", codes, []int{-32700, -32600})
	db.withStdin(strings.Repeat("x", api.MaxBody+1)).fails(t, 1, "limit of 8 MiB", "mcp")
}

func TestCallsUnderWayAreAnsweredWhenTheInputEnds(t *testing.T) {
	t.Parallel()
	db := local(newSQLite(t))
	db.run(t, "migrate")
	input := `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"create_link","arguments":{"url":"https://example.com/","key":"first"}}}
{"jsonrpc":"2.0","id":"2","method":"tools/call","params":{"name":"create_link","arguments":{"url":"https://example.com/","key":"second"}}}`
	answers := db.withStdin(input).run(t, "mcp")
	contains(t, answers, `"id":0,"result"`, `"id":1,"result"`, `"id":"2","result"`, "/first", "/second")
	same(t, "the link", db.run(t, "expand", "second"), "https://example.com/")
}
