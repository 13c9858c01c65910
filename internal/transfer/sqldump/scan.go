package sqldump

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"
)

// versionedZone matches the versioned comment in which mysqldump sets the time zone. MySQL executes
// such comments.
var versionedZone = regexp.MustCompile(`(?i)^\*!\d+ SET TIME_ZONE`)

type kind int

const (
	end    kind = iota
	word        // a keyword, a bare name or a number
	name        // in backquotes
	text        // a string, unescaped
	symbol      // any other character
)

type token struct {
	kind kind
	text string
	line int
	long bool // longer than maxValue, and truncated
}

func (t token) is(s string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, s)
}

// scanner splits MySQL's SQL into tokens. After an error it returns only end tokens.
type scanner struct {
	in     *bufio.Reader
	line   int
	buffer []byte
	err    error
	// inside is set if the input ended within a string or a comment.
	inside bool
}

func (s *scanner) read() (c byte, ok bool) {
	if s.err != nil {
		return 0, false
	}
	if c, s.err = s.in.ReadByte(); c == '\n' || c == '\r' && s.peek() != '\n' {
		s.line++
	}
	return c, s.err == nil
}

// peek returns 0 at the end.
func (s *scanner) peek() byte {
	if next, err := s.in.Peek(1); err == nil {
		return next[0]
	}
	return 0
}

func (s *scanner) keep(c byte) {
	if len(s.buffer) <= maxValue {
		s.buffer = append(s.buffer, c)
	}
}

func (s *scanner) next() token {
	for {
		t := token{line: s.line}
		c, ok := s.read()
		s.buffer = s.buffer[:0]
		switch {
		case !ok:
			return t
		case c <= ' ':
			continue
		case c == '#', c == '-' && s.peek() == '-':
			for ok && c != '\n' && c != '\r' {
				c, ok = s.read()
			}
			continue
		case c == '/' && s.peek() == '*':
			if ahead, _ := s.in.Peek(24); versionedZone.Match(ahead) {
				_, _ = s.in.Discard(bytes.IndexByte(ahead, ' ')) // cannot fail: the bytes are buffered
			} else {
				s.skipComment()
			}
			continue
		case c == '`':
			t.kind = name
			s.quoted(c)
		case c == '\'', c == '"':
			t.kind = text
			s.quoted(c)
		case isWordByte(c):
			t.kind = s.word(c)
		default:
			t.kind, s.buffer = symbol, append(s.buffer, c)
		}
		t.text, t.long = string(s.buffer), len(s.buffer) > maxValue
		return t
	}
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// word reads a word, or a hexadecimal string in the form 0x41 or x'41'.
func (s *scanner) word(first byte) kind {
	for s.keep(first); isWordByte(s.peek()); {
		c, _ := s.read()
		s.keep(c)
	}
	digits, isHex := strings.CutPrefix(string(s.buffer), "0x")
	if len(s.buffer) == 1 && first|0x20 == 'x' && s.peek() == '\'' {
		quote, _ := s.read()
		s.buffer = s.buffer[:0]
		s.quoted(quote)
		digits, isHex = string(s.buffer), true
	}
	if !isHex || len(s.buffer) > maxValue {
		return word
	}
	if decoded, err := hex.DecodeString(digits); err == nil {
		s.buffer = append(s.buffer[:0], decoded...)
	}
	return text
}

func (s *scanner) skipComment() {
	s.read()
	for c, ok := s.read(); ok; c, ok = s.read() {
		if c == '*' && s.peek() == '/' {
			s.read()
			return
		}
	}
	s.inside = true
}

func (s *scanner) quoted(quote byte) {
	for c, ok := s.read(); ok; c, ok = s.read() {
		switch {
		case c == quote && s.peek() != quote:
			return
		case c == quote:
			s.read()
		case c == '\\' && quote != '`':
			c, _ = s.read()
			if i := strings.IndexByte("0bnrtZ", c); i >= 0 {
				c = "\x00\b\n\r\t\x1a"[i]
			} else if c == '%' || c == '_' { // MySQL keeps these two escaped, for LIKE
				s.keep('\\')
			}
		}
		s.keep(c)
	}
	s.inside = true
}
