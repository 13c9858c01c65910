package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/web/linkfilter"
)

// Filter selects links, in a query string or in JSON. A link must match every field that is set.
type Filter linkfilter.Filter

func (f Filter) filter() (link.Filter, error) { return linkfilter.Filter(f).Parse(time.UTC) }

func (h *handler) showFilter(f link.Filter) Filter { return Filter(linkfilter.Show(f, h.Links.HostOf)) }

// Query returns the filter as query parameters.
func (f Filter) Query() url.Values { return linkfilter.Filter(f).Query() }

// decodeFilter reads a body's member filter, in which tag may be one string or an array.
func decodeFilter(raw json.RawMessage) (_ link.Filter, err error) {
	defer func() { err = fault.Within("filter", err) }()
	var f struct {
		Filter
		Tags oneOrMany `json:"tag"`
	}
	if len(raw) > 0 {
		if err := decodeStrictly(raw, &f); err != nil {
			return link.Filter{}, err
		}
	}
	// A script's unset variable must not widen a deletion.
	var given map[string]json.RawMessage
	_ = json.Unmarshal(raw, &given) // raw was validated above, or is empty
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var texts oneOrMany
		if err := texts.UnmarshalJSON(given[name]); err == nil && strings.TrimSpace(strings.Join(texts, "")) == "" {
			return link.Filter{}, errEmptyFilter(name)
		}
	}
	f.Filter.Tags = f.Tags
	return f.filter()
}

// refuseEmptyFilters keeps a script's unset variable from widening a request's choice of links.
func refuseEmptyFilters(r *http.Request, query url.Values) error {
	if len(query) == 0 {
		return nil
	}
	mayBeEmpty := []string{"q"}
	// On other routes, a domain says where a key is, and an empty one is the default.
	path := strings.TrimPrefix(r.URL.Path, Prefix)
	lists := slices.Contains([]string{"/links", "/export", "/visits", "/live", "/checks", "/checks/summary"}, path) || strings.HasPrefix(path, "/stats")
	if path != qrPath && (!lists || r.Method != http.MethodGet) {
		mayBeEmpty = append(mayBeEmpty, "domain", "state")
	}
	for _, name := range linkfilter.Names() {
		if slices.Contains(query[name], "") && !slices.Contains(mayBeEmpty, name) {
			return errEmptyFilter(name)
		}
	}
	return nil
}

func errEmptyFilter(name string) error { return fault.Bad(name, "is empty; leave it out to match any") }

type oneOrMany []string

func (m *oneOrMany) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		*m = make(oneOrMany, 1)
		return json.Unmarshal(raw, &(*m)[0])
	}
	return json.Unmarshal(raw, (*[]string)(m))
}
