package compat_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "pith/internal/testkit/servertest"
)

const urlEncoded = "application/x-www-form-urlencoded"

func TestCompatibleAPIsRefuseBodiesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	in := Start(t)
	f := Foreign(in.Client)
	const latin1 = "https://example.com/caf\xe9"
	for request, field := range map[string]string{"POST /rest/v3/short-urls": "longUrl", "POST /api/v2/links": "target"} {
		parts, partsType := multipartOf(field, latin1)
		for contentType, body := range map[string]string{
			"application/json": `{"` + field + `":"` + latin1 + `"}`,
			urlEncoded:         field + "=https://example.com/caf%E9",
			partsType:          parts,
		} {
			ExpectHTML(t, f.Send(t, request, body, "Content-Type", contentType), http.StatusBadRequest, "UTF-8")
		}
	}
	expectJSON(t, f.Yourls(t, "action=shorturl&url=https://example.com/caf%E9"), http.StatusBadRequest, `{"status":"fail"}`)
	Same(t, "the links", len(in.Everything(t)), 0)
}

func TestShlinkTakesFormsAsPHPWritesThem(t *testing.T) {
	t.Parallel()
	f := Foreign(Start(t).Client)
	form, tags := "longUrl=example.com", []string{}
	for i := range 12 {
		form, tags = form+fmt.Sprintf("&tags[%d]=t%d", i, i), append(tags, fmt.Sprintf(`"t%d"`, i))
	}
	expectJSON(t, f.Shlink(t, "POST /short-urls", form, "Content-Type", urlEncoded), http.StatusOK, `{"tags":[`+strings.Join(tags, ",")+`]}`)
}

func TestShlinkTakesABlankFieldAsNull(t *testing.T) {
	t.Parallel()
	f := Foreign(Start(t).Client)
	const blanks, want = "forwardQuery=&maxVisits=", `{"forwardQuery":true,"meta":{"maxVisits":null}}`
	expectJSON(t, f.Shlink(t, "POST /short-urls", "longUrl=example.com&customSlug=a&"+blanks, "Content-Type", urlEncoded), http.StatusOK, want)
	expectJSON(t, f.Shlink(t, "PATCH /short-urls/a", Object{"maxVisits": 3}), http.StatusOK, `{"meta":{"maxVisits":3}}`)
	expectJSON(t, f.Shlink(t, "PATCH /short-urls/a", blanks, "Content-Type", urlEncoded), http.StatusOK, want)
}

func TestShlinkDoesNotTakeZeroVisitsForNoLimit(t *testing.T) {
	t.Parallel()
	in := Start(t)
	in.Create(t, Object{"url": SomeURL, "key": "once", "max_clicks": 1})
	for _, request := range []string{"POST /short-urls", "PATCH /short-urls/once"} {
		r := Foreign(in.Client).Shlink(t, request, Object{"longUrl": SomeURL, "maxVisits": 0})
		expectJSON(t, r, http.StatusBadRequest, `{"invalidElements":["maxVisits"]}`)
	}
}
