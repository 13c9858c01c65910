package server_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pith/internal/base/fault"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/testkit/testserver"
)

// The names that the dashboard and the compatible APIs read, besides those in the table of permissions.
const (
	undocumentedFilters = "q tag owner team domain state cursor search searchTerm tags[] apiKeyName"
	undocumentedFields  = "url key aliases title notes tags add_tags external_id fallback_url password name email role teams user scopes events secret " +
		"add remove id tz from next opened root_url not_found_url longUrl customSlug pathPrefix oldName newName regular404Redirect " +
		"target customurl address description keyword shorturl username signature"
)

// schema is as much of the OpenAPI document as names the inputs.
type schema struct {
	Ref        string `json:"$ref"`
	Type       json.RawMessage
	Items      *schema
	Properties map[string]schema
}

type inputs struct {
	Components struct{ Schemas map[string]schema }
	Paths      map[string]map[string]struct {
		Parameters  []struct{ Name, In string }
		RequestBody struct {
			Content map[string]struct{ Schema schema }
		}
	}
}

// spoilt returns values for s that each have the text BAD in one place.
func (doc inputs) spoilt(s schema) (values []any) {
	switch {
	case s.Ref != "":
		return doc.spoilt(doc.Components.Schemas[s.Ref[strings.LastIndex(s.Ref, "/")+1:]])
	case s.Items != nil:
		for _, item := range doc.spoilt(*s.Items) {
			values = append(values, []any{item})
		}
	case strings.Contains(string(s.Type), "string"):
		values = []any{"BAD"}
	}
	for name, property := range s.Properties {
		for _, value := range doc.spoilt(property) {
			values = append(values, Object{name: value})
		}
	}
	return values
}

// mutations returns functions that each put the text BAD in one place of a row's request.
func (doc inputs) mutations(row permission) (all []func(*permission)) {
	method, route, _ := strings.Cut(row.route, " ")
	for i, segment := range strings.Split(route, "/") {
		if strings.HasPrefix(segment, "{") {
			all = append(all, func(p *permission) {
				segments := strings.Split(p.path, "/")
				segments[i] = "BAD"
				p.path = strings.Join(segments, "/")
			})
		}
	}
	operation, documented := doc.Paths[route][strings.ToLower(method)]
	var inQuery []string
	for _, parameter := range operation.Parameters {
		if parameter.In == "query" {
			inQuery = append(inQuery, parameter.Name)
		}
	}
	inBody := doc.spoilt(operation.RequestBody.Content["application/json"].Schema)
	if !documented {
		names := strings.Fields(undocumentedFilters + " " + undocumentedFields)
		if row.body == "" || strings.Contains(row.body, "Content-Disposition") {
			usual := 0
			if method == http.MethodGet {
				usual = len(strings.Fields(undocumentedFilters))
			}
			inQuery, names = names[:pithtest.Size(usual, len(names))], nil
		}
		for _, name := range names {
			if !strings.Contains(row.body, name) && pithtest.Size(0, 1) == 0 {
				continue
			}
			inBody = append(inBody, Object{name: "BAD"})
		}
	}
	for _, name := range inQuery {
		all = append(all, func(p *permission) {
			path, query, _ := strings.Cut(p.path, "?")
			p.path = path + "?" + withField(query, name)
		})
	}
	for _, value := range inBody {
		if fields, isObject := value.(Object); isObject {
			all = append(all, func(p *permission) {
				if strings.HasPrefix(p.body, "{") {
					p.body = p.body[:len(p.body)-1] + "," + string(Must(json.Marshal(fields)))[1:] // of two fields, the last counts
				} else {
					p.body = withField(p.body, slices.Collect(maps.Keys(fields))[0])
				}
			})
		}
	}
	return all
}

func withField(form, name string) string {
	fields := Must(url.ParseQuery(form))
	fields.Set(name, "BAD")
	return strings.ReplaceAll(fields.Encode(), "%24token", "$token")
}

// PostgreSQL is the engine that refuses such text, even in a condition.
func TestNulOrInvalidUTF8AnywhereInARequestIsNoServerError(t *testing.T) {
	t.Parallel()
	db := testserver.Postgres(t).NewDatabase(t)
	c := callersOn(t, StartOn(t, db, NewClock(), "--sign-in-limit", "off"))
	doc := Call[inputs](t, c.closed.Client, http.MethodGet, "/openapi.json", nil)
	_, refusal := OpenStore(t, db, c.closed.Clock).Accounts().UserByEmail(t.Context(), "\x00")
	Same(t, "the store's own answer", fault.From(refusal).Code, fault.Invalid)

	tried := map[string]bool{"POST /-/sign-out": true}
	for _, row := range permissions {
		if tried[row.route] || row.access["admin"] == http.StatusNotImplemented {
			continue
		}
		tried[row.route] = true
		caller := "admin"
		if row.access[caller] == http.StatusNotFound {
			caller = "stranger"
		}
		mutations := doc.mutations(row)
		if len(mutations) == 0 {
			continue
		}
		prepared, _ := c.prepare(t, row)
		for i, mutate := range mutations {
			texts := []struct{ escaped, inJSON string }{{"a%00b", `a\u0000b`}, {"a%FFb", "a\xffb"}}
			if i%4 != 0 && !pithtest.Full() {
				texts = texts[:1] // the default run tries NUL everywhere, and invalid UTF-8 in every fourth place
			}
			for _, bad := range texts {
				p := prepared
				mutate(&p)
				if p.path = strings.ReplaceAll(p.path, "BAD", bad.escaped); strings.HasPrefix(p.body, "{") {
					bad.escaped = bad.inJSON
				}
				p.body = strings.ReplaceAll(p.body, "BAD", bad.escaped)
				// The store's refusal names no field, so the rules should come first.
				if status, body := c.try(t, p, caller); status >= http.StatusInternalServerError || strings.Contains(body, fault.From(refusal).Message) {
					t.Errorf("%s: %s %q got %d: %.200s", row.route, p.path, p.body, status, body[max(0, strings.Index(body, "<main")):])
				} else if status == ok && strings.Contains(row.body, "$new") {
					prepared, _ = c.prepare(t, row) // the name is taken
				}
			}
		}
	}
}
