package title

import (
	"bytes"
	"cmp"
	"mime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"pith/internal/link"
)

// Of returns the title of a page, or of its first part, as one line that fits a link.
func Of(page []byte, contentType string) string {
	text, err := encodingOf(page, contentType).NewDecoder().Bytes(page)
	if err != nil {
		return ""
	}
	h := scan(text)
	return cmp.Or(oneLine(h.title), oneLine(h.shared))
}

// encodingOf asks a byte order mark, the header, the page and then the bytes. The library alone
// would stop at 1,024 bytes, and take a UTF-8 page that starts with ASCII for Windows-1252.
func encodingOf(page []byte, contentType string) encoding.Encoding {
	if e, _, certain := charset.DetermineEncoding(page, contentType); certain {
		return e
	}
	h := scan(page)
	// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
	if e, name := charset.Lookup(h.charset); e != nil && !strings.HasPrefix(name, "utf-16") {
		return e
	}
	if utf8.ValidString(h.title + h.shared) {
		return encoding.Nop
	}
	return charmap.Windows1252
}

// head is what a page says of itself.
type head struct{ title, shared, charset string }

func scan(page []byte) (h head) {
	tokens := html.NewTokenizer(bytes.NewReader(page))
	drawings, inTitle, text := 0, false, ""
	for tokens.Next() != html.ErrorToken && (h.title == "" || h.charset == "") {
		t := tokens.Token()
		switch {
		case t.DataAtom == atom.Svg && t.Type == html.StartTagToken:
			drawings++
		case t.DataAtom == atom.Svg && t.Type == html.EndTagToken:
			drawings = max(0, drawings-1)
		case t.DataAtom == atom.Meta:
			h.readMeta(t.Attr)
		case t.DataAtom == atom.Title && drawings == 0:
			if inTitle = t.Type == html.StartTagToken; !inTitle { // a title that was cut off has no end tag
				h.title = cmp.Or(h.title, text)
			}
		case inTitle:
			text = t.Data
		}
	}
	return h
}

func (h *head) readMeta(attributes []html.Attribute) {
	value := func(name string) string {
		for _, a := range attributes {
			if a.Key == name {
				return a.Val
			}
		}
		return ""
	}
	h.charset = cmp.Or(h.charset, value("charset"))
	if strings.EqualFold(value("http-equiv"), "content-type") {
		_, parameters, _ := mime.ParseMediaType(value("content"))
		h.charset = cmp.Or(h.charset, parameters["charset"])
	}
	if value("property") == "og:title" {
		h.shared = cmp.Or(h.shared, value("content"))
	}
}

func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && (r == utf8.RuneError || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text)
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > link.MaxTitle {
		line = append(line[:link.MaxTitle-1], '…')
	}
	return string(line)
}
