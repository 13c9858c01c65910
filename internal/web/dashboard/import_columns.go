package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"pith/internal/transfer/importer"
)

// columnMenus is the state of the menus that map columns to fields. It travels in a hidden form
// field, since the server keeps nothing between two uploads of a file.
type columnMenus struct {
	Columns []importer.Column
	// Chosen means that the user set the fields. Otherwise they are detected on each upload.
	Chosen bool
	// NewKeys means that the user chose to generate keys instead of mapping a key column.
	NewKeys bool
	// Asked means that the import stopped because the columns are ambiguous.
	Asked bool
	// Source identifies the file and the options that the columns were read with.
	Source string
}

func menuName(i int) string { return "column_" + strconv.Itoa(i) }

// sentMenus returns the submitted menus. They count as chosen only if the user changed or confirmed
// them.
func (c *request) sentMenus() (m columnMenus) {
	if json.Unmarshal([]byte(c.form.Get("columns")), &m) != nil {
		return columnMenus{}
	}
	hadKeys, confirmed := m.hasKeys(), c.form.Get(confirmControl) != ""
	for i, column := range m.Columns {
		m.Columns[i].Field = c.form.Get(menuName(i))
		m.Chosen = m.Chosen || m.Columns[i].Field != column.Field
	}
	m.Chosen, m.Asked = m.Chosen || confirmed, false
	m.NewKeys = !m.hasKeys() && (m.NewKeys || hadKeys || confirmed)
	return m
}

func (m *columnMenus) hasKeys() bool {
	return slices.ContainsFunc(m.Columns, importer.Column.HoldsKeys)
}

// mapping returns the menus as --map entries. It omits "key=" until the user has chosen a key
// column or new keys, so that the import still asks about a column that may hold keys.
func (m *columnMenus) mapping() []string {
	return slices.DeleteFunc(importer.MapOf(m.Columns), func(entry string) bool { return entry == "key=" && !m.hasKeys() && !m.NewKeys })
}

// applyMenus copies the user's column choices into o, even for a different file with the same
// columns. If the columns differ, it drops the choices and reports false. On an error it keeps
// them.
func (c *request) applyMenus(turn *importer.Turn, m *columnMenus, o *importer.Options) (fits bool, err error) {
	source := fmt.Sprintf("%s %q", c.form.Get(uploadField), []string{o.Format, o.Encoding, o.Quotes, o.Table})
	if fits = !m.Chosen || m.Source == source; !fits {
		columns, err := turn.Columns(c.ctx, c.upload.Reader(), o.Reading)
		if err != nil {
			return false, err
		}
		fits = slices.EqualFunc(m.Columns, columns, func(a, b importer.Column) bool { return a.Name == b.Name && a.Number == b.Number })
	}
	if m.Source = source; m.Chosen && fits {
		o.Map = m.mapping()
	} else {
		*m = columnMenus{Source: source}
	}
	return fits, nil
}

// update takes the columns from an import's outcome, if that has any.
func (m *columnMenus) update(s *importer.Summary, err error) {
	if asked, ok := errors.AsType[*importer.MappingError](err); ok {
		m.Columns, m.Asked = asked.Columns, true
	} else if s != nil {
		m.Columns = s.Columns
	}
}

// confirmControl is the checkbox that accepts the menus as they are.
const confirmControl = "confirm_columns"

// confirmLabel returns confirmControl's label, or "" if the import asked nothing.
func (c *request) confirmLabel(m columnMenus) string {
	switch {
	case !m.Asked:
		return ""
	case m.hasKeys():
		return c.t("import.confirm.columns")
	}
	return c.t("import.confirm.new_keys")
}

// columnMenu is one of the menus, for the template.
type columnMenu struct {
	Control string
	importer.Column
}

// showMenus puts the menus and their hidden state on the page, and makes their controls show the columns' fields.
func (c *request) showMenus(page *importPage, m columnMenus) {
	c.form.Del(confirmControl) // a tick must not carry over to the next question
	for i, column := range m.Columns {
		page.Menus = append(page.Menus, columnMenu{menuName(i), column})
		c.form.Set(menuName(i), column.Field)
	}
	encoded, _ := json.Marshal(m) // it holds only text and numbers
	page.MenuState, page.ConfirmLabel = string(encoded), c.confirmLabel(m)
}

// fieldLabel returns a field's import label, or else its label in the editor, or else its --map
// name.
func (c *request) fieldLabel(field string) string {
	for _, key := range []string{"import.field." + field, "edit." + field} {
		if c.text.Has(key) {
			return c.t(key)
		}
	}
	return field
}
