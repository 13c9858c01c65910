package compat_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func TestShlinkCreatesAndEditsAsShlinkDoes(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	f := Foreign(in.Client)
	asked := Object{
		"longUrl": SomeURL, "customSlug": " spring sale/2030 ", "title": "Spring\n sale", "tags": []string{" Print Ads", "print-ads", "web"},
		"validSince": "2030-01-01T02:00:00+02:00", "validUntil": "2031-01-01T00:00:00Z", "maxVisits": 5, "unknown": true,
	}
	const whole = `{"shortCode":"spring-sale/2030","shortUrl":"https://sho.rt/spring-sale/2030","longUrl":"https://example.com/",
		"dateCreated":"2030-01-15T12:00:00+00:00","domain":null,"title":"Spring sale","tags":["print-ads","web"],
		"meta":{"validSince":"2030-01-01T00:00:00+00:00","validUntil":"2031-01-01T00:00:00+00:00","maxVisits":5},
		"visitsSummary":{"total":0,"nonBots":0,"bots":0},"crawlable":true,"forwardQuery":true,"hasRedirectRules":false}`
	expectJSON(t, f.Shlink(t, "POST /short-urls", asked), http.StatusOK, whole)
	expectJSON(t, f.Shlink(t, "POST /short-urls", With(asked, Object{"findIfExists": true})), http.StatusOK, whole)
	for _, path := range []string{"/v1/short-urls/spring-sale/2030", "/v2/short-urls/spring-sale%2F2030", "/v3/short-urls/spring-sale/2030?domain=sho.rt"} {
		expectJSON(t, f.Send(t, "GET /rest"+path, nil), http.StatusOK, whole)
	}
	const edit = "PATCH /short-urls/spring-sale/2030"
	expectJSON(t, f.Shlink(t, edit, Object{"crawlable": false, "customSlug": "ignored"}), http.StatusOK, whole)
	expectJSON(t, f.Shlink(t, edit, `{"title":null,"validSince":null,"maxVisits":null,"tags":[],"forwardQuery":false}`), http.StatusOK,
		`{"title":null,"tags":[],"forwardQuery":false,"meta":{"validSince":null,"validUntil":"2031-01-01T00:00:00+00:00","maxVisits":null}}`)
	in.ExpectRedirect(t, "spring-sale/2030?a=b", SomeURL)

	// A client sends back the tags that it was shown.
	in.Patch(t, "spring-sale/2030", Object{"tags": []string{"Q1 Print"}})
	expectJSON(t, f.Shlink(t, edit, Object{"tags": []string{"Q1 Print", "New Tag"}}), http.StatusOK, `{"tags":["Q1 Print","new-tag"]}`)

	form := "longUrl=example.com/form&customSlug=form&tags[]=a&tags[]=b&maxVisits=3&forwardQuery=false"
	expectJSON(t, f.Shlink(t, "POST /short-urls", form, "Content-Type", "application/x-www-form-urlencoded"), http.StatusOK,
		`{"shortCode":"form","tags":["a","b"],"meta":{"maxVisits":3},"forwardQuery":false}`)

	prefixed := Object{"longUrl": NumberedURL(1), "pathPrefix": "docs/", "shortCodeLength": 9, "findIfExists": true}
	key := Decode[Object](t, f.Shlink(t, "POST /short-urls", prefixed).Body)["shortCode"].(string)
	Same(t, "the prefix and the length of "+key, []any{key[:5], len(key)}, []any{"docs/", 14})
	expectJSON(t, f.Shlink(t, "POST /short-urls", prefixed), http.StatusOK, `{"shortCode":"`+key+`"}`)
	in.ExpectRedirect(t, key+"?a=b", NumberedURL(1)+"?a=b")
}

func TestShlinkShortensInOneStep(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	f, path := Foreign(in.WithToken("")), "/short-urls/shorten?longUrl=example.com&apiKey="+in.Token
	Same(t, "HEAD", f.Shlink(t, "HEAD "+path, nil).Status, http.StatusMethodNotAllowed)
	byFormat, byAccept := f.Shlink(t, "GET "+path+"&format=txt", nil), f.Shlink(t, "GET "+path, nil, "Accept", "text/plain, */*")
	expectJSON(t, f.Shlink(t, "GET "+path+"&format=json", nil, "Accept", "text/plain"), http.StatusOK, `{"longUrl":"https://example.com/"}`)
	links := in.Everything(t)
	Same(t, "the number of links", len(links), 3)
	expectText(t, byFormat, http.StatusOK, "text/plain", links[0].ShortURL)
	expectText(t, byAccept, http.StatusOK, "text/plain", links[1].ShortURL)
}

func TestShlinkErrorsHaveItsTypes(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "taken", "tags": []string{"a", "b"}})
	admin, nobody, wrong := Foreign(in.Client), Foreign(in.WithToken("")), Foreign(in.WithToken("pith_wrong"))
	reader := Foreign(in.AddToken(t, Object{"scopes": []string{"read"}}))
	const create, rules = "POST /short-urls", "POST /short-urls/taken/redirect-rules"
	invalid := func(field string) string { return `"invalidElements":["` + field + `"]` }
	for _, c := range []struct {
		by            Foreigner
		request, body string
		status        int
		code, extras  string
	}{
		{nobody, "GET /tags", "", 401, "missing-authentication", `"expectedHeaders":["X-Api-Key"]`},
		{admin, "GET /short-urls/shorten", "", 401, "missing-authentication", `"param":"apiKey"`},
		{wrong, "GET /tags", "", 401, "invalid-api-key", `"title":"Invalid api key"`},
		{admin, create, `{}`, 400, "invalid-data", invalid("longUrl")},
		{admin, create, `{"longUrl":"javascript:alert(1)"}`, 400, "invalid-data", invalid("longUrl")},
		{admin, create, `{"longUrl":"example.com","customSlug":"a?b"}`, 400, "invalid-data", invalid("customSlug")},
		{admin, create, `{"longUrl":"example.com","customSlug":"rest"}`, 400, "invalid-data", invalid("customSlug")},
		{admin, create, `{"longUrl":"example.com","maxVisits":"many"}`, 400, "invalid-data", invalid("maxVisits")},
		{admin, create, `{"longUrl":"example.com","maxVisits":-1}`, 400, "invalid-data", invalid("maxVisits")},
		{admin, create, `{"longUrl":"example.com","validUntil":"soon"}`, 400, "invalid-data", invalid("validUntil")},
		{admin, create, `{"longUrl":"example.com","validSince":"1900-01-01"}`, 400, "invalid-data", invalid("validSince")},
		{admin, "PATCH /short-urls/taken", `{"validUntil":"1969-12-31"}`, 400, "invalid-data", invalid("validUntil")},
		{admin, create, `{"longUrl":"example.com","shortCodeLength":999}`, 400, "invalid-data", invalid("shortCodeLength")},
		{admin, create, `{"longUrl":"example.org","customSlug":"taken"}`, 400, "non-unique-slug", `"customSlug":"taken"`},
		{admin, rules, `{}`, 400, "invalid-data", invalid("redirectRules")},
		{admin, rules, `{"redirectRules":[{"longUrl":"example.com","conditions":[{"type":"mood"}]}]}`, 400, "invalid-data", invalid("redirectRules")},
		{admin, "GET /short-urls?orderBy=colour-ASC", "", 400, "invalid-data", invalid("orderBy")},
		{admin, "GET /visits/orphan?type=other", "", 400, "invalid-data", invalid("type")},
		{reader, "DELETE /tags?tags[]=a", "", 403, "forbidden-tag-operation", `"status":403`},
		{admin, "DELETE /short-urls/none", "", 404, "short-url-not-found", `"shortCode":"none"`},
		{admin, "GET /short-urls/taken/visits?domain=no.example", "", 404, "short-url-not-found", `"shortCode":"taken","domain":"no.example"`},
		{admin, "GET /tags/none/visits", "", 404, "tag-not-found", `"tag":"none"`},
		{admin, "PUT /tags", `{"oldName":"none","newName":"c"}`, 404, "tag-not-found", `"tag":"none"`},
		{admin, "GET /domains/no.example/visits", "", 404, "domain-not-found", `"authority":"no.example"`},
		{nobody, "GET /nothing", "", 404, "not-found", `"status":404`},
		{admin, "DELETE /short-urls/taken/redirect-rules", "", 405, "method-not-allowed", `"status":405`},
		{admin, "PUT /tags", `{"oldName":"a","newName":"b"}`, 409, "tag-conflict", `"oldName":"a","newName":"b"`},
		{admin, "GET /mercure-info", "", 501, "mercure-not-configured", `"status":501`},
	} {
		r := c.by.Shlink(t, c.request, c.body, "Origin", "https://app.example")
		expectJSON(t, r, c.status, `{"type":"https://shlink.io/api/error/`+c.code+`",`+c.extras+`}`)
		Same(t, c.request+": its type, and who may read it", []string{r.Header.Get("Content-Type"), r.Header.Get("Access-Control-Allow-Origin")},
			[]string{"application/problem+json", "https://app.example"})
	}
	Same(t, "the links afterwards", KeysOf(in.Everything(t)), []string{"taken"})
}

func TestShlinkIsOpenToOtherOriginsButNotToCookies(t *testing.T) {
	t.Parallel()
	in := Start(t)
	nobody := Foreign(in.WithToken(""))
	for _, path := range []string{"/rest/health", "/rest/v3/health", "/rest/v3/short-urls/a/b"} {
		r := nobody.Send(t, "OPTIONS "+path, nil, "Origin", "https://app.example", "Access-Control-Request-Headers", "content-type,x-api-key")
		Same(t, "the preflight of "+path, r.Status, http.StatusNoContent)
		for name, want := range map[string]string{
			"Allow-Origin": "https://app.example", "Allow-Credentials": "true", "Allow-Headers": "content-type,x-api-key",
			"Allow-Methods": "GET,POST,PUT,PATCH,DELETE", "Max-Age": "3600",
		} {
			Same(t, name, r.Header.Get("Access-Control-"+name), want)
		}
	}
	r := nobody.Send(t, "GET /rest/health", nil)
	expectJSON(t, r, http.StatusOK, `{"status":"pass","version":"5.1.5","links":{}}`)
	Same(t, "its type", r.Header.Get("Content-Type"), "application/health+json")
	Same(t, "a session", in.Person(t, "ann", "admin").Get(t, "/rest/v3/short-urls").Status, http.StatusUnauthorized)
}

func TestShlinkListsFilterSortAndPage(t *testing.T) {
	t.Parallel()
	in := Start(t)
	f := Foreign(in.Client)
	for _, fields := range []Object{
		{"key": "b", "url": NumberedURL(3), "title": "apple", "tags": []string{"x"}, "max_clicks": 1},
		{"key": "a", "url": NumberedURL(2), "title": "Cherry", "tags": []string{"x", "y"}, "expires_at": in.Clock.In(2 * Day)},
		{"key": "c", "url": NumberedURL(1), "title": "Banana"},
	} {
		in.Create(t, fields)
		in.Clock.Advance(Day)
	}
	ClickTimes(t, in.Client, "b", 1)
	ClickTimes(t, in.As("User-Agent", pithtest.SlackPreview), "c", 2)
	in.AwaitClicks(t)
	for query, want := range map[string]string{
		"": "cab", "searchTerm=&tagsMode=any&domain=DEFAULT": "cab", "searchTerm=CHERR": "a", "itemsPerPage=-1": "cab",
		"itemsPerPage=2&page=2": "b", "page=2": "", "tags%5B%5D=x&tags%5B%5D=y": "ab", "tags[0]=x&tags[1]=y&tagsMode=all": "a",
		"excludeTags[]=x&excludeTags[]=y": "c", "excludeTags[]=x&excludeTags[]=y&excludeTagsMode=all": "cb",
		"excludeMaxVisitsReached=true": "ca", "excludePastValidUntil=true": "cb", "apiKeyName=admin": "cab",
		"startDate=2030-01-16T14:00:00+02:00": "ca", "endDate=2030-01-16T12:00:00%2B00:00": "ab",
		"orderBy=dateCreated-ASC": "bac", "orderBy=shortCode-ASC": "abc", "orderBy=longUrl-DESC": "bac", "orderBy=title-ASC": "bca",
		"orderBy=visits-DESC": "cba", "orderBy=nonBotVisits-DESC": "bca",
	} {
		var items []string
		for _, key := range want {
			items = append(items, fmt.Sprintf(`{"shortCode":"%c"}`, key))
		}
		t.Run(query, func(t *testing.T) {
			expectJSON(t, f.Shlink(t, "GET /short-urls?"+query, nil), http.StatusOK, `{"shortUrls":{"data":[`+strings.Join(items, ",")+`]}}`)
		})
	}
	expectJSON(t, f.Shlink(t, "GET /short-urls?itemsPerPage=2&page=2", nil), http.StatusOK,
		`{"shortUrls":{"pagination":{"currentPage":2,"pagesCount":2,"itemsPerPage":2,"itemsInCurrentPage":1,"totalItems":3}}}`)
	for query, want := range map[string]string{"": `["x","y"]`, "orderBy=tag-DESC": `["y","x"]`, "searchTerm=Y": `["y"]`, "orderBy=shortUrlsCount-ASC&itemsPerPage=1": `["y"]`} {
		expectJSON(t, f.Shlink(t, "GET /tags?"+query, nil), http.StatusOK, `{"tags":{"data":`+want+`}}`)
	}
}

func TestShlinkListsEveryVisitAndOrphan(t *testing.T) {
	t.Parallel()
	in := Start(t, append(BehindProxy(), "--public-url", shortBase)...)
	f := Foreign(in.Client)
	in.Create(t, Object{"url": SomeURL, "key": "a/b"})
	const many = 1010 // more than one read of the store
	ClickTimes(t, in.As("User-Agent", pithtest.SlackPreview), "a/b", many)
	in.Visit(t, "gone")
	in.AwaitClicks(t)
	in.Clock.Advance(time.Hour + time.Minute)
	for _, path := range []string{"a/b", "lost", "lost"} {
		in.As("X-Country", "DE", "Referer", "https://news.example/").Visit(t, path)
	}
	in.AwaitClicks(t)

	const person = `{"date":"2030-01-15T13:01:00+00:00","referer":"https://news.example/","userAgent":"` + pithtest.WindowsChrome + `","potentialBot":false,
		"visitedUrl":"https://sho.rt/a/b","redirectUrl":"https://example.com/","visitLocation":{"countryCode":"DE","countryName":"Germany","isEmpty":false}}`
	for _, query := range []string{"excludeBots=true", "excludeBots", "itemsPerPage=1", "startDate=2030-01-15T13:01:00Z"} {
		expectJSON(t, f.Shlink(t, "GET /short-urls/a/b/visits?"+query, nil), http.StatusOK, `{"visits":{"data":[`+person+`]}}`)
	}
	for query, want := range map[string]int{"": many + 1, "excludeBots=false&itemsPerPage=5000": many + 1, "itemsPerPage=1005&page=2": 6, "endDate=2030-01-15T12:00:00Z": many} {
		page := Decode[struct{ Visits struct{ Data []struct{} } }](t, f.Shlink(t, "GET /short-urls/a/b/visits?"+query, nil).Body)
		Same(t, "visits with "+query, len(page.Visits.Data), want)
	}

	const lost = `{"type":"invalid_short_url","visitedUrl":"https://sho.rt/lost","date":"2030-01-15T13:00:00+00:00","visitLocation":null,"userAgent":""}`
	const gone = `{"visitedUrl":"https://sho.rt/gone"}`
	for query, want := range map[string]string{
		"": lost + "," + lost + "," + gone, "itemsPerPage=1&page=2": lost, "itemsPerPage=2&page=2": gone, "endDate=2030-01-15T12:30:00Z": gone, "type=base_url": "",
	} {
		expectJSON(t, f.Shlink(t, "GET /visits/orphan?"+query, nil), http.StatusOK, `{"visits":{"data":[`+want+`]}}`)
	}
}

func TestErasingVisitsGivesNoClicksBackToALimit(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "once", "max_clicks": 1})
	ClickTimes(t, in.Client, "once", 1)
	in.AwaitClicks(t)
	expectJSON(t, Foreign(in.Client).Shlink(t, "DELETE /short-urls/once/visits", nil), http.StatusOK, `{"deletedVisits":1}`)
	Same(t, "its clicks", []int64{in.Get(t, "once").Clicks, in.Stats(t, "once", "").Clicks}, []int64{0, 0})
	in.ExpectStatus(t, "once", http.StatusGone)
}

func TestShlinkRulesComeBackAsTheyWereSet(t *testing.T) {
	t.Parallel()
	in := Start(t)
	f := Foreign(in.Client)
	in.Create(t, Object{"url": SomeURL, "key": "a"})
	var rules []string
	for i, c := range [][3]string{
		{"device", "null", `"mobile"`}, {"device", "null", `"chromeos"`}, {"browser", "null", `"android_browser"`}, {"language", "null", `"pt-br"`},
		{"query-param", `"a"`, `"b"`}, {"any-value-query-param", `"c"`, "null"}, {"valueless-query-param", `"d"`, "null"},
		{"ip-address", "null", `"192.0.*.*"`}, {"geolocation-country-code", "null", `"DE"`}, {"geolocation-city-name", "null", `"Köln"`},
		{"before-date", "null", `"2020-01-01T00:00:00+00:00"`}, {"after-date", "null", `"2040-01-01T00:00:00+02:00"`},
	} {
		rules = append(rules, fmt.Sprintf(`{"longUrl":%q,"priority":%d,"conditions":[{"type":%q,"matchKey":%s,"matchValue":%s}]}`, NumberedURL(i), i+1, c[0], c[1], c[2]))
	}
	list := `{"defaultLongUrl":"https://example.com/","redirectRules":[` + strings.Join(rules, ",") + `]}`
	expectJSON(t, f.Shlink(t, "POST /short-urls/a/redirect-rules", list), http.StatusOK, list)
	expectJSON(t, f.Shlink(t, "GET /short-urls/a/redirect-rules", nil), http.StatusOK, list)
	in.As("User-Agent", pithtest.IPhoneSafari).ExpectRedirect(t, "a", NumberedURL(0))
	for path, want := range map[string]string{"a?a=b": NumberedURL(4), "a?c=1": NumberedURL(5), "a?d": NumberedURL(6), "a?d=1": SomeURL} {
		in.ExpectRedirect(t, path, want)
	}

	in.Patch(t, "a", Object{"rules": []Object{RuleTo(SomeURL, When("country", "DE", "AT"), When("system", "ios"))}})
	expectJSON(t, f.Shlink(t, "GET /short-urls/a/redirect-rules", nil), http.StatusOK, `{"redirectRules":[
		{"conditions":[{"matchValue":"DE"},{"type":"device","matchValue":"ios"}]},{"conditions":[{"matchValue":"AT"},{"matchValue":"ios"}]}]}`)
}

func TestShlinkHasOneRedirectForBothKindsOfMiss(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	redirect := func(regular, invalid string) pithtest.Response {
		form := url.Values{"domain": {"sho.rt"}, "regular404Redirect": {regular}, "invalidShortUrlRedirect": {invalid}}
		return Foreign(in.Client).Shlink(t, "PATCH /domains/redirects", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	}
	expectJSON(t, redirect(NumberedURL(1), NumberedURL(2)), http.StatusBadRequest, `{"invalidElements":["regular404Redirect"]}`)
	expectJSON(t, redirect(NumberedURL(1), ""), http.StatusOK, `{"baseUrlRedirect":null,"invalidShortUrlRedirect":"https://example.com/1"}`)
	expectJSON(t, redirect(NumberedURL(1), NumberedURL(2)), http.StatusOK, `{"regular404Redirect":"https://example.com/2"}`)
	in.ExpectRedirect(t, "unknown", NumberedURL(2))
	expectJSON(t, redirect("", ""), http.StatusOK, `{"regular404Redirect":null}`)
	in.ExpectStatus(t, "unknown", http.StatusNotFound)
}

func TestShlinkAddsNoDomainForACreationThatItRefuses(t *testing.T) {
	t.Parallel()
	in := Start(t, "--public-url", shortBase)
	create := func(body Object) pithtest.Response {
		return Foreign(in.Client).Shlink(t, "POST /short-urls", With(Object{"longUrl": SomeURL, "domain": "new.example"}, body))
	}
	for _, c := range []struct {
		field string
		body  Object
	}{
		{"customSlug", Object{"customSlug": "a?b"}},
		{"shortCodeLength", Object{"shortCodeLength": 999}},
		{"longUrl", Object{"pathPrefix": "a/", "longUrl": "javascript:1"}},
		{"customSlug", Object{"pathPrefix": "a?", "findIfExists": true}},
		{"shortCodeLength", Object{"pathPrefix": "a/", "findIfExists": true, "shortCodeLength": 999}},
	} {
		expectJSON(t, create(c.body), http.StatusBadRequest, `{"invalidElements":["`+c.field+`"]}`)
		Same(t, fmt.Sprint("the domains after ", c.body), len(Call[api.Domains](t, in.Client, http.MethodGet, "/domains", nil).Domains), 1)
	}
	expectJSON(t, create(Object{"pathPrefix": "a/", "findIfExists": true}), http.StatusOK, `{"domain":"new.example"}`)
}

func TestShlinkLooksUpNoMoreTagsThanALinkCanHave(t *testing.T) {
	t.Parallel()
	f := Foreign(Start(t).Client)
	create := func(tags []string, status int, want string) {
		t.Helper()
		expectJSON(t, f.Shlink(t, "POST /short-urls", Object{"longUrl": SomeURL, "tags": tags}), status, want)
	}
	var padded, spellings []string
	for i := range 40 {
		padded = append(padded, "Print"+strings.Repeat(" ", i), "")
		spellings = append(spellings, strings.Repeat("A", i)+strings.Repeat("a", 40-i))
	}
	create(padded, http.StatusOK, `{"tags":["print"]}`)
	create(spellings, http.StatusBadRequest, `{"invalidElements":["tags"]}`)
}
