// Package agent reads what a request's headers say about the visitor: person or bot,
// browser, system, device and language. It takes them at their word, so a program that
// sends a browser's exact User-Agent counts as a person.
package agent

import "strings"

// maxLength bounds the work done on one header. The longest real ones, from in-app
// browsers, have about 400 bytes.
const maxLength = 1024

// Agent describes a visitor. Each name is one of Browsers, Systems or Devices, or ""
// when unknown. A bot has the names of whatever it presents itself as.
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
