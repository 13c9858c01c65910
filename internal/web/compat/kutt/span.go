package kutt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/fault"
)

const (
	day  = 24 * time.Hour
	year = 36525 * day / 100
)

var spanText = regexp.MustCompile(`^(\d*\.?\d+) *([a-z]*)$`)

// parseSpan reads a duration as npm's ms does, such as "2 days" or "1.5h".
func parseSpan(text string) (time.Duration, error) {
	if parts := spanText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); parts != nil {
		n, _ := strconv.ParseFloat(parts[1], 64) // too large is +Inf, which is refused below
		for unit, names := range map[time.Duration]string{
			time.Millisecond: ",ms,msec,msecs,millisecond,milliseconds", time.Second: "s,sec,secs,second,seconds",
			time.Minute: "m,min,mins,minute,minutes", time.Hour: "h,hr,hrs,hour,hours",
			day: "d,day,days", 7 * day: "w,week,weeks", year: "y,yr,yrs,year,years",
		} {
			if span := n * float64(unit); slices.Contains(strings.Split(names, ","), parts[2]) && span >= float64(time.Minute) && span <= float64(200*year) {
				return time.Duration(span), nil
			}
		}
	}
	return 0, fault.Bad("expire_in", "must be from a minute to 200 years, such as 30m, 8h or 42 days")
}
