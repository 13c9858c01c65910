package weburl

import "testing"

func TestReferrerKeepsOnlySchemeHostAndPath(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"https://news.example/a/b?token=1#c":       "https://news.example/a/b",
		"https://news.example#a?b":                 "https://news.example",
		"https://ann:pw@news.example:8443/a":       "https://news.example/a",
		"https://shop.example/cart;jsessionid=1A":  "https://shop.example/cart",
		"android-app://com.google.android.gm/":     "android-app://com.google.android.gm/",
		"news.example/a?b":                         "news.example/a",
		"https://mail.example/u/ann@b.example/in":  "https://mail.example/",
		"https://mail.example/ann%40b%2Eexample":   "https://mail.example/",
		"https://mail.example/ann%2540b.example":   "https://mail.example/",
		"https://blog.example/@ann.lee/pkg@v1.2.3": "https://blog.example/@ann.lee/pkg@v1.2.3",
		"https://1.example/":                       "https://1.example/",
		"https://192.0.2.1.example/":               "https://192.0.2.1.example/",
		"http://192.0.2.1:8080/admin":              "",
		" http://ann@192.0.2.1./":                  "", //nolint:gocritic // the space is part of the case
		"http://[2001:db8::1]/":                    "",
		"http://0xC0000201/":                       "",
		"http://3221225985/":                       "",
		"//192.0.2.1/":                             "",
		"192.0.2.1":                                "",
		"2001:db8::1":                              "",
		"mailto:ann@b.example":                     "",
		"file:///C:/Users/ann/notes.html":          "",
	} {
		if got := Referrer(raw); got != want || Referrer(got) != got {
			t.Errorf("Referrer(%q) = %q, and then %q; want %q", raw, got, Referrer(got), want)
		}
	}
}
