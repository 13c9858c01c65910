// Package source reads other shorteners' exports and people's own lists. Open goes through the whole
// file first, so that whatever is ambiguous in it stops an import before anything has been written.
package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"pith/internal/fault"
	"pith/internal/transfer/cell"
	"pith/internal/transfer/scratch"
	"pith/internal/transfer/table"
)

// headBytes of a file are enough to tell its format and find its header.
const headBytes = 256 << 10

// File is a source that has been read through.
type File struct {
	Description
	settings
	links, visits *spool
	columns       [fieldCount]column
	guard         guard
	hostNames     map[string]string // by their spelling
}

// Description says how a file was read.
type Description struct {
	Format   string // such as "CSV" or "YOURLS dump"
	Encoding string
	Rows     int // of links, good or bad
	Visits   int
	Columns  []Column
	// Shlink means that the file has the columns of Shlink's export or API.
	Shlink bool
	// Notes name each thing that was assumed.
	Notes []string
}

// column is what is known of the values of one field.
type column struct {
	name  string
	dates dates
}

// Open reads r, which Unpack has prepared, to its end.
func Open(ctx context.Context, r io.Reader, o Options) (_ *File, err error) {
	f := &File{hostNames: map[string]string{}}
	if f.settings, err = o.check(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = f.Close() // err says more
		}
	}()
	for _, s := range []**spool{&f.links, &f.visits} {
		if *s, err = newSpool(); err != nil {
			return nil, err
		}
	}
	in := bufio.NewReader(Bounded(ctx, r))
	switch magic, _ := in.Peek(16); {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		err = f.readWorkbookFile(ctx, in)
	case bytes.HasPrefix(magic, []byte("\xD0\xCF\x11\xE0")):
		err = fault.Bad("", "the file is an old or encrypted Excel workbook; save it as xlsx with no password, or as CSV")
	case bytes.HasPrefix(magic, []byte("SQLite format 3")):
		err = fault.Bad("", "the file is an SQLite database; export its table of links with sqlite3 -csv -header")
	default:
		err = f.readText(ctx, in)
	}
	if err == nil {
		err = f.conclude()
	}
	if err != nil {
		return nil, f.withColumns(err)
	}
	return f, nil
}

// Close deletes what Open has kept.
func (f *File) Close() error { return errors.Join(f.links.close(), f.visits.close()) }

func (f *File) readWorkbookFile(ctx context.Context, in io.Reader) error {
	folder, err := os.MkdirTemp("", "pith-import-")
	if err != nil {
		return scratch.Failure(err)
	}
	defer os.RemoveAll(folder)
	file, err := os.Create(filepath.Join(folder, "book.xlsx"))
	if err != nil {
		return scratch.Failure(err)
	}
	_, err = io.Copy(&scratch.File{File: file}, in)
	if err = errors.Join(err, scratch.Failure(file.Close())); err != nil {
		return err
	}
	book, err := table.OpenWorkbook(file.Name(), folder)
	if err != nil {
		return err
	}
	defer book.Close()
	return f.readWorkbook(ctx, book)
}

var (
	// These match past a code fence, which comes along with text copied from a chat.
	jsonStart = regexp.MustCompile(`^\s*(\x60{3}\w*\s*|(//.*\s+)+)?(\{\s*["}]|\[\s*[{"\]])`)
	sqlStart  = regexp.MustCompile(`(?i)^\s*(\x60{3}\w*\s*)?(--|/\*|#|(mysqldump|mariadb-dump|warning):|(insert|replace|create|drop|set|lock|use|start)\s)`)
	sqlRows   = regexp.MustCompile(`(?im)^\s*((insert|replace)\s+(\w+\s+)?into|create\s+table)\s|^-- (mysql|mariadb|phpmyadmin|adminer)`)
)

func (f *File) readText(ctx context.Context, in io.Reader) error {
	raw, err := scratch.NewFile()
	if err != nil {
		return err
	}
	defer raw.Close()
	if _, err := io.Copy(raw, in); err != nil {
		return err
	}
	decoded, err := f.decode(raw)
	if err != nil {
		return err
	}
	text := bufio.NewReaderSize(&bounded{ctx: ctx, r: decoded, left: 1 << 62}, headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch detect := f.format == ""; {
	case cell.Trim(string(head)) == "":
		return fault.Bad("", "the file is empty")
	case f.format == "json", detect && jsonStart.Match(head):
		return f.readJSON(text, head)
	case f.format == "sql", detect && sqlStart.Match(head) && sqlRows.Match(head):
		return f.readDump(text)
	case f.format == "list":
		return f.readList(text)
	}
	return f.readDelimited(ctx, text, string(head))
}

// add takes a row from a reader.
func (f *File) add(r *row) error {
	for _, field := range dateFields {
		f.columns[field].dates.observe(f.text(r, field), r.line)
	}
	f.Rows++
	return f.links.write(r)
}

func (f *File) addVisit(r *row) error {
	f.columns[fieldVisitedAt].dates.observe(r.cells[fieldVisitedAt], r.line)
	f.Visits++
	return f.visits.write(r)
}

func (f *File) conclude() error {
	if err := f.settleDates(); err != nil {
		return err
	}
	named := func(field field) bool { return f.columns[field].name != "" }
	if _, chosen := f.mapped[fieldKey]; !chosen && !slices.ContainsFunc([]field{fieldKey, fieldShortURL, fieldCustomURL, fieldAliases}, named) &&
		slices.ContainsFunc(f.Columns, func(c Column) bool { return c.Field == "" }) {
		f.Notes = append(f.Notes, "No column is known to hold keys, so each link gets a new one. If a column does hold them, pass --map key=COLUMN.")
	}
	if f.zone == nil {
		f.zone = time.UTC
	}
	return errors.Join(f.links.flush(), f.visits.flush())
}
