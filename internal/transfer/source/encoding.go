package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pith/internal/base/fault"
)

// Encoding is a character encoding that a menu can offer.
type Encoding struct {
	Name   string // for Options.Encoding
	Script string // what it is used for, in English
}

// Encodings returns the common encodings other than UTF-8, which is the default.
func Encodings() []Encoding {
	return []Encoding{
		{"windows-1252", "Western European"}, {"macintosh", "Western European, Mac"},
		{"windows-1250", "Central European"}, {"iso-8859-2", "Central European, ISO"},
		{"windows-1257", "Baltic"}, {"windows-1251", "Cyrillic"}, {"koi8-r", "Cyrillic, KOI8"},
		{"windows-1253", "Greek"}, {"windows-1254", "Turkish"}, {"windows-1255", "Hebrew"}, {"windows-1256", "Arabic"},
		{"windows-874", "Thai"}, {"windows-1258", "Vietnamese"},
		{"shift_jis", "Japanese"}, {"euc-jp", "Japanese, EUC"}, {"gb18030", "Simplified Chinese"}, {"big5", "Traditional Chinese"}, {"euc-kr", "Korean"},
		{"utf-16le", "Unicode, little-endian"}, {"utf-16be", "Unicode, big-endian"},
	}
}

func encodingNamed(name string) encoding.Encoding {
	if e, err := htmlindex.Get(name); err == nil {
		return e
	}
	e, _ := ianaindex.IANA.Encoding(name) // nil if unknown
	return e
}

// decode returns the file as UTF-8. A byte order mark overrides the chosen encoding. Invalid bytes
// are an error if no encoding was chosen, and otherwise become U+FFFD.
func (f *File) decode(in *bufio.Reader) (io.Reader, error) {
	var chosen, check transform.Transformer = transform.Nop, encoding.UTF8Validator
	if f.Encoding = "UTF-8"; f.encoding != nil {
		f.Encoding, _ = ianaindex.IANA.Name(f.encoding) // "" if it has no IANA name
		chosen, check = f.encoding.NewDecoder(), unicode.UTF8.NewDecoder()
	}
	start, _ := in.Peek(4) // the next read returns any error
	for mark, name := range map[string]string{"\uFEFF": "UTF-8", "\xFF\xFE": "UTF-16LE", "\xFE\xFF": "UTF-16BE"} {
		if bytes.HasPrefix(start, []byte(mark)) {
			f.Encoding = name
		}
	}
	if f.Encoding == "UTF-8" && bytes.Contains(start, []byte{0}) { // NUL is valid UTF-8, but suggests UTF-16
		return nil, notUTF8(1, "utf-16le or utf-16be")
	}
	return &lineErrorReader{r: transform.NewReader(in, transform.Chain(unicode.BOMOverride(chosen), check)), line: 1}, nil
}

func notUTF8(line int, examples string) error {
	return fault.Bad("encoding", "line %d is not UTF-8; save the file as UTF-8, or pass --encoding, such as %s", line, examples)
}

// lineErrorReader adds the line number to the error for invalid UTF-8.
type lineErrorReader struct {
	r    io.Reader
	line int
	last byte
}

func (l *lineErrorReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	for _, c := range p[:n] {
		if c == '\r' || c == '\n' && l.last != '\r' {
			l.line++
		}
		l.last = c
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = notUTF8(l.line, "windows-1252 (Western European), windows-1250 (Central European), windows-1251 (Cyrillic) or shift_jis")
	}
	return n, err
}
