package link

import (
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
)

// WordsPath takes the words of an address bar in its query, and answers as the link that they name.
const WordsPath = "/-/go"

// TakesPaths reports whether the link also answers the paths under its keys. c may be nil.
func (c *Controls) TakesPaths() bool { return c != nil && (c.ForwardPath || c.Template) }

// PathsField names the field that makes the link take paths, for errors.
func (c *Controls) PathsField() string {
	if c.Template {
		return "template"
	}
	return "forward_path"
}

// PathControls returns the controls that decide whether l takes paths, as they would be after the edit f.
func (f *Fields) PathControls(l *Link) *Controls {
	c := &Controls{ForwardPath: l.ForwardPath, Template: l.Template}
	assign(&c.ForwardPath, f.ForwardPath)
	assign(&c.Template, f.Template)
	return c
}

// spellParameters stores a template's destinations with readable braces, and any other link's as they are normalised.
// So turning Template on or off gives the same link as making it that way.
func (l *Link) spellParameters() {
	l.rewriteInPlace(func(_, url string) string {
		if l.Template {
			return string(weburl.AsTemplate(url))
		}
		return weburl.Template(url).Literal()
	})
}

func (l *Link) checkTemplate() error {
	if !l.Template {
		return nil
	}
	for field, url := range l.Destinations() {
		if err := weburl.Template(url).Check(); err != nil {
			return fault.Bad(field, "%v", err)
		}
	}
	return nil
}
