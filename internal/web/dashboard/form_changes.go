package dashboard

import (
	"net/url"
	"slices"
	"strings"
)

// openedField is the hidden field that holds a form's initial values, URL-encoded. Saving writes
// only the fields that differ, so it keeps concurrent changes to the others.
const openedField = "opened"

// changes compares a submitted form with its initial values.
type changes struct{ sent, opened url.Values }

func (c *request) formChanges() (changes, error) {
	opened, err := url.ParseQuery(c.form.Get(openedField))
	if err != nil {
		return changes{}, c.unreadable()
	}
	return changes{c.form, opened}, nil
}

// plainText returns a field with the browser's CRLF line endings turned back into LF.
func plainText(form url.Values, name string) string {
	return strings.ReplaceAll(form.Get(name), "\r\n", "\n")
}

func (ch changes) changed(name string) bool {
	return plainText(ch.sent, name) != plainText(ch.opened, name)
}

// items returns the items that the user added to and removed from a comma-separated list.
func (ch changes) items(name string) (added, removed []string) {
	had, has := splitList(ch.opened.Get(name)), splitList(ch.sent.Get(name))
	return without(has, had), without(had, has)
}

// ticks applies the user's checkbox changes to current. It returns nil if there were none.
func (ch changes) ticks(name string, current []string) *[]string {
	added, removed := without(ch.sent[name], ch.opened[name]), without(ch.opened[name], ch.sent[name])
	if len(added)+len(removed) == 0 {
		return nil
	}
	return new(append(without(current, removed), without(added, current)...))
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

// when returns read(name) if wanted(name), and otherwise nil.
func when[T any](wanted func(name string) bool, name string, read func(name string) T) *T {
	if !wanted(name) {
		return nil
	}
	return new(read(name))
}
