package dashboard

import (
	"net/url"
	"slices"
	"strings"
)

// openedField holds a form's values as they were first shown, encoded. Saving writes only what differs
// from them, and so keeps what someone else has changed meanwhile.
const openedField = "opened"

// changes compares a form that was sent with how it was opened.
type changes struct{ sent, opened url.Values }

func (c *request) formChanges() (changes, error) {
	opened, err := url.ParseQuery(c.form.Get(openedField))
	if err != nil {
		return changes{}, c.unreadable()
	}
	return changes{c.form, opened}, nil
}

// plainText undoes the browser's change of line endings.
func plainText(form url.Values, name string) string {
	return strings.ReplaceAll(form.Get(name), "\r\n", "\n")
}

func (ch changes) changed(name string) bool {
	return plainText(ch.sent, name) != plainText(ch.opened, name)
}

// items returns what the person added to a list with commas between, and what they removed.
func (ch changes) items(name string) (added, removed []string) {
	had, has := splitList(ch.opened.Get(name)), splitList(ch.sent.Get(name))
	return without(has, had), without(had, has)
}

// ticks returns current with the boxes that the person ticked and without those that they unticked, or nil
// if they did neither.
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

// when reads a field if it is wanted.
func when[T any](wanted func(name string) bool, name string, read func(name string) T) *T {
	if !wanted(name) {
		return nil
	}
	return new(read(name))
}
