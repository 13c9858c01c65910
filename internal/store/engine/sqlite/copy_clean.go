package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// cleanCopy zeroes the unallocated space of each page in a file that VACUUM INTO has made, so that a later
// purge leaves no text there. cleanVFS cannot do that during the copy: it needs the file's header, which
// VACUUM writes last.
func cleanCopy(ctx context.Context, path string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var size [2]byte
	if _, err := file.ReadAt(size[:], 16); err != nil {
		return err
	}
	page := make([]byte, binary.BigEndian.Uint16(size[:]))
	if !typesAreCertain(file, len(page)) {
		return nil
	}
	for offset := int64(len(page)); ctx.Err() == nil; offset += int64(len(page)) {
		if _, err := file.ReadAt(page, offset); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if from, to := unallocated(page); bytes.Count(page[from:to], []byte{0}) < to-from {
			clear(page[from:to])
			if _, err := file.WriteAt(page, offset); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
