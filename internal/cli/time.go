package cli

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"pith/internal/base/calendar"
	"pith/internal/transfer/cell"
)

// spans makes every duration flag accept days, such as 30d.
func spans() kong.Option {
	return kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
			return err
		}
		span, err := calendar.ParseSpan(text)
		target.SetInt(int64(span))
		return err
	}))
}

// parseWhen returns an RFC 3339 time, or nil if text is empty or equals unset. It parses dates as
// an import does.
func parseWhen(text, unset string, edge calendar.Edge, now time.Time) (*string, error) {
	if text == unset || text == "" {
		return nil, nil
	}
	var t time.Time
	if _, err := time.Parse(time.RFC3339, text); err == nil {
		return &text, nil
	} else if date, err := cell.ParseMoment(text, now.Location(), edge); err == nil {
		t = date.In(now.Location())
	} else if isClockChange(err) {
		return nil, err
	} else if span, err := calendar.ParseSpan(text); err == nil && span >= 0 {
		t = now.Add(span)
	} else {
		return nil, fmt.Errorf("%q must be like '2030-01-31 18:00', 2030-01-31T18:00:00Z, 2030-01-31, 12h, 30d or %s", text, unset)
	}
	return new(t.Format(time.RFC3339Nano)), nil
}

// expiryFlag is for a token or a share.
type expiryFlag struct {
	ExpiresAt string `default:"never" placeholder:"WHEN" help:"An RFC 3339 time, a date, or a span such as 90d."`
}

// expiry returns the time in RFC 3339, or "" for never.
func (f expiryFlag) expiry(in *invocation) (string, error) {
	at, err := parseWhen(f.ExpiresAt, "never", calendar.EndOfDay, in.localNow())
	if err != nil {
		return "", fmt.Errorf("--expires-at: %w", err)
	}
	return *cmp.Or(at, new("")), nil
}

func isClockChange(err error) bool {
	_, is := errors.AsType[*calendar.ClockChange](err)
	return is
}

// localTime is how tables show a time.
func (in *invocation) localTime(t time.Time) string {
	return t.In(in.localZone()).Format("2006-01-02 15:04")
}

func (in *invocation) timeOrNever(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return in.localTime(*t)
}
