package dashboard

import (
	"fmt"
	"html/template"
	"time"
)

const day = 24 * time.Hour

// format formats t in the viewer's zone, with a layout from the catalogue.
func (c *request) format(t time.Time, layout string) string { return t.In(c.zone).Format(c.t(layout)) }

func (c *request) timeElement(t time.Time, text string) template.HTML {
	escape := template.HTMLEscapeString
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`,
		t.UTC().Format(time.RFC3339), escape(c.format(t, "layout.exact")), escape(text)))
}

// ago says how long ago a recent time was, and gives the date of any other.
func (c *request) ago(t time.Time) string {
	switch since := c.now().Sub(t); {
	case since < -time.Minute || since >= 7*day:
		return c.format(t, "layout.date")
	case since < time.Minute:
		return c.t("ago.now")
	case since < time.Hour:
		return c.n("ago.minutes", int64(since/time.Minute))
	case since < day:
		return c.n("ago.hours", int64(since/time.Hour))
	default:
		return c.n("ago.days", int64(since/day))
	}
}
