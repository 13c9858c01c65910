package api

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pith/internal/base/fault"
	"pith/internal/link/apply"
	"pith/internal/transfer/cell"
	"pith/internal/transfer/source"
)

// ListedLink is a link in a file that is applied.
type ListedLink struct {
	Key    string `json:"key" doc:"Says which link this is."`
	Domain string `json:"domain,omitempty" doc:"The domain, if not the default one."`
	Fields
}

// jsonConverter turns a file's values into JSON of the types that the API's schemas give them, since YAML and tables
// do not say whether 404 is a title or a number.
type jsonConverter struct{ huma.Registry }

// entry returns an item as an entry, with any fault in its Err.
func (t jsonConverter) entry(item source.Item, schema *huma.Schema) apply.Entry {
	e := apply.Entry{Line: item.Line, Err: item.Err}
	var raw []byte
	var listed ListedLink
	if e.Err == nil {
		raw, e.Err = t.appendValue(nil, item.Value, schema, "")
	}
	if e.Err == nil {
		e.Err = decodeStrictly(raw, &listed)
	}
	if e.Err == nil {
		dropNulls(raw, &listed)
		e.Key, e.Domain = listed.Key, listed.Domain
		e.Fields, e.Err = listed.fields()
	}
	return e
}

func (t jsonConverter) appendValue(b []byte, v source.Value, schema *huma.Schema, path string) ([]byte, error) {
	if schema.Ref != "" {
		schema = t.SchemaFromRef(schema.Ref)
	}
	switch {
	case v.Kind == source.Null && !strings.HasSuffix(path, "]"):
		return append(b, "null"...), nil
	case v.Kind == source.Object && schema.Type == huma.TypeObject:
		return t.appendObject(b, v.Items, schema, path)
	case v.Kind == source.List && schema.Type == huma.TypeArray:
		return t.appendList(b, v.Items, schema.Items, path)
	case v.Kind == source.Scalar:
		return t.appendScalar(b, v.Text, schema, path)
	}
	return nil, errExpected(path, schema)
}

func errExpected(path string, schema *huma.Schema) error {
	return fault.Bad(path, "expected %s", map[string]string{
		huma.TypeString: "a text; put quotes around one that starts with [ or {, or has a colon and a space", huma.TypeInteger: "a whole number",
		huma.TypeBoolean: "true or false", huma.TypeArray: "a list", huma.TypeObject: "an object",
	}[schema.Type])
}

func (t jsonConverter) appendObject(b []byte, members []source.Value, schema *huma.Schema, path string) (_ []byte, err error) {
	b = append(b, '{')
	seen := map[string]bool{}
	for i, member := range members {
		field := strings.TrimPrefix(fmt.Sprintf("%s.%.64s", path, member.Name), ".")
		switch {
		case schema.Properties[member.Name] == nil:
			return nil, fault.Bad(field, "is not a field that can be set here")
		case seen[member.Name]:
			return nil, fault.Bad(field, "comes twice; if another link starts there, put a - before it")
		case i > 0:
			b = append(b, ',')
		}
		seen[member.Name] = true
		if b, err = t.appendValue(append(strconv.AppendQuote(b, member.Name), ':'), member, schema.Properties[member.Name], field); err != nil {
			return nil, err
		}
	}
	return append(b, '}'), nil
}

func (t jsonConverter) appendList(b []byte, items []source.Value, schema *huma.Schema, path string) (_ []byte, err error) {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = t.appendValue(b, item, schema, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return nil, err
		}
	}
	return append(b, ']'), nil
}

// appendScalar also reads a list or an object from one text, as a table's cell has it.
func (t jsonConverter) appendScalar(b []byte, text string, schema *huma.Schema, path string) ([]byte, error) {
	switch {
	case schema.Type == huma.TypeString:
		if schema.Format == "date-time" { // YAML also has a space between the date and the time
			text = strings.Replace(text, " ", "T", 1)
		}
		quoted, err := json.Marshal(text)
		return append(b, quoted...), err
	case schema.Type == huma.TypeInteger:
		if n, err := cell.Count(text); err == nil {
			return strconv.AppendInt(b, n, 10), nil
		}
	case schema.Type == huma.TypeBoolean:
		if on, err := cell.Flag(text); err == nil {
			return strconv.AppendBool(b, on), nil
		}
	case schema.Type == huma.TypeArray && schema.Items.Type == huma.TypeString:
		list, err := json.Marshal(cell.List(text, ","))
		return append(b, list...), err
	case json.Valid([]byte(text)):
		return append(b, text...), nil
	}
	return nil, errExpected(path, schema)
}
