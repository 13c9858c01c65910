package cli

import (
	"net/http"

	"pith/internal/web/api"
)

type settingsCommand struct {
	TimeZone *string `placeholder:"ZONE" help:"Set the IANA time zone in which a daily visitor's day turns, such as Europe/Berlin."`
}

func (c *settingsCommand) Run(in *invocation) error {
	if c.TimeZone != nil {
		return call(in, creating, http.MethodPatch, "/settings", api.InstanceChanges{TimeZone: api.Set(c.TimeZone)}, describeSettings)
	}
	return fetch(in, "/settings", describeSettings)
}

func describeSettings(s api.InstanceSettings) string {
	if s.TimeZone == nil {
		return "Time zone: UTC (not set; choose one with --time-zone)"
	}
	return "Time zone: " + *s.TimeZone
}
