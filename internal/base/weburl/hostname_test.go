package weburl

import (
	"strings"
	"testing"
)

func TestParseHostnameTakesOnlyABareName(t *testing.T) {
	for raw, want := range map[string]string{
		" Go.Example. ": "go.example", "bücher.example": "xn--bcher-kva.example", "go": "go", "192.0.2.1": "192.0.2.1",
		"": "", ".": "", ".a": "", "a..b": "", "a:80": "", "a/b": "", "u@a": "", "a b": "", "a\nb": "", "*.a": "", strings.Repeat("a.", 127) + "a": "",
	} {
		if got, err := ParseHostname(raw); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseHostname(%q) = %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestHostOfLeavesOutUserPortAndFinalDot(t *testing.T) {
	for url, want := range map[string]string{
		"https://b.example@A.example.:8/c": "a.example", "http://[2001:db8::1]:80/": "[2001:db8::1]", "mailto:ann@a.example": "", "": "",
	} {
		if got := HostOf(url); got != want {
			t.Errorf("HostOf(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestBaseOnAnotherHostKeepsSchemePortAndPath(t *testing.T) {
	base := parseBase(t, "https://sho.example:8443/s")
	other := base.On("go.example")
	if got := other.ShortURL("k"); got != "https://go.example:8443/s/k" || other.Host() != "go.example" || base.On("").Host() != "sho.example" {
		t.Errorf("got %q on %q", got, other.Host())
	}
	if _, ok := other.Within(base.ShortURL("k")); ok {
		t.Error("a link of the first host is within the other")
	}
}
