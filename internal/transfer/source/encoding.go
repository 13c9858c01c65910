package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pith/internal/fault"
	"pith/internal/transfer/scratch"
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

// decode returns the file as UTF-8. Bytes that are no text come out as U+FFFD.
func (f *File) decode(raw *scratch.File) (io.Reader, error) {
	head, _ := bufio.NewReader(raw.Reader()).Peek(512)
	e := f.encoding
	switch {
	case bytes.HasPrefix(head, []byte("\uFEFF")):
		e = utf.UTF8
	case bytes.HasPrefix(head, []byte("\xFF\xFE")), e == nil && zeroAtEverySecond(head, 1):
		e = utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xFE\xFF")), e == nil && zeroAtEverySecond(head, 0):
		e = utf.UTF16(utf.BigEndian, utf.IgnoreBOM)
	case e == nil:
		var err error
		if e, err = detectEncoding(raw.Reader()); err != nil {
			return nil, err
		}
		if e != utf.UTF8 {
			f.Notes = append(f.Notes, "The file is not UTF-8, and was read as Windows-1252. If accents come out wrong, pass --encoding.")
		}
	}
	f.Encoding, _ = ianaindex.IANA.Name(e)
	return transform.NewReader(raw.Reader(), utf.BOMOverride(e.NewDecoder())), nil
}

func zeroAtEverySecond(head []byte, offset int) bool {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	return zeros[offset] > len(head)/4 && zeros[1-offset] < len(head)/8
}

// detectEncoding chooses between UTF-8 and Windows-1252. Any bytes are valid in the latter, so it
// is chosen only where they read as Western European text.
func detectEncoding(r io.Reader) (encoding.Encoding, error) {
	in := bufio.NewReaderSize(r, 64<<10)
	var run []byte // of bytes past ASCII
	var before byte
	var brokenLine, validLine, oddLine int
	for line := 1; ; {
		c, err := in.ReadByte()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, scratch.Failure(err)
		}
		if c >= utf8.RuneSelf && (len(run) < 64 || len(run) < 128 && !utf8.RuneStart(c)) {
			run = append(run, c)
			continue
		}
		if len(run) > 0 {
			if utf8.Valid(run) {
				firstAt(&validLine, line)
			} else if firstAt(&brokenLine, line); !looksWestern(before, run, c) {
				firstAt(&oddLine, line)
			}
		}
		if run, before = run[:0], c; c >= utf8.RuneSelf {
			run = append(run, c)
		} else if c == '\n' {
			line++
		}
		if err != nil {
			break
		}
	}
	switch {
	case brokenLine == 0:
		return utf.UTF8, nil
	case oddLine > 0 && validLine == 0:
		return nil, fault.Bad("encoding", "line %d is not UTF-8, and does not read as Windows-1252; pass --encoding, such as windows-1251, windows-1250, macintosh, shift_jis or gbk", oddLine)
	case validLine > 0:
		return nil, fault.Bad("encoding", "line %d is not UTF-8, though line %d could be; pass --encoding, such as utf-8, windows-1252 or gbk", brokenLine, validLine)
	}
	return charmap.Windows1252, nil
}

func firstAt(first *int, line int) {
	if *first == 0 {
		*first = line
	}
}

// looksWestern judges a run of bytes past ASCII. Other scripts make long runs, and other Latin
// code pages put signs and capitals in the middle of words.
func looksWestern(before byte, run []byte, after byte) bool {
	isSmall := func(c byte) bool { return 'a' <= c && c <= 'z' }
	letters := 0
	for _, c := range run {
		r := charmap.Windows1252.DecodeByte(c)
		if unicode.IsLetter(r) {
			letters++
		}
		midWord := isSmall(before) && isSmall(after)
		if r == utf8.RuneError || unicode.IsControl(r) || midWord && !unicode.IsLower(r) && !strings.ContainsRune("‘’´–—…·•«»®™×\u00A0\u00AD", r) {
			return false
		}
	}
	return letters < 3 && len(run) < 4
}
