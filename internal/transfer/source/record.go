package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pith/internal/link"
	"pith/internal/transfer/cell"
)

// Record is a link as its source had it. Its values have been read, but not judged by the rules for links.
type Record struct {
	Line int
	Size int // of its cells, in bytes
	// Keys has the main key first. With none, one is to be generated.
	Keys []Key
	Host string // from a column of domains
	// Fields has nil for those that the source does not know of.
	Fields      link.Fields
	Owner, Team string
	CreatedAt   time.Time
	Clicks      *int64
	// Locked means that it had a password.
	Locked bool
	// Warnings name what could not be read, and does not affect where the link leads.
	Warnings []string
	// Err says why the row cannot be imported.
	Err error
}

// Links yields the file's links in order, any number of times.
func (f *File) Links() iter.Seq2[*Record, error] { return converted(f.links, f.record) }

// Outlines is a quicker Links, which leaves out when each was made and its clicks.
func (f *File) Outlines() iter.Seq2[*Record, error] { return converted(f.links, f.outline) }

// FromPith reports whether the file is Pith's own CSV.
func (f *File) FromPith() bool { return f.guard == pithGuard }

func (f *File) text(r *row, field field) string { return cell.Trim(r.cells[field]) }

// reading is one row on its way to a Record.
type reading struct {
	*File
	*Record
	row *row
}

func (f *File) outline(r *row) *Record {
	c := reading{f, &Record{Line: r.line}, r}
	if r.fault != "" {
		c.Err = errors.New(r.fault)
		return c.Record
	}
	for _, text := range &r.cells {
		c.Size += len(text)
	}
	c.readKeys()
	c.readTexts()
	c.readControls()
	c.readRules()
	return c.Record
}

func (f *File) record(r *row) *Record {
	c := reading{f, f.outline(r), r}
	var err error
	if c.CreatedAt, err = f.date(r, fieldCreatedAt); err != nil {
		c.Warnings = append(c.Warnings, c.complaint(fieldCreatedAt, err)+", so the link is dated today")
	}
	if text := f.text(r, fieldClicks); !cell.Blank(text) {
		if n, err := cell.Count(text); err != nil {
			c.Warnings = append(c.Warnings, c.complaint(fieldClicks, err)+", and was left out")
		} else {
			c.Clicks = &n
		}
	}
	return c.Record
}

func (c reading) complaint(field field, err error) string {
	return fmt.Sprintf("column %q: %.60q %v", cmp.Or(c.columns[field].name, field.String()), c.text(c.row, field), err)
}

func (c reading) refuse(field field, err error) {
	if err != nil && c.Err == nil {
		c.Err = errors.New(c.complaint(field, err))
	}
}

// value returns nil if the source has no such field, and the zero value for a blank cell.
func value[T any](c reading, field field, parse func(string) (T, error)) *T {
	if !c.row.holds(field) {
		return nil
	}
	var v T
	if text := c.text(c.row, field); !cell.Blank(text) {
		var err error
		v, err = parse(text)
		c.refuse(field, err)
	}
	return &v
}

// whole refuses an address that has lost a character to a wrong encoding.
func whole(text string) (string, error) {
	if strings.ContainsRune(text, utf8.RuneError) {
		return text, errors.New("has a character that was lost to a wrong encoding")
	}
	return text, nil
}

func (c reading) readControls() {
	f := &c.Fields
	for _, date := range []struct {
		field field
		into  **time.Time
	}{{fieldStartsAt, &f.StartsAt}, {fieldExpiresAt, &f.ExpiresAt}} {
		*date.into = value(c, date.field, func(string) (time.Time, error) { return c.date(c.row, date.field) })
	}
	f.MaxClicks, f.FallbackURL = value(c, fieldMaxClicks, cell.Count), value(c, fieldFallbackURL, whole)
	f.ForwardQuery, f.ForwardPath = value(c, fieldForwardQuery, cell.Flag), value(c, fieldForwardPath, cell.Flag)
	if status := value(c, fieldRedirectStatus, cell.Count); status != nil {
		f.RedirectStatus = new(cmp.Or(int(min(*status, 1000)), link.DefaultStatus))
	}
	f.Disabled = value(c, fieldDisabled, cell.Flag)
	if ended := value(c, fieldStatus, c.hasEnded); ended != nil && (*ended || f.Disabled == nil) {
		f.Disabled = ended
	}
	if down := value(c, fieldTakenDown, cell.Flag); down != nil && *down {
		f.Disabled, f.TakenDown = down, true
	}
	// The column holds a flag, a password or its hash.
	locked, err := cell.Flag(c.text(c.row, fieldPassword))
	c.Locked = locked || err != nil
}

// hasEnded reads a status. An archived link is only hidden from its owner's list, and still redirects.
func (c reading) hasEnded(status string) (bool, error) {
	switch word := cell.Word(status); {
	case c.FromPith():
		return word == string(link.DeletedState), nil // its other states follow from other columns
	case slices.Contains([]string{"active", "enabled", "live", "published", "ok", "archived", "hidden"}, word):
		return false, nil
	case slices.Contains([]string{"deleted", "removed", "trashed", "disabled", "deactivated", "inactive", "expired", "banned", "blocked", "suspended"}, word):
		return true, nil
	}
	return false, errors.New("does not say whether the link is active or deleted; to leave the column out, pass --map status=")
}

func fromJSON[T any](text string) (v T, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.DisallowUnknownFields(); decoder.Decode(&v) != nil || decoder.More() {
		return v, errors.New("is not JSON of the form that the field takes")
	}
	return v, nil
}

// readRules puts a phone's destination before a country's, as Sink does.
func (c reading) readRules() {
	c.Fields.Rules, c.Fields.Variants = value(c, fieldRules, fromJSON[[]link.Rule]), value(c, fieldVariants, fromJSON[[]link.Variant])
	add := func(url, kind, value string) {
		if url != "" {
			rule := link.Rule{URL: url, When: []link.Condition{{Type: kind, Values: []string{value}}}}
			c.Fields.Rules = new(append(*cmp.Or(c.Fields.Rules, new([]link.Rule)), rule))
		}
	}
	if url := value(c, fieldAndroidURL, whole); url != nil {
		add(*url, "system", "android")
	}
	if url := value(c, fieldIOSURL, whole); url != nil {
		add(*url, "system", "ios")
	}
	if urls := value(c, fieldCountryURLs, fromJSON[map[string]string]); urls != nil {
		for _, country := range slices.Sorted(maps.Keys(*urls)) {
			add((*urls)[country], "country", country)
		}
	}
}
