package server_test

import (
	"strings"
	"testing"

	. "pith/internal/testkit/servertest"
	"pith/internal/web/compat/kutt"
	"pith/internal/web/compat/shlink"
	"pith/internal/web/compat/yourls"
)

func init() {
	routeLists = append(routeLists, shlink.Routes, yourls.Routes, kutt.Routes)
	fixtures["tag"] = func(t *testing.T, in *Instance, name string) string {
		in.Create(t, Object{"url": SomeURL, "owner": "owner", "team": "Sales", "tags": []string{name}})
		return name
	}
}

// byKey gives rows the header of Shlink and Kutt.
func byKey(rows ...permission) []permission {
	for i := range rows {
		rows[i].header = []string{"X-Api-Key", "$token"}
		if rows[i].path == "" {
			_, rows[i].path, _ = strings.Cut(strings.NewReplacer("{code}", "$key", "{tag}", "$tag", "{id}", "00000000-0000-4000-8000-$id").Replace(rows[i].route), " ")
		}
	}
	return rows
}

// bySignature is a row for YOURLS, which has no 401.
func bySignature(action string, a access, form string) permission {
	return permission{route: "POST /yourls-api.php?action=" + action, access: grant(a, 403, "nobody stranger"), body: "signature=$token&" + form, header: []string{}}
}

var _ = permit(byKey(
	permission{route: "GET /rest/v3/health", access: forEveryone},
	permission{route: "GET /rest/v3/mercure-info", access: grant(forAccounts, 501, "admin owner teammate other viewer read create write elsewhere")},
	permission{route: "GET /rest/v3/short-urls", access: forReaders},
	permission{route: "POST /rest/v3/short-urls", access: forCreators, body: `{"longUrl":"example.com"}`},
	permission{route: "POST /rest/v3/short-urls", access: forCreators, body: `{"longUrl":"example.com","pathPrefix":"p-","findIfExists":true}`},
	permission{route: "POST /rest/v3/short-urls", access: grant(forAdmins, 400, "owner teammate other create write elsewhere"), body: `{"longUrl":"example.com","domain":"$new.example"}`},
	permission{route: "GET /rest/v3/short-urls/shorten", access: forCreators, path: "/rest/v3/short-urls/shorten?longUrl=example.com&apiKey=$token"},
	permission{route: "GET /rest/v3/short-urls/{code}", access: forLinkReaders},
	permission{route: "PATCH /rest/v3/short-urls/{code}", access: forLinkWriters, body: `{"title":"New"}`},
	permission{route: "DELETE /rest/v3/short-urls/{code}", access: forLinkWriters},
	permission{route: "GET /rest/v3/short-urls/{code}/visits", access: forLinkReaders},
	permission{route: "DELETE /rest/v3/short-urls/{code}/visits", access: grant(forLinkWriters, 403, "teammate")},
	permission{route: "GET /rest/v3/short-urls/{code}/redirect-rules", access: forLinkReaders},
	permission{route: "POST /rest/v3/short-urls/{code}/redirect-rules", access: forLinkWriters, body: `{"redirectRules":[]}`},
	permission{route: "GET /rest/v3/visits", access: forReaders},
	permission{route: "GET /rest/v3/visits/non-orphan", access: forReaders},
	permission{route: "GET /rest/v3/visits/orphan", access: forReaders},
	permission{route: "DELETE /rest/v3/visits/orphan", access: forAdmins},
	permission{route: "GET /rest/v3/tags", access: forReaders},
	permission{route: "GET /rest/v3/tags/stats", access: forReaders},
	permission{route: "PUT /rest/v3/tags", access: forLinkWriters, body: `{"oldName":"$tag","newName":"$new"}`},
	permission{route: "DELETE /rest/v3/tags", access: forWriters, path: "/rest/v3/tags?tags[]=$tag"},
	permission{route: "GET /rest/v3/tags/{tag}/visits", access: forLinkReaders},
	permission{route: "GET /rest/v3/domains", access: forAccounts},
	permission{route: "PATCH /rest/v3/domains/redirects", access: forAdmins, body: `{"domain":"elsewhere.example","baseUrlRedirect":"example.com"}`},
	permission{route: "GET /rest/v3/domains/{domain}/visits", access: grant(forReaders, 403, "elsewhere"), path: "/rest/v3/domains/DEFAULT/visits"},

	permission{route: "GET /api/v2/health", access: forEveryone},
	permission{route: "GET /api/v2/users", access: forAccounts},
	permission{route: "GET /api/v2/links", access: forReaders},
	permission{route: "POST /api/v2/links", access: grant(forCreators, ok, "stranger"), body: `{"target":"example.com","password":""}`},
	permission{route: "POST /api/v2/links", access: grant(forCreators, 403, "stranger"), body: `{"target":"example.com","customurl":"$new"}`},
	permission{route: "PATCH /api/v2/links/{id}", access: forLinkWriters, body: `{"description":"New"}`},
	permission{route: "DELETE /api/v2/links/{id}", access: forLinkWriters},
	permission{route: "GET /api/v2/links/{id}/stats", access: forLinkReaders},
)...)

var _ = permit(
	bySignature("shorturl", forCreators, "url=example.com"),
	bySignature("shorturl", forCreators, "url=example.com/$new&keyword=$new"),
	bySignature("expand", forLinkReaders, "shorturl=$key"),
	bySignature("url-stats", forLinkReaders, "shorturl=$key"),
	bySignature("stats", forReaders, "limit=5"),
	bySignature("db-stats", forReaders, ""),
	bySignature("version", forAccounts, ""),
)
