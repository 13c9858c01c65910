package agent

// Systems lists the values of Agent.System. Safari on an iPad requests desktop pages with exactly a
// Mac's user agent, and so counts as "macos".
func Systems() []string {
	return []string{"android", "ios", "windows", "macos", "linux", "chromeos"}
}

// Devices lists the values of Agent.Device.
func Devices() []string {
	return []string{"mobile", "tablet", "desktop", "tv", "console"}
}

func systemOf(ua *text) string {
	switch {
	case ua.has("windows phone", "windows ce", "windows mobile", "kaios"):
		return "" // these also claim to be Android or an iPhone
	case ua.has("android", "; adr ", "silk/"):
		return "android"
	case ua.has("iphone", "ipad", "ipod", "crios/", "fxios/", "edgios/", "(ios", " ios ", "; ios"):
		return "ios"
	case ua.has("windows", "win98", "win95", "winnt"):
		return "windows"
	case ua.has("macintosh", "mac os x", "macos"):
		return "macos"
	case ua.has(" cros "):
		return "chromeos"
	case ua.has("linux", "ubuntu") && !ua.has("tizen", "web0s", "webos"):
		return "linux"
	}
	return ""
}

func deviceOf(ua *text, system string) string {
	switch {
	case ua.has("xbox", "playstation", "nintendo"):
		return "console"
	case isTelevision(ua):
		return "tv"
	case system == "windows" || system == "macos" || system == "chromeos":
		return "desktop"
	case ua.has("ipad", "tablet", "kindle"):
		return "tablet"
	case system == "ios" && ua.has("macintosh"):
		return "tablet" // an iPad asking for desktop pages
	case system == "ios" || ua.has("mobi", "phone", "opera mini", "midp", "symbian", "blackberry"):
		return "mobile"
	case system == "android" && ua.has("safari"):
		return "tablet" // on Android, only a phone's browser says "Mobile"
	case system == "android":
		return "mobile"
	case system == "linux" || ua.has("x11"):
		return "desktop"
	}
	return ""
}

func isTelevision(ua *text) bool {
	return ua.has("crkey", "roku", "bravia", "; aft") ||
		ua.has("tv") && ua.has("smarttv", "smart-tv", "hbbtv", "googletv", "appletv", " tv ", " tv;", " tv)")
}
