package shlink

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/web/compat"
)

// subject holds a problem's extension members, which name what the request was about.
type subject struct {
	InvalidElements []string `json:"invalidElements,omitzero"`
	ExpectedHeaders []string `json:"expectedHeaders,omitempty"`
	Param           string   `json:"param,omitempty"`
	ShortCode       string   `json:"shortCode,omitempty"`
	CustomSlug      string   `json:"customSlug,omitempty"`
	Domain          string   `json:"domain,omitempty"`
	Authority       string   `json:"authority,omitempty"`
	Tag             string   `json:"tag,omitempty"`
	OldName         string   `json:"oldName,omitempty"`
	NewName         string   `json:"newName,omitempty"`
}

type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	subject
}

func (p *problem) Error() string { return p.Detail }

func newProblem(status int, code, detail string, about subject) *problem {
	title := strings.ToUpper(code[:1]) + strings.ReplaceAll(code[1:], "-", " ")
	return &problem{"https://shlink.io/api/error/" + code, title, status, detail, about}
}

func (c *call) fail(err error) {
	p, ok := errors.AsType[*problem](err)
	if !ok {
		p = c.problemOf(*c.Fault(err))
	}
	if errors.Is(err, compat.ErrMethod) {
		p = newProblem(http.StatusMethodNotAllowed, "method-not-allowed", p.Detail, subject{})
	}
	c.Send(p.Status, "application/problem+json", compat.Encode(p))
}

// problemOf picks Shlink's error type from the fault's code and the request's subject.
func (c *call) problemOf(f fault.Error) *problem {
	status, code, about := f.Code.Status(), strings.ReplaceAll(string(f.Code), "_", "-"), c.about
	f.Field = fieldName(f.Field)
	switch {
	case f.Code == fault.Invalid && f.Field == "domain" && about.ShortCode != "":
		status, code = http.StatusNotFound, "short-url-not-found"
	case f.Code == fault.Invalid && f.Field == "domain" && about.Authority != "":
		status, code = http.StatusNotFound, "domain-not-found"
	case f.Code == fault.Invalid:
		status, code, about = http.StatusBadRequest, "invalid-data", subject{InvalidElements: strings.Fields(f.Field)}
	case f.Code == fault.Unauthorized:
		code = "invalid-api-key"
	case f.Code == fault.Conflict && about.CustomSlug != "":
		status, code = http.StatusBadRequest, "non-unique-slug"
	case f.Code == fault.Conflict && about.OldName != "":
		code = "tag-conflict"
	case f.Code == fault.Forbidden && c.R.Method != http.MethodGet && strings.HasSuffix(c.R.URL.Path, "/tags") && about.ShortCode == "":
		code = "forbidden-tag-operation"
	case f.Code == fault.NotFound && about.ShortCode != "":
		code = "short-url-not-found"
	case f.Code == fault.NotFound && about.Tag != "":
		code = "tag-not-found"
	case f.Code == fault.NotFound && about.Authority != "":
		code = "domain-not-found"
	case f.Code == fault.Internal:
		code = "internal-server-error"
	}
	return newProblem(status, code, f.Text(), about)
}

// fieldName returns Shlink's name for one of Pith's fields.
func fieldName(field string) string {
	field, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(field, "changes."), "filter."), "[")
	return cmp.Or(map[string]string{
		"url": "longUrl", "key": "customSlug", "length": "shortCodeLength", "starts_at": "validSince", "expires_at": "validUntil",
		"max_clicks": "maxVisits", "rules": "redirectRules", "q": "searchTerm", "tag": "tags", "add_tags": "tags", "name": "domain",
		"root_url": "baseUrlRedirect", "not_found_url": "invalidShortUrlRedirect",
	}[field], field)
}
