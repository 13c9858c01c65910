package proxy

import (
	"net/netip"
	"strings"
)

// cloudflareWorker is the address that Cloudflare gives for a request from any other customer's Worker.
// It lies in Cloudflare's ranges, but the Worker writes the rest of X-Forwarded-For itself.
var cloudflareWorker = netip.MustParseAddr("2a06:98c0:3600::103")

// expandPreset returns the ranges that a preset stands for, and any other entry as it is.
func expandPreset(entry string) []string {
	switch strings.ToLower(entry) {
	case "loopback":
		return []string{"127.0.0.0/8", "::1/128"}
	case "private":
		return []string{
			"127.0.0.0/8", "::1/128", // loopback
			"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", // RFC 1918
			"fc00::/7",                    // unique local
			"169.254.0.0/16", "fe80::/10", // link-local
			"100.64.0.0/10", // carrier-grade NAT, also used by Tailscale and some clusters
		}
	case "cloudflare":
		// Cloudflare publishes these at https://www.cloudflare.com/ips/.
		return []string{
			"103.21.244.0/22", "103.22.200.0/22", "103.31.4.0/22", "104.16.0.0/13", "104.24.0.0/14",
			"108.162.192.0/18", "131.0.72.0/22", "141.101.64.0/18", "162.158.0.0/15", "172.64.0.0/13",
			"173.245.48.0/20", "188.114.96.0/20", "190.93.240.0/20", "197.234.240.0/22", "198.41.128.0/17",
			"2400:cb00::/32", "2405:8100::/32", "2405:b500::/32", "2606:4700::/32",
			"2803:f800::/32", "2a06:98c0::/29", "2c0f:f248::/32",
		}
	}
	return []string{entry}
}
