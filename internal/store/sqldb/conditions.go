package sqldb

import "strings"

// Conditions build a WHERE clause.
type Conditions struct {
	Terms []string
	Args  []Value
}

func Where(term string, args ...Value) Conditions { return Conditions{[]string{term}, args} }

func (c *Conditions) Add(term string, args ...Value) {
	c.Terms, c.Args = append(c.Terms, term), append(c.Args, args...)
}

func (c *Conditions) SQL() string {
	if len(c.Terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.Terms, " AND ")
}
