package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pith/internal/base/fault"
	"pith/internal/link/create"
	"pith/internal/transfer/export"
	"pith/internal/transfer/importer"
	"pith/internal/transfer/scratch"
	"pith/internal/transfer/sheet"
	"pith/internal/web/stream"
	"pith/internal/web/upload"
)

const (
	sheetPath = "/links/sheet"
	// maxSheetLink limits the part link. The largest link fits.
	maxSheetLink = 1 << 20
)

// The headers of the answer to a sheet.
const (
	SheetLinks     = "Sheet-Links"
	SheetAdded     = "Sheet-Added"
	SheetChanged   = "Sheet-Changed"
	ShortURLLength = "Short-Url-Length"
	TypoRisk       = "Typo-Risk"
)

// FileOptions says how to read a file whose columns or fields are named.
type FileOptions struct {
	Format   string `query:"format" doc:"table, json or yaml. By default it is detected."`
	Encoding string `query:"encoding" doc:"Such as windows-1252. By default UTF-8, or what a byte order mark says."`
	Quotes   string `query:"quotes" doc:"none if quotes in a table are ordinary characters, or csv if they enclose cells."`
	Table    string `query:"table" doc:"The sheet of a workbook, or the list in a document that has several."`
}

func (o FileOptions) reading() importer.Reading {
	return importer.Reading{Format: o.Format, Encoding: o.Encoding, Quotes: o.Quotes, Table: o.Table}
}

type sheetInput struct {
	FileOptions
	DryRun bool   `query:"dry_run" doc:"Make no link, and add the column destination_url in place of short_url."`
	Output string `query:"output" enum:"sheet,jsonl" doc:"With jsonl, the answer has an object for each link, with line, short_url, url and external_id."`
}

func (h *handler) sheetRoutes() {
	register(h, route{
		method: http.MethodPost, path: sheetPath, id: "create-links-for-sheet", summary: "Create a link for each row of a sheet",
		description: "The answer is the same sheet with a column short_url. The texts of link may name columns, as in https://example.com/?c={id}. " +
			"An unknown column or a bad row gets 422 before anything is written. The same request gives the same links again.",
		media: []string{export.CSV, export.JSONLines}, unbounded: true,
	}, func(_ context.Context, in *sheetInput) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			if err := h.shortenSheet(w, r, in); err != nil {
				h.fileProblem(r.Context(), err).write(w)
			}
		}}, nil
	})
	op := h.huma.OpenAPI().Paths[Prefix+sheetPath].Post
	op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {
		Schema: &huma.Schema{Type: huma.TypeObject, Required: []string{"link", "file"}, Properties: map[string]*huma.Schema{
			"link": h.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[NewLink](), true, ""),
			"file": {Type: huma.TypeString, Format: "binary", Description: "CSV, TSV, xlsx, or a list of objects in JSON or YAML, with or without gzip."},
		}},
	}}}
	header := func(kind, meaning string) *huma.Param {
		return &huma.Param{Description: meaning, Schema: &huma.Schema{Type: kind}}
	}
	op.Responses["200"].Headers = map[string]*huma.Param{
		SheetLinks:     header(huma.TypeInteger, "The rows that have a link."),
		SheetAdded:     header(huma.TypeInteger, "The links that are new."),
		SheetChanged:   header(huma.TypeInteger, "The links from an earlier request whose settings are not those asked for now."),
		ShortURLLength: header(huma.TypeInteger, "The characters in the longest short URL."),
		TypoRisk:       header(huma.TypeNumber, "The chance that a mistyped key opens another link, if it is above 1 in 10,000."),
	}
}

func (h *handler) shortenSheet(w http.ResponseWriter, r *http.Request, in *sheetInput) error {
	turn, err := h.Imports.Begin(actorOf(r.Context()))
	if err != nil {
		return err
	}
	defer turn.End()
	file, err := scratch.NewFile()
	if err != nil {
		return err
	}
	defer file.Close()
	r.Body = upload.WithIdleTimeout(w, r)
	request, err := readSheetForm(r, file)
	if err != nil {
		return err
	}
	result, err := turn.ShortenSheet(r.Context(), file.Reader(), sheet.Options{Reading: in.reading(), Link: request, DryRun: in.DryRun, JSONLines: in.Output == "jsonl"})
	if err != nil {
		return err
	}
	defer result.Close()
	for name, n := range map[string]int64{
		SheetLinks: result.Links, SheetAdded: result.Added, SheetChanged: result.Changed, ShortURLLength: int64(result.URLLength), "Content-Length": result.Size,
	} {
		w.Header().Set(name, strconv.FormatInt(n, 10))
	}
	if result.TypoRisk > 0 {
		w.Header().Set(TypoRisk, showRisk(result.TypoRisk))
	}
	return stream.Download(w, r, h.Log, export.File{Name: "links." + result.Extension, MediaType: result.MediaType, Write: func(_ context.Context, out io.Writer) error {
		_, err := io.Copy(out, result.Reader())
		return err
	}})
}

// showRisk keeps two digits, since the risk is an estimate.
func showRisk(risk float64) string { return strconv.FormatFloat(risk, 'g', 2, 64) }

// readSheetForm copies the part file into file, since the part link may come after it.
func readSheetForm(r *http.Request, file io.Writer) (request create.Request, err error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return request, newProblem(http.StatusUnsupportedMediaType, "", "send a multipart form with the parts link and file; with curl, use --form-string 'link={…}' -F file=@FILE")
	}
	for missing := map[string]bool{"link": true, "file": true}; ; {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF && len(missing) == 0: //nolint:errorlint // a wrapped io.EOF means a truncated body
			// net/http notices that a client has gone only once the body has been read to its end.
			_, _ = io.CopyN(io.Discard, r.Body, MaxBody)
			return request, nil
		case err == io.EOF, err == nil && !missing[part.FormName()]: //nolint:errorlint // as above
			return request, fault.Bad("", "the form must have one part named link, one named file, and no other")
		case err != nil:
		case part.FormName() == "file":
			_, err = io.Copy(file, importer.Bounded(r.Context(), part))
		default:
			request, err = readSheetLink(part)
		}
		if _, answered := errors.AsType[*Problem](err); !answered && fault.Is(err, fault.Internal) {
			err = newProblem(http.StatusBadRequest, "", "the form did not arrive whole")
		}
		if err != nil {
			return request, err
		}
		delete(missing, part.FormName())
	}
}

func readSheetLink(part io.Reader) (create.Request, error) {
	limited := &io.LimitedReader{R: part, N: maxSheetLink + 1}
	n, err := (&Payload[NewLink]{reader: limited}).decode()
	if limited.N == 0 {
		err = fault.Bad("link", "is longer than the limit of %d MiB", maxSheetLink>>20)
	}
	if err != nil {
		return create.Request{}, err
	}
	request := n.request()
	return request, request.Err
}
