// Package qr draws QR codes as PNG, as SVG and for a terminal: always black on white,
// with the quiet zone that scanners need.
package qr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	goqr "github.com/piglig/go-qr"
)

// MinSize and MaxSize bound an image's side, in pixels. Any other size is an error.
const (
	MinSize = 64
	MaxSize = 4096
)

// quietZone is the blank border that the standard asks for, in modules.
const quietZone = 4

// ErrTooLong means that not even the largest QR code holds the text.
var ErrTooLong = errors.New("too long for a QR code, which holds about 2,950")

// symbol is a QR code inside its quiet zone.
type symbol struct{ code *goqr.QrCode }

// encode uses medium error correction, or more where that needs no larger code,
// and low only for a text that would not fit otherwise.
func encode(text string) (symbol, error) {
	segments, err := segmentsOf(text)
	if err != nil {
		return symbol{}, err
	}
	code, err := goqr.EncodeStandardSegments(segments, goqr.Medium)
	if errors.Is(err, goqr.ErrDataTooLong) {
		code, err = goqr.EncodeStandardSegments(segments, goqr.Low)
	}
	if errors.Is(err, goqr.ErrDataTooLong) {
		return symbol{}, fmt.Errorf("a text of %d bytes is %w", len(text), ErrTooLong)
	}
	return symbol{code}, err
}

// segmentsOf marks non-ASCII text as UTF-8. Without the mark, some scanners read "é" as Big5.
func segmentsOf(text string) ([]*goqr.QrSegment, error) {
	segments, err := goqr.MakeSegments(text)
	if err != nil || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return segments, err
	}
	const utf8Assignment = 26
	mark, err := goqr.MakeEci(utf8Assignment)
	return slices.Insert(segments, 0, mark), err
}

// side is the width and height in modules.
func (s symbol) side() int { return s.code.Size() + 2*quietZone }

// dark is false anywhere outside the code.
func (s symbol) dark(x, y int) bool { return s.code.Module(x-quietZone, y-quietZone) }

func checkSize(size int) error {
	if size < MinSize || size > MaxSize {
		return fmt.Errorf("a QR code's size must be from %d to %d pixels, not %d", MinSize, MaxSize, size)
	}
	return nil
}
