package agent

// Browsers lists the values of Agent.Browser. A well-known app's built-in browser has the app's
// name; that of any other app is "webview".
func Browsers() []string {
	return []string{
		"chrome", "firefox", "safari", "edge", "opera", "samsung", "android_browser", "ie",
		"yandex", "duckduckgo", "vivaldi", "brave", "uc", "qq", "huawei", "xiaomi", "silk", "whale",
		"facebook", "instagram", "wechat", "tiktok", "snapchat", "linkedin", "twitter",
		"pinterest", "line", "google_app", "webview",
	}
}

// browserOf tests the most specific browsers first, since a user agent also names the browsers that
// it descends from: Edge says Chrome, and Chrome says Safari.
func browserOf(ua *text, system string) string {
	if name := appOf(ua); name != "" {
		return name
	}
	if name := derivativeOf(ua); name != "" {
		return name
	}
	switch {
	case ua.has("msie ", "trident/", "iemobile"):
		return "ie"
	case ua.has("firefox/", "fxios/"):
		return "firefox"
	case system == "android" && ua.has("; wv)", "version/4.0 chrome/"):
		return "webview"
	case ua.has("chrome/", "crios/", "chromium/", "crmo/"):
		return "chrome"
	case !ua.has("applewebkit"):
		return ""
	case system == "android":
		return "android_browser"
	case system == "ios" && !ua.has("safari"):
		return "webview"
	case (system == "ios" || system == "macos" || system == "windows") && ua.has("safari"):
		return "safari"
	}
	return ""
}

func appOf(ua *text) string {
	switch {
	case ua.has("instagram "):
		return "instagram"
	case ua.has("fban/", "fbav/", "fb_iab", "metaiab"):
		return "facebook"
	case ua.has("micromessenger"):
		return "wechat"
	case ua.has("musical_ly", "trill_", "tiktok"):
		return "tiktok"
	case ua.has("snapchat"):
		return "snapchat"
	case ua.has("linkedinapp"):
		return "linkedin"
	case ua.has("twitter for", "twitterandroid"):
		return "twitter"
	case ua.has("pinterest"):
		return "pinterest"
	case ua.has(" line/"):
		return "line"
	case ua.has(" gsa/"):
		return "google_app"
	}
	return ""
}

// derivativeOf names the browsers that add their own token to another's string.
func derivativeOf(ua *text) string {
	switch {
	case ua.has("edg/", "edge/", "edga/", "edgios/"):
		return "edge"
	case ua.has("opr/", "opera/", "opera ", "opt/", "opx/", "opios/"):
		return "opera"
	case ua.has("samsungbrowser"):
		return "samsung"
	case ua.has("yabrowser", "yasearchbrowser"):
		return "yandex"
	case ua.has("duckduckgo/", "ddg/"):
		return "duckduckgo"
	case ua.has("vivaldi"):
		return "vivaldi"
	case ua.has("brave"):
		return "brave"
	case ua.has("ucbrowser", "uc browser", "ucweb", "ucmobile/", " ubrowser/"):
		return "uc"
	case ua.has("qqbrowser"):
		return "qq"
	case ua.has("huaweibrowser"):
		return "huawei"
	case ua.has("miuibrowser"):
		return "xiaomi"
	case ua.has("silk/"):
		return "silk"
	case ua.has("whale/"):
		return "whale"
	}
	return ""
}
