package compat_test

import (
	"crypto"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "pith/internal/testkit/servertest"
)

func TestYOURLSShortensOnceAndNamesItsFailures(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	f := Foreign(in.Client)
	expectJSON(t, f.Yourls(t, "action=shorturl&url=example.com&keyword=café&title=Our%0Amenu"), http.StatusOK, `{
		"status":"success","code":"","errorCode":"","statusCode":"200","title":"Our menu","shorturl":"https://sho.rt/caf%C3%A9",
		"url":{"keyword":"café","url":"https://example.com/","title":"Our menu","date":"2030-01-15 12:00:00","ip":""}}`)
	in.Load(t, "keyword,url,title,timestamp,ip,clicks\nold,https://example.com/old,Old,2020-05-06 07:08:09,,41\n", "tz=UTC")
	for form, key := range map[string]string{"url=example.com": "café", "url=example.com&keyword=other": "café", "url=example.com/old&keyword=café": "old"} {
		expectJSON(t, f.Yourls(t, "action=shorturl&"+form), http.StatusOK, `{"status":"fail","code":"error:url","statusCode":"200","url":{"keyword":"`+key+`"}}`)
	}
	for form, code := range map[string]string{
		"": "nourl", "url=javascript:1": "nourl", "url=https://sho.rt/old": "noloop",
		"url=example.org&keyword=old": "keyword", "url=example.org&keyword=api": "keyword",
	} {
		expectJSON(t, f.Yourls(t, "action=shorturl&"+form), http.StatusBadRequest, `{"status":"fail","code":"error:`+code+`","errorCode":"400"}`)
	}
	Same(t, "the links", KeysOf(in.Everything(t)), []string{"old", "café"})
}

func TestYOURLSAnswersEveryActionInEveryFormat(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	f := Foreign(in.Client)
	const long = "https://example.com/?a=1&b=2"
	in.Create(t, Object{"url": long, "key": "a", "title": "<A>"})
	in.Create(t, Object{"url": SomeURL, "key": "b"})
	ClickTimes(t, in.Client, "a", 2)
	in.AwaitClicks(t)
	const (
		linkJSON = `{"shorturl":"https://sho.rt/a","url":"` + long + `","title":"<A>","timestamp":"2030-01-15 12:00:00","ip":"","clicks":2}`
		linkXML  = "<shorturl>https://sho.rt/a</shorturl><url>https://example.com/?a=1&amp;b=2</url><title>&lt;A&gt;</title>"
		hint     = "these figures come only as xml or json"
	)
	for _, c := range []struct {
		query             string
		status            int
		json, xml, simple string
	}{
		{"shorturl&url=example.com", 200, `{"shorturl":"https://sho.rt/b"}`, "<url><keyword>b</keyword>", "https://sho.rt/b"},
		{"expand&shorturl=a", 200, `{"keyword":"a","shorturl":"https://sho.rt/a","longurl":"` + long + `","title":"<A>","message":"success"}`, "<keyword>a</keyword>", long},
		{"expand&shorturl=https://sho.rt/b", 200, `{"keyword":"b"}`, "<longurl>https://example.com/</longurl>", SomeURL},
		{"expand&shorturl=none", 404, `{"keyword":"none","errorCode":"404"}`, "<errorCode>404</errorCode>", "not found"},
		{"url-stats&shorturl=a", 200, `{"statusCode":"200","link":` + linkJSON + `}`, "<link>" + linkXML, hint},
		{"url-stats&shorturl=none", 404, `{"statusCode":"404"}`, "<statusCode>404</statusCode>", `there is no link "none"`},
		{"stats&limit=2", 200, `{"links":{"link_1":` + linkJSON + `,"link_2":{"clicks":0}},"stats":{"total_links":2,"total_clicks":2}}`, "<links><link_1>" + linkXML, hint},
		{"stats&limit=1&filter=bottom", 200, `{"links":{"link_1":{"clicks":0}}}`, "<clicks>0</clicks></link_1></links>", hint},
		{"stats&limit=1&filter=last&start=1", 200, `{"links":{"link_1":` + linkJSON + `}}`, "<clicks>2</clicks></link_1></links>", hint},
		{"stats&limit=9&filter=rand", 200, `{"links":{"link_1":{},"link_2":{}}}`, "</link_2></links>", hint},
		{"stats", 200, `{"stats":{"total_links":2}}`, "</statusCode><stats>", hint},
		{"db-stats", 200, `{"db-stats":{"total_links":2,"total_clicks":2}}`, "<db-stats><total_links>2</total_links>", hint},
		{"version&db=1", 200, `{"version":"1.10.4","db_version":"507"}`, "<root><version>1.10.4</version>", "1.10.4"},
		{"delete", 400, `{"errorCode":"400"}`, "<errorCode>400</errorCode>", "action: must be one of db-stats, expand, shorturl, stats, url-stats, version"},
	} {
		t.Run(c.query, func(t *testing.T) {
			query := "signature=" + f.Key + "&action=" + c.query
			expectJSON(t, f.Yourls(t, query), c.status, c.json)

			script := f.Yourls(t, query+"&format=jsonp&callback=app.done")
			argument := strings.TrimSuffix(strings.TrimPrefix(string(script.Body), "app.done("), ")")
			expectText(t, script, c.status, "application/javascript", "app.done("+argument+")")
			script.Body = []byte(argument)
			expectJSON(t, script, c.status, c.json)

			asXML := f.Client.Do(t, http.MethodGet, "/yourls-api.php?"+query, nil)
			ExpectHTML(t, asXML, c.status, xml.Header+"<root>", c.xml)
			Same(t, "parsing it", xml.Unmarshal(asXML.Body, &struct{}{}), nil)

			var pairs []string
			for name, values := range Must(url.ParseQuery(query)) {
				pairs = append(pairs, name, values[0])
			}
			body, contentType := multipartOf(pairs...)
			expectText(t, f.Client.Do(t, http.MethodPost, "/yourls-api.php?format=simple", body, "Content-Type", contentType), c.status, "text/plain", c.simple)
		})
	}

	r := f.Yourls(t, "action=shorturl&url=example.org&format=jsonp&callback=alert(1)//")
	Same(t, "a script for a callback", []any{r.Status, strings.Contains(string(r.Body), "alert")}, []any{http.StatusBadRequest, false})
	Same(t, "HEAD", f.Send(t, "HEAD /yourls-api.php?action=shorturl&url=example.org&signature="+f.Key, nil).Status, http.StatusMethodNotAllowed)
	Same(t, "the links that those two made", len(in.Everything(t)), 2)
}

func TestYOURLSTakesPasswordsAndTimeLimitedSignatures(t *testing.T) {
	t.Parallel()
	in := Start(t)
	ann := in.Person(t, "ann", "member")
	nobody := Foreign(in.WithToken(""))
	admitted := func(login string) bool {
		r := nobody.Yourls(t, "action=version&"+login)
		if r.Status != http.StatusOK {
			expectJSON(t, r, http.StatusForbidden, `{"errorCode":"403"}`)
		}
		return r.Status == http.StatusOK
	}
	expectJSON(t, nobody.Yourls(t, "action=version"), http.StatusForbidden, `{"message":"Please log in"}`)
	Same(t, "a session", ann.Get(t, "/yourls-api.php?action=version").Status, http.StatusForbidden)
	sign := func(h crypto.Hash, format, secret string, age time.Duration) string {
		timestamp, digest := in.Clock.Now().Add(-age).Unix(), h.New()
		fmt.Fprintf(digest, format, timestamp, secret)
		return fmt.Sprintf("timestamp=%d&signature=%x", timestamp, digest.Sum(nil))
	}
	const usual, reversed, secret = "%d%s", "%[2]s%[1]d", "1002a612b4"
	Same(t, "before the token is made", admitted(sign(crypto.MD5, usual, secret, 0)), false)
	in.AddToken(t, Object{"user": "ann", "secret": secret, "signing": true})
	password := "username=ann&password=" + url.QueryEscape(UserPassword)
	for login, want := range map[string]bool{
		password: true, password + "x": false, "signature=" + secret: true,
		sign(crypto.MD5, usual, secret, 0):                                        true,
		sign(crypto.MD5, reversed, secret, 11*time.Hour):                          true,
		sign(crypto.SHA256, usual, secret, -11*time.Hour):                         true,
		sign(crypto.SHA512, usual, secret, 0) + "&hash=sha512":                    true,
		sign(crypto.MD5, usual, in.AddToken(t, Object{"signing": true}).Token, 0): true,
		sign(crypto.MD5, usual, in.AddToken(t, nil).Token, 0):                     false,
		sign(crypto.MD5, usual, "", 0):                                            false,
		sign(crypto.MD5, usual, secret, 0) + "&hash=sha256":                       false,
		sign(crypto.MD5, usual, secret, 12*time.Hour):                             false,
		sign(crypto.MD5, usual, secret, -12*time.Hour):                            false,
	} {
		Same(t, login, admitted(login), want)
	}
	ExpectHTML(t, in.Do(t, http.MethodGet, "/api/v1/tokens", nil), http.StatusOK, `"signing":true`)
	Same(t, "the list shows the secret", strings.Contains(string(in.Do(t, http.MethodGet, "/api/v1/tokens", nil).Body), secret), false)

	Call[struct{}](t, in.Client, http.MethodPatch, "/users/ann", Object{"disabled": true})
	Same(t, "a disabled user", []bool{admitted(password), admitted(sign(crypto.MD5, usual, secret, 0))}, []bool{false, false})
}
