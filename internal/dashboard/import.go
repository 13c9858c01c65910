package dashboard

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/api/wire"
	"pith/internal/fault"
	"pith/internal/transfer"
	"pith/internal/upload"
)

// importMemory of an upload is kept in memory, and the rest in a temporary file.
const importMemory = 1 << 20

func importRoutes() []route {
	return []route{
		{method: http.MethodGet, pattern: "/import", handle: (*request).showImport},
		{method: http.MethodPost, pattern: "/import", handle: (*request).runImport, upload: transfer.MaxBytes + importMemory, long: true},
	}
}

// importPage is the form, and what came of it.
type importPage struct {
	Fields string
	// Reading means that the form says something of how to read the file.
	Reading, DryRun bool
	// Stopped says why the import did not reach its end.
	Stopped string
	*transfer.Summary
}

// Unlisted counts the remarks that the summary has not kept.
func (p importPage) Unlisted() int64 { return p.Errors + p.Warnings - int64(len(p.Remarks)) }

func newImportPage() importPage { return importPage{Fields: strings.Join(transfer.Fields(), ", ")} }

func (c *request) showImport() error {
	if err := c.user.Need(account.Write); err != nil {
		return err
	}
	return c.render("import", newImportPage())
}

func (c *request) importOptions() transfer.Options {
	f := formReader{request: c}
	return transfer.Options{
		Reading: transfer.Reading{
			Format: f.line("format"), Encoding: f.line("encoding"), DateOrder: f.line("date_order"), TZ: f.line("tz"), Table: f.line("table"),
			Map: slices.Collect(f.lines("map")),
		},
		Owner: f.line("owner"), Team: f.line("team"), Tags: f.list("add_tags"),
		KeepDomains: f.ticked("keep_domains"), Overwrite: f.ticked("overwrite"), DryRun: f.ticked("dry_run"),
	}
}

func (c *request) runImport() error {
	turn, err := c.Imports.Begin(c.user.Actor)
	if err != nil {
		return err
	}
	defer turn.End()
	c.r.Body = upload.Patient(c.w, c.r)
	if err := c.r.ParseMultipartForm(importMemory); err != nil {
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			return err
		}
		return c.unreadable()
	}
	defer func() { _ = c.r.MultipartForm.RemoveAll() }() // what is left is the system's to clear
	c.form, c.posted = c.r.MultipartForm.Value, true

	page, name, options := newImportPage(), "import", c.importOptions()
	var watcher transfer.Watcher
	streaming := false
	if c.partial() {
		// The script reads these as they come. To htmx they are comments before the answer.
		name, watcher.Progress = "import-form", func(done, total int64) {
			c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
			c.w.Header().Set("X-Accel-Buffering", "no")
			control := http.NewResponseController(c.w)
			_ = control.SetWriteDeadline(time.Now().Add(requestTimeout))
			fmt.Fprintf(c.w, "<!--%d/%d-->", done, total)
			_ = control.Flush() // a browser that has gone ends the request
			streaming = true
		}
	}
	file, _, err := c.r.FormFile("file")
	if err != nil {
		return c.reject(fault.Bad("file", "is required"), name, page)
	}
	defer file.Close()

	page.DryRun, page.Reading = options.DryRun, !reflect.ValueOf(options.Reading).IsZero()
	if page.Summary, err = turn.Import(c.ctx, file, options, watcher); page.Summary == nil && !streaming {
		return c.reject(c.withoutFlags(err), name, page)
	} else if err != nil {
		_, f := c.explain(err)
		page.Stopped = c.sentence("", f.Text())
	}
	if page.Summary != nil {
		for i := range page.Remarks {
			page.Remarks[i].Text = c.labelFlags(page.Remarks[i].Text)
		}
		page.Notes = wire.List(page.Notes, c.labelFlags)
	}
	if !streaming {
		return c.render(name, page)
	}
	html, err := c.execute(name, page)
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(requestTimeout))
	_, _ = c.w.Write(html) // fails only if the browser has gone
	return err
}

// withoutFlags puts a fault beside the control that settles it, in the words of the form.
func (c *request) withoutFlags(err error) error {
	f := *fault.From(err)
	if f.Code != fault.Invalid {
		return err
	}
	if f.Field == "" {
		f.Field = "file"
	}
	f.Message = c.labelFlags(f.Message)
	return &f
}

// flagInText starts at a word, since a key or a destination in the same message may hold two hyphens too.
var flagInText = regexp.MustCompile(`(^| )(pass )?--(date-order|encoding|tz|table|map|format|overwrite|keep-domains)\b[= ]?`)

// labelFlags names the form's controls where a message names the command's flags.
func (c *request) labelFlags(text string) string {
	return flagInText.ReplaceAllStringFunc(text, func(match string) string {
		parts := flagInText.FindStringSubmatch(match)
		label := c.t("import.option." + strings.ReplaceAll(parts[3], "-", "_"))
		if label = "“" + label + "”"; parts[2] != "" {
			label = c.t("import.use", label)
		}
		if strings.HasSuffix(match, "=") || strings.HasSuffix(match, " ") {
			return parts[1] + label + ": "
		}
		return parts[1] + label
	})
}
