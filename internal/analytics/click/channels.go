package click

import "strings"

// maxChannels bounds the hosts that Channels remember.
const maxChannels = 10_000

// Channels caches ChannelOf, since finding a host's site is slow. The zero Channels is ready for use.
type Channels struct{ byHost map[string]string }

// Of is ChannelOf. It does not retain host.
func (c *Channels) Of(host string) string {
	name, known := c.byHost[host]
	if !known {
		if c.byHost == nil || len(c.byHost) == maxChannels {
			c.byHost = map[string]string{}
		}
		host = strings.Clone(host)
		name = ChannelOf(host)
		c.byHost[host] = name
	}
	return name
}
