package visitor_test

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pith/internal/base/iprange"
	"pith/internal/base/weburl"
	"pith/internal/visitor/agent"
	"pith/internal/visitor/campaign"
	"pith/internal/visitor/proxy"
)

// Each text serves as every header that is read from a visitor, and as the query.
func FuzzWhatAVisitorSendsGivesOnlyWhatMayBeKept(f *testing.F) {
	for _, seed := range []string{
		"192.0.2.1, 10.0.0.1:80,, unknown", "[2001:db8::1%eth0]:443", "::ffff:192.0.2.1", "192.0.2.1:80", "::ffff:192.0.2.77/120",
		"de-AT,de;q=0.9, en ; Q=.8,*;q=0.1", "zh_Hant-TW;q=1.000,es-419;q=0.95,iw", "x;q=2,en-u-co-phonebk,sl-rozaj",
		"utm_source=a+b%20%C3%A9&utm_medium=&utm_medium=%0A%ff?x&utm_term=a%40b.example", "https://a.example/?utm_campaign=spring#utm_content=x",
		"https://me:pw@a.example:8080/b;id=1?c#d", "http://[::1]/a", "http://192.0.2.1:80/", "android-app://com.example/a%2540b.example", "a.example/@name",
	} {
		f.Add(seed)
	}
	trusted, err := proxy.Parse([]string{"10.0.0.0/8"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkForwarding(t, trusted, text)
		checkLanguages(t, text)
		checkCampaign(t, text)
		checkReferrer(t, text)
	})
}

func checkForwarding(t *testing.T, trusted *proxy.Trusted, text string) {
	front, stranger := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("198.51.100.7")
	origin := func(peer netip.Addr, forwardedFor ...string) proxy.Origin {
		return trusted.Origin(peer, "go.example", forwardedFor, func(string) string { return text })
	}
	if o := origin(stranger, text); o != (proxy.Origin{Address: stranger, Host: "go.example"}) {
		t.Fatalf("a stranger's %q gave %+v", text, o)
	}
	if origin(front, text+", "+stranger.String()).Address != stranger || origin(front, text, stranger.String()).Address != stranger {
		t.Fatalf("%q hid the address that the proxy added", text)
	}
	want, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		want = withPort.Addr()
	}
	for _, o := range []proxy.Origin{origin(front, text), origin(front)} {
		if got := o.Address; !got.IsValid() || got != iprange.Normalize(got) || o.Host == "" || want.IsValid() && want.Zone() == "" && got != want.Unmap() {
			t.Fatalf("%q gave %+v", text, o)
		}
	}
	if prefix, ok := iprange.Parse(text); ok {
		if again, _ := iprange.Parse(prefix.String()); again != prefix || !prefix.Contains(iprange.Normalize(prefix.Addr())) {
			t.Fatalf("%q is the range %v, which is read back as %v", text, prefix, again)
		}
	}
}

var languageCode = regexp.MustCompile(`^([a-z]{2,3})?$`)

func checkLanguages(t *testing.T, text string) {
	const most = 16
	language, preferred := agent.Language(text), agent.Preferred(text)
	if !languageCode.MatchString(language) || len(preferred) > most {
		t.Fatalf("%q gave %q, and %d preferences", text, language, len(preferred))
	}
	if n := len(preferred); n > 0 && n < most && preferred.Rank(language) != 0 {
		t.Fatalf("reports count %q as %q, but a rule for that ranks %d", text, language, preferred.Rank(language))
	}
	if preferred.Rank("zh-Hant") >= len(preferred) || preferred.Rank("es-419") >= len(preferred) {
		t.Fatalf("a language ranks past the end of %q", text)
	}
}

func checkCampaign(t *testing.T, text string) {
	keepable := func(value string) bool {
		return len(value) <= campaign.MaxValue && value == strings.TrimSpace(value) &&
			!strings.ContainsFunc(value, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) })
	}
	for _, value := range campaign.Find(text).Resolve(text) {
		if !keepable(value) {
			t.Fatalf("%q gave %q", text, value)
		}
	}
	if keepable(text) && !strings.ContainsAny(text, "@%") {
		if got := campaign.Find("a=b&utm_term=" + url.QueryEscape(text)).Resolve(""); got != (campaign.Tags{campaign.Term: text}) {
			t.Fatalf("the term %q became %q", text, got)
		}
	}
}

func checkReferrer(t *testing.T, text string) {
	kept := weburl.Referrer(text)
	if strings.ContainsAny(kept, "?#") {
		t.Fatalf("%q kept its query or fragment, in %q", text, kept)
	}
	sent, err := url.Parse(text)
	if err != nil || kept == "" || sent.Scheme != "http" && sent.Scheme != "https" {
		return
	}
	_, rest, _ := strings.Cut(kept, "://")
	host, path, _ := strings.Cut(rest, "/")
	if _, notAddress := netip.ParseAddr(sent.Hostname()); notAddress == nil || strings.ContainsAny(host, "@:") || weburl.HoldsEmail("/"+path) {
		t.Fatalf("%q kept an address, credentials or a port, in %q", text, kept)
	}
}
