package scratch

import (
	"bufio"
	"encoding/binary"
	"errors"
)

const offsetBytes = 8

// List is a list of texts in temporary files: one has the texts, and the other where each starts and ends.
type List struct {
	texts, offsets       *File
	textsOut, offsetsOut *bufio.Writer
	length               int
	size                 uint64
}

// NewList returns an empty List.
func NewList() (*List, error) {
	texts, err := NewFile()
	if err != nil {
		return nil, err
	}
	offsets, err := NewFile()
	if err != nil {
		return nil, errors.Join(err, texts.Close())
	}
	l := &List{texts: texts, offsets: offsets, textsOut: bufio.NewWriter(texts), offsetsOut: bufio.NewWriter(offsets)}
	return l, l.writeOffset() // into the buffer, which cannot fail
}

func (l *List) writeOffset() error {
	_, err := l.offsetsOut.Write(binary.LittleEndian.AppendUint64(l.offsetsOut.AvailableBuffer(), l.size))
	return err
}

// Len is the number of texts.
func (l *List) Len() int { return l.length }

// Append adds a text at the end.
func (l *List) Append(text string) error {
	if _, err := l.textsOut.Write([]byte(text)); err != nil { // WriteString would bypass File.Write
		return err
	}
	l.length, l.size = l.length+1, l.size+uint64(len(text))
	return l.writeOffset()
}

// At returns the text at an index below Len.
func (l *List) At(i int) (string, error) {
	if err := errors.Join(l.textsOut.Flush(), l.offsetsOut.Flush()); err != nil {
		return "", err
	}
	var bounds [2 * offsetBytes]byte
	if _, err := l.offsets.ReadAt(bounds[:], int64(i)*offsetBytes); err != nil {
		return "", Failure(err)
	}
	start, end := binary.LittleEndian.Uint64(bounds[:]), binary.LittleEndian.Uint64(bounds[offsetBytes:])
	text := make([]byte, end-start)
	_, err := l.texts.ReadAt(text, int64(start))
	return string(text), Failure(err)
}

// Close deletes the files.
func (l *List) Close() error { return errors.Join(l.texts.Close(), l.offsets.Close()) }
