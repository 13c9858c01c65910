package agent_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"pith/internal/visitor/agent"
)

const (
	blink         = " AppleWebKit/537.36 (KHTML, like Gecko) "
	webKit        = " AppleWebKit/605.1.15 (KHTML, like Gecko) "
	mac           = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
	iPhone        = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X)" + webKit
	chrome        = blink + "Chrome/140.0.0.0 Safari/537.36"
	mobileChrome  = blink + "Chrome/140.0.0.0 Mobile Safari/537.36"
	windowsChrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + chrome
	androidChrome = "Mozilla/5.0 (Linux; Android 10; K)" + mobileChrome
	webView       = "Mozilla/5.0 (Linux; Android 15; Pixel 9 Build/AP4A.250105.002; wv)" + blink + "Version/4.0 Chrome/140.0.7339.51 Mobile Safari/537.36"
	instagram     = webView + " Instagram 396.0.0.46.242 Android (35/15; 420dpi; 1080x2424; Google/google; Pixel 9; tokay; tokay; en_US; 785863896)"
)

// The strings in this file are written after each program's format, and model-labelled.
func TestCurrentBrowsersArePeople(t *testing.T) {
	for _, c := range []struct{ browser, system, device, ua string }{
		{"chrome", "windows", "desktop", windowsChrome},
		{"chrome", "macos", "desktop", mac + chrome},
		{"chrome", "linux", "desktop", "Mozilla/5.0 (X11; Linux x86_64)" + chrome},
		{"chrome", "chromeos", "desktop", "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + chrome},
		{"chrome", "android", "mobile", androidChrome},
		{"chrome", "android", "tablet", "Mozilla/5.0 (Linux; Android 10; K)" + chrome},
		{"chrome", "ios", "mobile", iPhone + "CriOS/140.0.7339.101 Mobile/15E148 Safari/604.1"},
		{"chrome", "ios", "tablet", mac + webKit + "CriOS/140 Version/11.1.1 Safari/605.1.15"},
		{"chrome", "android", "mobile", androidChrome + " (Ecosia android@140.0.0.0)"},
		{"chrome", "android", "mobile", "Mozilla/5.0 (Linux; Android 9; CUBOT_X19)" + mobileChrome},
		{"chrome", "android", "mobile", "Mozilla/5.0 (Linux; Android 13; Cubot KingKong 9 Build/TP1A.220624.014)" + mobileChrome},
		{"safari", "macos", "desktop", mac + webKit + "Version/26.0 Safari/605.1.15"},
		{"safari", "ios", "mobile", iPhone + "Version/26.0 Mobile/15E148 Safari/604.1"},
		{"safari", "ios", "tablet", "Mozilla/5.0 (iPad; CPU OS 18_6 like Mac OS X)" + webKit + "Version/18.6 Mobile/15E148 Safari/604.1"},
		{"firefox", "windows", "desktop", "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:143.0) Gecko/20100101 Firefox/143.0"},
		{"firefox", "linux", "desktop", "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0"},
		{"firefox", "", "desktop", "Mozilla/5.0 (X11; FreeBSD amd64; rv:143.0) Gecko/20100101 Firefox/143.0"},
		{"firefox", "android", "mobile", "Mozilla/5.0 (Android 15; Mobile; rv:143.0) Gecko/143.0 Firefox/143.0"},
		{"firefox", "android", "tablet", "Mozilla/5.0 (Android 15; Tablet; rv:143.0) Gecko/143.0 Firefox/143.0"},
		{"firefox", "ios", "mobile", iPhone + "FxiOS/143.0 Mobile/15E148 Safari/605.1.15"},
		{"edge", "windows", "desktop", windowsChrome + " Edg/140.0.0.0"},
		{"edge", "android", "mobile", androidChrome + " EdgA/140.0.0.0"},
		{"edge", "windows", "console", "Mozilla/5.0 (Windows NT 10.0; Win64; x64; Xbox; Xbox One)" + chrome + " Edg/140.0.0.0"},
		{"opera", "windows", "desktop", windowsChrome + " OPR/122.0.0.0 (Edition std-1)"},
		{"opera", "android", "mobile", "Opera/9.80 (Android; Opera Mini/90.0.2254/191.388; U; en) Presto/2.12.423 Version/12.16"},
		{"samsung", "android", "mobile", "Mozilla/5.0 (Linux; Android 10; K)" + blink + "SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36"},
		{"samsung", "", "tv", "Mozilla/5.0 (SMART-TV; Linux; Tizen 8.0)" + blink + "SamsungBrowser/7.0 Chrome/108.0.5359.1 TV Safari/537.36"},
		{"android_browser", "android", "mobile", "Mozilla/5.0 (Linux; U; Android 4.1.2; en-gb; GT-I9300) AppleWebKit/534.30 (KHTML, like Gecko) Version/4.0 Mobile Safari/534.30"},
		{"ie", "windows", "desktop", "Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko"},
		{"ie", "windows", "desktop", "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; .NET CLR 2.0.50727)"},
		{"yandex", "windows", "desktop", "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + blink + "Chrome/138.0.0.0 YaBrowser/25.8.0.0 Safari/537.36"},
		{"duckduckgo", "ios", "mobile", iPhone + "Version/18.6 Mobile/15E148 Safari/604.1 Ddg/18.6"},
		{"brave", "ios", "mobile", iPhone + "Version/18.6 Mobile/15E148 Safari/604.1 Brave"},
		{"facebook", "android", "mobile", webView + " [FB_IAB/FB4A;FBAV/530.0.0.48.74;IABMV/1;]"},
		{"facebook", "ios", "mobile", iPhone + "Mobile/22G86 [FBAN/FBIOS;FBAV/530.0.0.38.99;FBSN/iOS;FBCR/OrangeBotswana;FBID/phone]"},
		{"instagram", "android", "mobile", instagram},
		{"wechat", "ios", "mobile", iPhone + "Mobile/15E148 MicroMessenger/8.0.62(0x18003e2f) NetType/WIFI Language/zh_CN"},
		{"wechat", "windows", "desktop", windowsChrome + " NetType/WIFI MicroMessenger/7.0.20.1781(0x6700143B) WindowsWechat(0x63090c33) XWEB/13907 Flue"},
		{"tiktok", "ios", "mobile", iPhone + "Mobile/15E148 musical_ly_41.5.0 JsSdk/2.0 NetType/WIFI Channel/App Store ByteLocale/en Region/US"},
		{"snapchat", "ios", "mobile", iPhone + "Version/18.6 Mobile/15E148 Snapchat/13.57.0.44 (like Safari/8621.3.11.10.3, panda)"},
		{"linkedin", "ios", "mobile", iPhone + "Mobile/15E148 [LinkedInApp]/9.31.1"},
		{"twitter", "ios", "mobile", iPhone + "Mobile/22G86 Twitter for iPhone/11.20"},
		{"pinterest", "ios", "mobile", iPhone + "Mobile/15E148 [Pinterest/iOS]"},
		{"line", "ios", "mobile", iPhone + "Mobile/15E148 Safari Line/15.14.0"},
		{"google_app", "ios", "mobile", iPhone + "GSA/385.0.802777702 Mobile/15E148 Safari/604.1"},
		{"webview", "ios", "mobile", iPhone + "Mobile/15E148"},
		{"webview", "android", "mobile", webView},
		{"webview", "android", "mobile", webView + " Telegram-Android/11.14.1 (Cubot P80; Android 13; SDK 33; AVERAGE)"},
		{"", "", "", "Lynx/2.9.0 libwww-FM/2.14 SSL-MM/1.4.1 GNUTLS/3.7.9"},
	} {
		want := agent.Agent{Browser: c.browser, System: c.system, Device: c.device}
		if got := agent.Parse(c.ua); got != want {
			t.Errorf("Parse(%q) = %+v, want %+v", c.ua, got, want)
		}
	}
}

func TestPreviewsToolsAndUnknownCrawlersAreBots(t *testing.T) {
	for name, ua := range map[string]string{
		"iMessage":            mac + " AppleWebKit/601.2.4 (KHTML, like Gecko) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
		"WhatsApp":            "WhatsApp/2.25.24.78 A",
		"Signal":              "WhatsApp/2",
		"Slack":               "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
		"Mastodon":            "Mastodon/4.4.3 (http.rb/5.3.1; +https://social.example/)",
		"older Mastodon":      "http.rb/5.1.1 (Mastodon/4.2.10; +https://social.example/) Bot",
		"Telegram":            "TelegramBot (like TwitterBot)",
		"Discord":             "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
		"Discord's images":    "Mozilla/5.0 (Macintosh; Intel Mac OS X 11.6; rv:92.0) Gecko/20100101 Firefox/92.0",
		"Teams and Skype":     "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5 skype-url-preview@microsoft.com",
		"Facebook":            "facebookexternalhit/1.1",
		"Word":                "Mozilla/4.0 (compatible; ms-office; MSOffice 16)",
		"empty":               "",
		"blank":               " \t",
		"curl":                "curl/8.14.1",
		"Go":                  "Go-http-client/2.0",
		"Node":                "node",
		"Android's library":   "Dalvik/2.1.0 (Linux; U; Android 13; CUBOT P80 Build/TP1A.220624.014)",
		"PowerShell":          "Mozilla/5.0 (Windows NT 10.0; Microsoft Windows 10.0.26100; en-US) PowerShell/7.5.2",
		"bare prefix":         "Mozilla/5.0",
		"no platform":         "Mozilla/5.0" + chrome,
		"headless":            strings.Replace(windowsChrome, "Chrome", "HeadlessChrome", 1),
		"compatible":          androidChrome + " (compatible; Quux/1.0)",
		"URL":                 windowsChrome + " Quux/1.0 (+https://quux.example)",
		"mail address":        windowsChrome + " Quux/1.0 (ops@quux.example)",
		"job description":     windowsChrome + " QuuxScanner/1.0",
		"Google Messages":     windowsChrome + " GoogleMessages/20.2",
		"a bot on a phone":    webView + " Quuxbot/1.0",
		"domain":              windowsChrome + " quux.io",
		"bot posing as CUBOT": "Mozilla/5.0 (Linux; Android 9; CUBOT_X19)" + mobileChrome + " Quuxbot/1.0",
	} {
		if !agent.Parse(ua).Bot {
			t.Errorf("%s is taken for a person: %q", name, ua)
		}
	}
}

func TestABrowserWithAnAppsNameAddedIsAPerson(t *testing.T) {
	for _, ua := range []string{
		windowsChrome + " Quux", windowsChrome + " QuuxCheckout/1.0", windowsChrome + " QuuxFeed/1.0 Electron/38.0.0",
		"Quux/2.8 " + webView, webView + " Quux.com/44.1", webView + " TTID/600000@quux_android_7.1", webView + " AbbottHealth/3.0",
		iPhone + "Version/26.0 Mobile/15E148 Safari/604.1 BabyMonitor/2.0", "Mozilla/5.0 (Linux; Android 7.0; M bot 51)" + mobileChrome,
		strings.NewReplacer("(", "", ")", "").Replace(androidChrome),
	} {
		if agent.Parse(ua).Bot {
			t.Errorf("taken for a bot: %q", ua)
		}
	}
}

func TestAppsBrowsersArePeopleAndOfficesProbeIsABot(t *testing.T) {
	type visitor struct {
		Why       string
		UserAgent string `json:"user_agent"`
	}
	var cases struct{ People, Bots []visitor }
	data, err := os.ReadFile("../../../testdata/cases/visitors.json")
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases.People) == 0 || len(cases.Bots) == 0 {
		t.Fatalf("no cases were read: %v", err)
	}
	for bot, visitors := range map[bool][]visitor{false: cases.People, true: cases.Bots} {
		for _, v := range visitors {
			if agent.Parse(v.UserAgent).Bot != bot {
				t.Errorf("%s: want Bot to be %v", v.Why, bot)
			}
		}
	}
}

func FuzzParseGivesOnlyListedNames(f *testing.F) {
	for _, seed := range []string{"", "\xff\x00", "mozilla/", "Mozilla/5.0 (Macintosh) Gecko@", instagram, strings.Repeat(windowsChrome, 100)} {
		f.Add(seed)
	}
	listed := func(name string, names []string) bool { return name == "" || slices.Contains(names, name) }
	f.Fuzz(func(t *testing.T, ua string) {
		a := agent.Parse(ua)
		if !listed(a.Browser, agent.Browsers()) || !listed(a.System, agent.Systems()) || !listed(a.Device, agent.Devices()) {
			t.Errorf("Parse(%q) = %+v", ua, a)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for name, ua := range map[string]string{
		"chrome": windowsChrome, "safari": iPhone + "Version/26.0 Mobile/15E148 Safari/604.1",
		"instagram": instagram, "curl": "curl/8.14.1", "oversized": strings.Repeat(windowsChrome, 100),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				agent.Parse(ua)
			}
		})
	}
}
