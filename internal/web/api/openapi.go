package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

// describe completes what huma has put in the OpenAPI document for a route: the request body,
// which we read ourselves, and our own form of error.
func (h *handler) describe(r route, input reflect.Type) {
	item := h.huma.OpenAPI().Paths[Prefix+r.path]
	op := map[string]*huma.Operation{
		http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPatch: item.Patch, http.MethodDelete: item.Delete,
	}[r.method]
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: h.huma.OpenAPI().Components.Schemas.Schema(t, true, "")}}
	}

	if in, ok := reflect.New(input).Interface().(interface{ bodyType() reflect.Type }); ok {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content("application/json", in.bodyType())}
		op.RequestBody.Content["application/json"].Example = json.RawMessage(r.example)
	}
	if len(r.media) > 0 {
		success := &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{}}
		if r.json != nil {
			success.Content = content("application/json", r.json)
		}
		for _, mediaType := range r.media {
			success.Content[mediaType] = &huma.MediaType{}
		}
		op.Responses["200"] = success
	}
	for status, meaning := range r.otherwise {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: meaning, Content: op.Responses[strconv.Itoa(r.status)].Content}
	}
	op.Responses["default"] = &huma.Response{Description: "An error", Content: content(problemType, reflect.TypeFor[Problem]())}
}

// omitUnset marks each optional field that may be null. oapi-codegen's clients would otherwise send null
// for such a field when it is not set, and an edit would clear it.
func omitUnset(schemas huma.Registry) {
	for _, schema := range schemas.Map() {
		for name, field := range schema.Properties {
			if field.Nullable && !slices.Contains(schema.Required, name) {
				field.Extensions = map[string]any{"x-omitempty": true}
			}
		}
	}
}
