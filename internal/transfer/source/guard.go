package source

import (
	"slices"
	"strings"

	"pith/internal/transfer/cell"
	"pith/internal/transfer/formula"
)

// guard is the exporter's way of escaping cells that a spreadsheet would run as formulas.
type guard int

const (
	noGuard guard = iota
	pithGuard
	dubGuard
)

func (h *header) guard() guard {
	has := func(name string) bool {
		return slices.ContainsFunc(h.names, func(n string) bool { return strings.EqualFold(cell.Trim(n), name) })
	}
	switch {
	case has("short_url") && has("key") && (has("has_password") || has("forward_path") || has("redirect_status")):
		return pithGuard
	case has("Short link") && has("Destination URL"):
		return dubGuard
	}
	return noGuard
}

// remove strips the apostrophe that the guard added.
func (g guard) remove(text string) string {
	if g == pithGuard {
		return formula.Unguard(text)
	}
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && g == dubGuard && strings.IndexAny(rest, "=+-@\t\r\n") == 0 {
		return rest
	}
	return text
}
