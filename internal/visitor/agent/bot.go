package agent

import (
	"slices"
	"strings"
)

// isBot applies heuristics to a user agent and the names parsed from it. They need no list of
// crawlers to keep up to date, since new crawlers follow the same patterns as old ones.
func isBot(ua *text, a Agent) bool {
	switch {
	case !looksLikeBrowser(ua, a) || ua.has("http:", "https:"):
		return true
	case a.Browser == "facebook" || a.Browser == "instagram":
		return false // these apps add the phone's maker and carrier, which can be any word
	case callsItselfABot(ua) || hasMailAddress(ua) || isDiscordFallback(ua):
		return true
	case a.Device != "" && a.Device != "desktop" && ua.has("webkit", "gecko") || ua.has("electron/"):
		// An app adds its name to its built-in browser's string, and the name can be anything:
		// QRScanner, ShopCheckout, Booking.com.
		return false
	}
	return hasDomain(ua) || namesRobotWork(ua)
}

// looksLikeBrowser is false for HTTP libraries, command-line tools and most crawlers, which name no
// platform or no layout engine, or call themselves compatible.
func looksLikeBrowser(ua *text, a Agent) bool {
	switch {
	case ua.has("cfnetwork/", "alamofire/", "okhttp/", "cronet/") && !ua.has("applewebkit"):
		return false // an app's own request, even if the app is a browser
	case ua.has("browse", "midp", "ucweb", "opera mini", "opera mobi", "netfront", "docomo/", "hbbtv/", "mosaic/") || a.Device == "console" ||
		hasAnyPrefix(ua.lower, "opera/", "lynx/", "links (", "elinks", "w3m/", "dillo/", "netsurf/", "midori/"):
		return true // feature phones, televisions and terminals follow no common format
	case ua.has("(compatible", "compatible;", "compatible)"):
		// Of the common browsers, only these ever called themselves compatible.
		return strings.Count(ua.lower, "compatible") == strings.Count(ua.lower, "compatible; msie ")+strings.Count(ua.lower, "compatible; konqueror/")
	}
	rest, isMozilla := strings.CutPrefix(ua.lower, "mozilla/")
	hasPlatform := a.Device != "" || isMozilla && strings.HasPrefix(strings.TrimLeft(rest, "0123456789. "), "(")
	return hasPlatform && ua.has("webkit", "gecko", "trident/", "goanna/", "ladybird/", " opera ", "firefox/", "chrome/", "safari/")
}

// callsItselfABot looks for terms that never occur in an app's name: words for a crawler or a link
// preview, browser automation tools, and Office, which probes a link before the browser opens it.
// Google's services also add their name after "like Gecko;", which browsers never do.
func callsItselfABot(ua *text) bool {
	if ua.has("bot", "spider", "crawler", "scraper") {
		rest := withoutModel(ua.lower)
		if hasWord(rest, "bot") || hasWord(rest, "spider") || hasWord(rest, "crawler") || hasWord(rest, "scraper") {
			return true
		}
	}
	return ua.has("externalhit", "googlemessages", "preview/", "synthetic", "like gecko;", "-google/",
		"headless", "phantomjs", "selenium", "playwright", "puppeteer", "lighthouse", "ptst/", "powershell",
		"ms-office", "msoffice", "microsoft office")
}

// withoutModel drops an Android phone's model, such as "M bot 51", and the maker CUBOT wherever an app repeats it.
func withoutModel(ua string) string {
	if before, platform, found := strings.Cut(ua, "; android "); found {
		_, after, _ := strings.Cut(platform, ")")
		ua = before + after
	}
	return strings.ReplaceAll(ua, "cubot", "")
}

// hasWord reports whether a word in s ends with stem, or with stem and one of the suffixes.
func hasWord(s, stem string, suffixes ...string) bool {
	for {
		_, after, found := strings.Cut(s, stem)
		if !found {
			return false
		}
		s = strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyz")
		if suffix := after[:len(after)-len(s)]; suffix == "" || strings.HasSuffix(suffix, stem) || slices.Contains(suffixes, suffix) {
			return true
		}
	}
}

// hasMailAddress looks for the e-mail address of a crawler's operator. Apps use @ too, but with no
// domain after it: "Ecosia ios@8.1", "600000@shop_android_7.1".
func hasMailAddress(ua *text) bool {
	_, host, _ := strings.Cut(ua.lower, "@")
	name, ending, _ := strings.Cut(host, ".")
	return name != "" && ending != "" && isLetter(ending[0]) && !strings.ContainsAny(name, " _/;)")
}

// hasDomain looks for the website of a crawler's operator.
func hasDomain(ua *text) bool {
	return ua.has("www.") || slices.ContainsFunc([]string{".com", ".org", ".io"}, func(ending string) bool {
		return ua.has(ending) && hasWord(ua.lower, ending)
	})
}

// namesRobotWork looks for words that describe an automated job: Checker, but not Checkout.
func namesRobotWork(ua *text) bool {
	return ua.has("google-", "-google") || slices.ContainsFunc([]string{
		"bot", "crawl", "spider", "scrap", "fetch", "index", "archiv", "finder", "agent", "proxy", "feed", "transcod",
		"preview", "favicon", "screenshot", "thumbnail", "render",
		"scan", "check", "monitor", "uptime", "validat", "audit", "inspect", "verif", "insight", "diagnostic", "measure",
	}, func(stem string) bool {
		return ua.has(stem) && hasWord(ua.lower, stem, "s", "e", "y", "er", "or", "ner", "ier", "ing", "ion", "ment", "ication")
	})
}

// isDiscordFallback matches the user agents with which Discord fetches a preview's images, after
// visiting as Discordbot. They imitate versions of Firefox from 2015 and 2021.
func isDiscordFallback(ua *text) bool {
	return ua.lower == "mozilla/5.0 (macintosh; intel mac os x 10.10; rv:38.0) gecko/20100101 firefox/38.0" ||
		ua.lower == "mozilla/5.0 (macintosh; intel mac os x 11.6; rv:92.0) gecko/20100101 firefox/92.0"
}
