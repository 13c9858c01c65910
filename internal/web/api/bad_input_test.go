package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

type badField struct {
	name, field string
	value       any
	says        string // a part of the message, such as the limit
}

// badFields are refused wherever a link's fields can be set.
func badFields() []badField {
	return []badField{
		{"too long", "url", URLOfLength(32<<10 + 1), "32 KiB"},
		{"too long once encoded", "url", SomeURL + strings.Repeat("é", 6000), "32 KiB"},
		{"empty", "url", "", ""},
		{"null", "url", nil, ""},
		{"a number", "url", 7, "string"},
		{"a scheme that is not allowed", "url", "slack://open", "--allow-scheme"},
		{"a script with a tab in its scheme", "url", "java\tscript:alert(1)", "has a tab"},
		{"vbscript", "url", "vbscript:x", "vbscript"},
		{"blob", "url", "blob:https://example.com/1", "blob"},
		{"a short link of this instance", "url", "HTTPS://SHO.example:443/menu", "short link"},
		{"too long", "title", strings.Repeat("é", 513), "512"},
		{"two lines", "title", "a\nb", ""},
		{"a zero byte", "title", "a\x00b", ""},
		{"an object", "title", Object{}, "string"},
		{"too long", "notes", strings.Repeat("é", 2048) + "a", "4 KiB"},
		{"a zero byte", "notes", "a\x00b", ""},
		{"too many", "tags", ManyTags(33), "32"},
		{"too long", "tags", []string{strings.Repeat("a", 65)}, "64"},
		{"blank", "tags", []string{" "}, ""},
		{"a string", "tags", "a,b", "array"},
		{"numbers", "tags", []int{1}, "string"},
		{"too long", "external_id", strings.Repeat("a", 256), "255"},
		{"words", "expires_at", "tomorrow", "RFC 3339"},
		{"no zone", "expires_at", "2030-01-31T18:00:00", "RFC 3339"},
		{"no such day", "expires_at", "2030-02-30T18:00:00Z", "RFC 3339"},
		{"year 1", "expires_at", "0001-01-01T00:00:00Z", "1970"},
		{"year 10000 in UTC", "expires_at", "9999-12-31T23:00:00-05:00", "9999"},
		{"a number", "expires_at", 1900000000, "string"},
		{"303", "redirect_status", 303, "301, 302, 307 or 308"},
		{"zero", "redirect_status", 0, "301"},
		{"a string", "redirect_status", "301", "number"},
		{"a fraction", "redirect_status", 301.5, "whole"},
		{"huge", "redirect_status", 1e30, ""},
		{"a string", "forward_query", "yes", "true or false"},
		{"unknown", "colour", "red", ""},
		{"read-only", "clicks", 5, ""},
	}
}

func (c badField) expect(t *testing.T, r pithtest.Response, prefix string) {
	t.Helper()
	if strings.HasPrefix(r.Problem().Field, prefix) || c.says != "" {
		c.field = prefix + c.field // the decoder does not say where it met an unknown field
	}
	if p := ExpectProblem(t, r, http.StatusUnprocessableEntity, c.field); !strings.Contains(p.Detail, c.says) {
		t.Errorf("%q does not say %q", p.Detail, c.says)
	}
}

func TestBadFieldIsNamedAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", "https://sho.example")
	in.Create(t, Object{"url": SomeURL, "key": "menu", "tags": []string{"print"}})
	before := in.Everything(t)
	for _, c := range badFields() {
		t.Run(c.field+" "+c.name, func(t *testing.T) {
			fields := With(Object{"url": NumberedURL(1), "title": "Changed"}, Object{c.field: c.value})
			c.expect(t, in.Do(t, http.MethodPost, LinksPath, With(fields, Object{"key": "new"})), "")
			c.expect(t, in.Do(t, http.MethodPatch, pithtest.LinkPath("menu"), fields), "")
			c.expect(t, in.Do(t, http.MethodPost, BulkPath, Object{"all": true, "action": "edit", "changes": fields}), "changes.")
			if p := in.Batch(t, []Object{fields})[0].Error; p == nil || p.Field != c.field || p.Status != http.StatusUnprocessableEntity {
				t.Errorf("in a batch: got %+v", p)
			}
			Same(t, "links", in.Everything(t), before)
		})
	}
	in.ExpectStatus(t, "new", http.StatusNotFound)
	in.ExpectRedirect(t, "menu", SomeURL)
}

func TestBadChoiceOfKeyIsNamedAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	in := Start(t)
	for _, c := range []badField{
		{"too long", "key", strings.Repeat("é", 129), "128"},
		{"a number", "key", 7, "string"},
		{"like an ID", "key", "id:1", ":"},
		{"with a percent sign", "key", "a%20b", "%"},
		{"with a zero byte", "key", "a\x00", ""},
		{"with an invisible character", "key", "a\u200bb", ""},
		{"with a slash at the end", "key", "a/", ""},
		{"yourls-api.php", "key", "yourls-api.php", "reserved"},
		{"favicon.ico", "key", "favicon.ico", "reserved"},
		{".well-known", "key", ".well-known/x", "reserved"},
		{"unknown", "strategy", "uuid", "random, hash or counter"},
		{"negative", "length", -1, "128"},
		{"too great", "length", 129, "128"},
		{"a string", "reuse", "yes", "true or false"},
		{"only for edits", "add_tags", []string{"a"}, ""},
	} {
		t.Run(c.field+" "+c.name, func(t *testing.T) {
			c.expect(t, in.Do(t, http.MethodPost, LinksPath, Object{"url": SomeURL, c.field: c.value}), "")
		})
	}
	in.Refuse(t, http.StatusUnprocessableEntity, "url", Object{})
	in.Refuse(t, http.StatusUnprocessableEntity, "strategy", Object{"url": SomeURL, "key": "a", "strategy": "hash"})
	in.Refuse(t, http.StatusUnprocessableEntity, "length", Object{"url": SomeURL, "key": "a", "length": 3})
	in.Refuse(t, http.StatusUnprocessableEntity, "Idempotency-Key", Numbered(0), "Idempotency-Key", strings.Repeat("k", 256))
	Same(t, "links", len(in.Everything(t)), 0)
}

func TestValuesAtTheLimitsAreKeptWhole(t *testing.T) {
	t.Parallel()
	in := Start(t)
	want := api.Settings{
		Key: strings.Repeat("🍕", 128), URL: URLOfLength(32 << 10), Title: strings.Repeat("🍕", 512), Notes: strings.Repeat("é\r\n", 1024),
		Tags: append(ManyTags(31), strings.Repeat("🍕", 64)), ExternalID: strings.Repeat("🍕", 255),
	}
	created := in.Post(t, http.StatusCreated, Object{
		"key": want.Key, "url": want.URL, "title": want.Title, "notes": want.Notes, "tags": want.Tags, "external_id": want.ExternalID,
		"expires_at": "9999-12-31T23:59:59Z",
	}, "Idempotency-Key", strings.Repeat("k", 255))
	cold := in.Another(t)
	got := cold.Get(t, want.Key)
	Same(t, "link", api.Settings{Key: got.Key, URL: got.URL, Title: got.Title, Notes: got.Notes, Tags: got.Tags, ExternalID: got.ExternalID}, want)
	Same(t, "expiry", got.ExpiresAt.Year(), 9999)
	cold.ExpectRedirect(t, strings.TrimPrefix(created.ShortURL, in.Base+"/"), want.URL)
}

func TestMalformedBodyIsRefusedOnEveryRoute(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "menu"})
	before := in.Everything(t)
	for _, c := range []struct {
		name, body string
		status     int
	}{
		{"empty", "", 400},
		{"cut short", `{"url": "https://exa`, 400},
		{"a form", "url=https://example.com/", 400},
		{"two values", `{"url": "https://example.com/"} {}`, 400},
		{"Latin-1", "{\"url\": \"https://example.com/caf\xe9\"}", 400},
		{"nested too deeply", strings.Repeat("[", 20_000), 400},
		{"an array", "[]", 422},
		{"a string", `"https://example.com/"`, 422},
		{"over 8 MiB", "{}" + strings.Repeat(" ", 8<<20-1), 413},
	} {
		for path, method := range map[string]string{
			LinksPath: http.MethodPost, BatchPath: http.MethodPost, BulkPath: http.MethodPost, pithtest.LinkPath("menu"): http.MethodPatch,
		} {
			t.Run(c.name+path, func(t *testing.T) {
				if p := ExpectProblem(t, in.Do(t, method, path, c.body), c.status, ""); c.status == 413 && !strings.Contains(p.Detail, "8 MiB") {
					t.Errorf("%q does not name the limit", p.Detail)
				}
			})
		}
	}
	Same(t, "links", in.Everything(t), before)
}

func TestBadParameterIsNamed(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.CreateMany(t, 2, func(i int) Object { return Object{"url": SomeURL, "key": fmt.Sprint("k", i)} })
	cursor := *pithtest.Call[api.Page](t, in.Client, http.MethodGet, LinksPath+"?limit=1", nil).NextCursor
	for _, c := range []struct{ path, field string }{
		{"/links?limit=0", "limit"},
		{"/links?limit=1001", "limit"},
		{"/links?limit=ten", "limit"},
		{"/links?limit=99999999999999999999", "limit"},
		{"/links?sort=title", "sort"},
		{"/links?cursor=nonsense", "cursor"},
		{"/links?sort=key&cursor=" + cursor, "cursor"},
		{"/links?state=gone", "state"},
		{"/links?created_after=yesterday", "created_after"},
		{"/links?created_before=1969-12-31", "created_before"},
		{"/links?q=%00", "q"},
		{"/links?q=%FF", "q"},
		{"/links?q=" + strings.Repeat("a+", 17), "q"},
		{"/links?q=" + strings.Repeat("a", 2049), "q"},
		{"/links?tag=%FF", "tag"},
		{"/links?key=%00", "key"},
		{"/links?external_id=%FF", "external_id"},
		{"/links?tags=print", "tags"},
		{"/links/k0/stats?tz=Mars/Olympus", "tz"},
		{"/links/k0/stats?tz=Local", "tz"},
		{"/links/k0/stats?tz=%00", "tz"},
		{"/links/k0/stats?interval=minute", "interval"},
		{"/links/k0/stats?from=soon", "from"},
		{"/links/k0/stats?to=2030-13-01", "to"},
		{"/links/k0/stats?from=2030-02-01&to=2030-01-01", "from"},
		{"/links/k0/stats?from=2000-01-01&interval=hour", "interval"},
		{"/keyspace?links=-1", "links"},
		{"/keyspace?links=many", "links"},
	} {
		t.Run(fmt.Sprintf("%.50s", c.path), func(t *testing.T) {
			ExpectProblem(t, in.Do(t, http.MethodGet, api.Prefix+c.path, nil), http.StatusUnprocessableEntity, c.field)
		})
	}
	ExpectProblem(t, in.Do(t, http.MethodGet, LinksPath+"?q=100%", nil), http.StatusBadRequest, "")
}
