// Package yourls serves YOURLS's /yourls-api.php by translating it into calls to Pith's services.
package yourls

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/web/compat"
)

// Path is where the API is.
const Path = "/yourls-api.php"

// The YOURLS release that this API emulates, and its database schema version.
const (
	version   = "1.10.4"
	dbVersion = "507"
)

type call struct {
	*compat.Call
	params url.Values
}

func actions() map[string]func(*call) (answer, error) {
	return map[string]func(*call) (answer, error){
		"shorturl": (*call).shorten, "expand": (*call).expand, "url-stats": (*call).linkStats,
		"stats": (*call).stats, "db-stats": (*call).totals, "version": (*call).version,
	}
}

// Routes lists the actions. Each takes GET as well.
func Routes() (routes []string) {
	for action := range actions() {
		routes = append(routes, "POST "+Path+"?action="+action)
	}
	return routes
}

// New returns the handler for Path.
func New(o compat.Options) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		begun, end := o.Begin(w, r)
		defer end()
		c := &call{Call: begun}
		a, err := c.serve()
		if err != nil {
			a = c.failure(err)
		}
		c.send(a)
	})
}

func (c *call) serve() (a answer, err error) {
	if c.params, err = c.Query(); err != nil {
		return a, err
	}
	form, err := c.Form()
	maps.Copy(c.params, form)
	if err != nil {
		return a, err
	}
	if c.R.Method != http.MethodGet && c.R.Method != http.MethodPost {
		c.W.Header().Set("Allow", "GET, POST")
		return refusal(http.StatusMethodNotAllowed, "this API takes only GET and POST"), nil
	}
	if !callbackName.MatchString(c.callback()) { // checked before a link can be created
		return a, fault.Bad("callback", "can have only letters, digits and _$.")
	}
	if err := c.admit(); err != nil {
		return a, err
	}
	action := actions()[c.params.Get("action")]
	if action == nil {
		return a, fault.Bad("action", "must be one of %s", strings.Join(slices.Sorted(maps.Keys(actions())), ", "))
	}
	return action(c)
}

func (c *call) callback() string { return cmp.Or(c.params.Get("callback"), c.params.Get("jsonp")) }

// failure converts err to a response with the status that YOURLS would use.
func (c *call) failure(err error) answer {
	f := *c.Fault(err)
	if f.Field == "key" {
		f.Field = "keyword"
	}
	switch status := f.Code.Status(); status {
	case http.StatusUnauthorized:
		return refusal(http.StatusForbidden, f.Text())
	case http.StatusUnprocessableEntity, http.StatusConflict:
		return refusal(http.StatusBadRequest, f.Text())
	default:
		return refusal(status, f.Text())
	}
}

func (c *call) version() (answer, error) {
	a := answer{Version: version, simple: version}
	if c.params.Get("db") == "1" {
		a.DBVersion = dbVersion
	}
	return a, nil
}
