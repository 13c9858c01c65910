package calendar

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/fault"
)

// Check refuses a time that JSON could not show, or that no report could reach. It also refuses the
// zero time, so a caller for whom that means "none" must test for it first.
func Check(field string, t time.Time) error {
	if year := t.UTC().Year(); year < 1970 || year > 9999 {
		return fault.Bad(field, "must be in the years 1970 to 9999")
	}
	return nil
}

// ParseTime reads an RFC 3339 time. The empty string is the zero time.
func ParseTime(field, text string) (time.Time, error) {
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
	return t, Check(field, t)
}

// ParseBound reads one end of a period: a time as for ParseTime, or a date such as 2030-01-31, which
// stands for one edge of that day in zone.
func ParseBound(field, text string, zone *time.Location, edge Edge) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return edge.Of(date, zone), Check(field, date)
	}
	t, err := ParseTime(field, text)
	if err != nil && t.IsZero() {
		err = fault.Bad(field, "must be a date, such as 2030-01-31, or an RFC 3339 time, such as 2030-01-31T18:00:00Z")
	}
	return t, err
}

// ParseSpan is time.ParseDuration with whole days as well, such as 30d.
func ParseSpan(text string) (time.Duration, error) {
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	span, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a span of time, such as 90s, 12h or 30d", text)
	}
	return span, nil
}
