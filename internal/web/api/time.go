package api

import (
	"strings"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/link"
)

// parseTime reads an RFC 3339 time. The empty string is the zero time.
func parseTime(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	// In a query string, the + of an offset arrives as a space unless it was escaped.
	if i := len(text) - len("+00:00"); i > len(time.DateOnly) && text[i] == ' ' {
		text = text[:i] + "+" + text[i+1:]
	}
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		return t, fault.Bad(field, "must be an RFC 3339 time, such as 2030-01-31T18:00:00Z")
	}
	return t, link.CheckTime(field, t)
}

// parseBound reads an end of a period: a time, or a date, which stands for one edge of its day.
func parseBound(field, text string, zone *time.Location, edge click.Edge) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return edge.Of(date, zone), link.CheckTime(field, date)
	}
	t, err := parseTime(field, text)
	if err != nil && t.IsZero() {
		err = fault.Bad(field, "must be a date, such as 2030-01-31, or an RFC 3339 time, such as 2030-01-31T18:00:00Z")
	}
	return t, err
}
