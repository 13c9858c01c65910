package geo

import "strings"

// CountryCode reads a proxy's country header, such as CF-IPCountry, as an upper-case code.
// It returns "" for anything but two letters, which rules out Cloudflare's T1 for Tor,
// and for XX and ZZ, which mean unknown.
func CountryCode(header string) string {
	header = strings.TrimSpace(header)
	if len(header) != 2 {
		return ""
	}
	for _, c := range []byte(header) {
		if upper := c &^ ('a' - 'A'); upper < 'A' || upper > 'Z' {
			return ""
		}
	}
	if country := strings.ToUpper(header); country != "XX" && country != "ZZ" {
		return country
	}
	return ""
}
