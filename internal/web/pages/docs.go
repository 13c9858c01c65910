package pages

import (
	"embed"
	"io/fs"
	"net/http"
)

// static/swagger-ui is swagger-ui-dist 5.36.0, unchanged, with its licence.
//
//go:embed static
var static embed.FS

const docsPolicy = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

// Docs serves the interactive API reference.
func Docs(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", docsPolicy)
	http.ServeFileFS(w, r, static, "static/docs.html")
}

// Static serves the embedded file called name.
func (p *Pages) Static(w http.ResponseWriter, r *http.Request, name string) {
	name = "static/" + name
	if info, err := fs.Stat(static, name); err != nil || info.IsDir() {
		p.Status(w, r, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Security-Policy", docsPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "max-age=3600")
	http.ServeFileFS(w, r, static, name)
}
