package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"pith/internal/transfer/importer"
)

// columnMenus is the state of the menus that give each column its field. It goes to the browser and
// back in a hidden field, since the server keeps nothing between two sendings of a file.
type columnMenus struct {
	Columns []importer.Column
	// Chosen means that the fields are the user's. Otherwise they were detected, and will be again.
	Chosen bool
	// Source names the file and the options that the columns were read with.
	Source string
}

func menuName(i int) string { return "column_" + strconv.Itoa(i) }

// sentMenus returns the menus as the user has set them.
func (c *request) sentMenus() (m columnMenus) {
	if json.Unmarshal([]byte(c.form.Get("columns")), &m) != nil {
		return columnMenus{}
	}
	for i, column := range m.Columns {
		m.Columns[i].Field = c.form.Get(menuName(i))
		m.Chosen = m.Chosen || m.Columns[i].Field != column.Field
	}
	return m
}

// applyMenus puts the user's choices into the options, also for a corrected file with the same columns.
// It reports false, and drops the choices, if they were made for other columns.
func (c *request) applyMenus(turn *importer.Turn, m *columnMenus, o *importer.Options) bool {
	source := fmt.Sprintf("%s %q", c.form.Get(uploadField), []string{o.Format, o.Encoding, o.Quotes, o.Table})
	fits := !m.Chosen || m.Source == source || slices.EqualFunc(m.Columns, turn.Columns(c.ctx, c.upload.Reader(), o.Reading),
		func(a, b importer.Column) bool { return a.Name == b.Name && a.Number == b.Number })
	if m.Source = source; m.Chosen && fits {
		o.Map = importer.MapOf(m.Columns)
	} else {
		m.Columns, m.Chosen = nil, false
	}
	return fits
}

// update takes the columns from an import's outcome, if that has any.
func (m *columnMenus) update(s *importer.Summary, err error) {
	if asked, ok := errors.AsType[*importer.MappingError](err); ok {
		m.Columns, m.Chosen = asked.Columns, true
	} else if s != nil {
		m.Columns = s.Columns
	}
}

// columnMenu is one of the menus, for the template.
type columnMenu struct {
	Control string
	importer.Column
}

// showMenus returns the menus and their hidden state, and makes their controls show the columns' fields.
func (c *request) showMenus(m columnMenus) (menus []columnMenu, state string) {
	for i, column := range m.Columns {
		menus = append(menus, columnMenu{menuName(i), column})
		c.form.Set(menuName(i), column.Field)
	}
	encoded, _ := json.Marshal(m) // it holds only text and numbers
	return menus, string(encoded)
}

// fieldLabel falls back on the name that --map takes.
func (c *request) fieldLabel(field string) string {
	if key := "import.field." + field; c.text.Has(key) {
		return c.t(key)
	}
	return field
}
