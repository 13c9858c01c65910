package agent_test

import (
	"strings"
	"testing"

	"pith/internal/visitor/agent"
)

// browserFamilies picks the people out of uap-test_ua.yaml by label alone: the families
// of every browser that Browsers names, with that name, and under "" the other web browsers
// for computers and smartphones. Mail clients, other apps and the remaining browsers of
// feature phones and televisions are left out. The choice of families is model-labelled.
func browserFamilies() map[string]string {
	names := map[string]string{}
	for name, families := range map[string]string{
		"chrome":          "Chrome;Chrome Mobile;Chrome Mobile iOS;Chromium",
		"firefox":         "Firefox;Firefox Beta;Firefox Mobile;Firefox iOS",
		"safari":          "Safari;Mobile Safari",
		"edge":            "Edge;Edge Mobile",
		"opera":           "Opera;Opera Mini;Opera Mobile;Opera Tablet;Opera GX;Opera Touch",
		"samsung":         "Samsung Internet",
		"android_browser": "Android",
		"ie":              "IE;IE Mobile;IE Large Screen",
		"yandex":          "Yandex Browser",
		"duckduckgo":      "DuckDuckGo;DuckDuckGo Mobile",
		"vivaldi":         "Vivaldi",
		"brave":           "Brave",
		"uc":              "UC Browser",
		"qq":              "QQ Browser;QQ Browser Mobile;QQ Browser Mini",
		"huawei":          "Huawei Browser",
		"xiaomi":          "MiuiBrowser",
		"silk":            "Amazon Silk",
		"whale":           "Whale",
		"facebook":        "Facebook;Facebook Messenger",
		"instagram":       "Instagram",
		"wechat":          "WeChat Browser",
		"tiktok":          "TikTok",
		"snapchat":        "Snapchat",
		"twitter":         "Twitter",
		"pinterest":       "Pinterest",
		"line":            "LINE",
		"google_app":      "Google",
		"webview":         "Chrome Mobile WebView;Mobile Safari UI/WKWebView",
		"": "115 Browser;360 Secure Browser;Aloha Browser;AOL Shield Browser;Atom Browser;Avast Secure Browser;AVG;Avira;" +
			"Baidu Browser;Baidu Explorer;Basilisk;BlackBerry WebKit;CCleaner;Chromium GOST Browser;Coc Coc;Comodo Dragon;" +
			"Ecosia Android;Ecosia iOS;Flipboard;HeyTap Browser;HiBrowser;Honor Browser;IceCat;Iron;KakaoTalk;Konqueror;" +
			"Ladybird;Maxthon;Midori;Mint Browser;MullvadBrowser;Mypal Browser;Norton;Oculus Browser;Opera Coast;Opera Neon;" +
			"Otter;Pale Moon;Phoenix Browser;Puffin;Quark;Quark PC;QupZilla;qutebrowser;Rekonq;Sailfish Browser;Sber Browser;" +
			"Seznam prohlížeč;Sleipnir;Smart Lenovo Browser;Telegram;Tenta Browser;VivoBrowser;Waterfox;Weibo;Wolvic Browser",
	} {
		for family := range strings.SplitSeq(families, ";") {
			names[family] = name
		}
	}
	return names
}

// isAppClient finds the requests that an app makes for itself, which uap-core files under
// the same family as the app's browser. Nobody is looking at the answer, so they are bots.
func isAppClient(ua string) bool {
	for _, prefix := range []string{"[FBAN/", "Dalvik/", "Pinterest", "Instagram ", "Snapchat/", "Android: Client"} {
		if strings.HasPrefix(ua, prefix) {
			return true
		}
	}
	return strings.Contains(ua, "CFNetwork/")
}

// score counts right answers, and logs each wrong one.
type score struct{ right, total int }

func (s *score) add(t *testing.T, right bool, mistake string) {
	t.Helper()
	s.total++
	if right {
		s.right++
	} else {
		t.Log(mistake)
	}
}

func (s *score) require(t *testing.T, what string, percent float64) {
	t.Helper()
	got := 100 * float64(s.right) / float64(max(s.total, 1))
	t.Logf("%s: %d of %d (%.1f%%)", what, s.right, s.total, got)
	if got < percent {
		t.Errorf("%s: want at least %.0f%%", what, percent)
	}
}

func TestPublicCrawlersAreBots(t *testing.T) {
	var found score
	for _, ua := range publicCrawlers(t) {
		found.add(t, agent.Parse(ua).Bot, "missed: "+ua)
	}
	found.require(t, "crawlers", 95)
}

func TestPublicBrowsersArePeopleWithTheRightName(t *testing.T) {
	families := browserFamilies()
	var people, named score
	for _, c := range uapCases(t, "uap-test_ua.yaml") {
		want, ok := families[c.family]
		if !ok || isAppClient(c.userAgent) {
			continue
		}
		got := agent.Parse(c.userAgent)
		people.add(t, !got.Bot, c.family+" taken for a bot: "+c.userAgent)
		if want != "" {
			named.add(t, got.Browser == want, c.family+" named "+got.Browser+": "+c.userAgent)
		}
	}
	people.require(t, "people", 99)
	named.require(t, "browser names", 90)
}

// The labels of uap-test_os.yaml do not say what is a browser, so its people are the
// strings for the six systems that start as a browser's does. Some are in fact crawlers
// and sync clients, hence the lower bar.
func TestPublicSystemsHaveTheRightName(t *testing.T) {
	systems := map[string]string{
		"Android": "android", "iOS": "ios", "Windows": "windows", "Mac OS X": "macos", "Chrome OS": "chromeos",
		"Linux": "linux", "Ubuntu": "linux", "Debian": "linux", "Gentoo": "linux", "Red Hat": "linux", "Mandriva": "linux",
	}
	var people, named score
	for _, c := range uapCases(t, "uap-test_os.yaml") {
		want, ok := systems[c.family]
		if !ok || !strings.HasPrefix(c.userAgent, "Mozilla/") && !strings.HasPrefix(c.userAgent, "Opera/") {
			continue
		}
		got := agent.Parse(c.userAgent)
		people.add(t, !got.Bot, "taken for a bot: "+c.userAgent)
		named.add(t, got.System == want, c.family+" named "+got.System+": "+c.userAgent)
	}
	people.require(t, "people", 85)
	named.require(t, "system names", 95)
}
