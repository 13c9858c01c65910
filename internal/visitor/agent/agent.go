// Package agent reads what a request's headers say about the visitor: person or bot, browser,
// system, device and language. It trusts the headers, so a program that sends a browser's exact
// User-Agent counts as a person.
package agent

import "strings"

// maxLength limits the work done on one header. The longest real headers, from in-app browsers,
// have about 400 bytes.
const maxLength = 1024

// Agent describes a visitor. Each name is one of Browsers, Systems or Devices, or "" when unknown.
// For a bot, the names are those that its User-Agent claims.
type Agent struct {
	Bot                     bool
	Browser, System, Device string
}

// Parse classifies a User-Agent header, which may hold any bytes. An empty one is a bot.
// It is safe for concurrent use, and the result keeps no reference to userAgent.
func Parse(userAgent string) Agent {
	ua := new(text)
	ua.set(strings.TrimSpace(userAgent[:min(len(userAgent), maxLength)]))
	system := systemOf(ua)
	a := Agent{Browser: browserOf(ua, system), System: system, Device: deviceOf(ua, system)}
	a.Bot = isBot(ua, a)
	return a
}
