package dashboard

import (
	"net/http"
	"strings"
	"time"
)

const (
	// The page's script sets these two cookies.
	zoneCookie  = "pith_zone"
	themeCookie = "pith_theme"

	// maxCookie bounds a cookie's value. Browsers drop a cookie whose name and value exceed 4,096
	// bytes.
	maxCookie = 4000
)

func (c *request) cookie(name string) string {
	if cookie, err := c.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie sets an HttpOnly cookie that is limited to the dashboard's path. It is Secure unless
// the browser is on plain HTTP, where a Secure cookie would be rejected.
func (c *request) setCookie(name, value string, age time.Duration) {
	origin := c.r.Header.Get("Origin")
	if !strings.HasPrefix(origin, "http") {
		origin = c.Home.String()
	}
	http.SetCookie(c.w, &http.Cookie{
		Name: name, Value: value, Path: c.path("/"), MaxAge: int(age / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.r.TLS != nil || strings.HasPrefix(origin, "https:"),
	})
}

func (c *request) clearCookie(name string) {
	http.SetCookie(c.w, &http.Cookie{Name: name, Path: c.path("/"), MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}
