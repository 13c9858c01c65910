package e2e_test

import (
	"bytes"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The mix's addresses share two beginnings, so that a few searches cover them all.
const (
	mixIPv4, mixIPv4Bytes = "203.0.113.", "\xcb\x00\x71"
	mixIPv6, mixIPv6Bytes = "2001:db8:a1b2:c3d4:", "\x20\x01\x0d\xb8\xa1\xb2\xc3\xd4"
	mixIPv4Count          = 250
)

func mixAddress(i int) netip.Addr {
	if i < mixIPv4Count {
		return netip.MustParseAddr(fmt.Sprint(mixIPv4, i+1))
	}
	return netip.MustParseAddr(fmt.Sprintf("%s:%x", mixIPv6, i))
}

var addressForms = map[string]string{
	"IPv4 text": mixIPv4, "IPv4 in 16 bytes": "\x00\x00\x00\x00\xff\xff" + mixIPv4Bytes,
	"IPv6 text": mixIPv6, "IPv6 bytes": mixIPv6Bytes, "IPv6 hex": hex.EncodeToString([]byte(mixIPv6Bytes)),
}

// addressSearch notes the forms in which it has seen the mix's addresses.
type addressSearch struct {
	found map[string]bool
	short map[byte]bool
}

func (s *addressSearch) look(data []byte) {
	for form, needle := range addressForms {
		if bytes.Contains(data, []byte(needle)) {
			s.found[form] = true
		}
	}
	for _, rest, _ := bytes.Cut(data, []byte(mixIPv4Bytes)); len(rest) > 0; _, rest, _ = bytes.Cut(rest, []byte(mixIPv4Bytes)) {
		// Any four bytes may turn up by chance among millions of hashes, but not those of half the addresses.
		if s.short[rest[0]] = true; len(s.short) > mixIPv4Count/2 {
			s.found["IPv4 in 4 bytes"] = true
		}
	}
}

func (s *addressSearch) lookInFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	const overlap = 64
	buffer := make([]byte, 1<<18)
	for offset := int64(0); err == nil; offset += int64(len(buffer) - overlap) {
		var n int
		n, err = file.ReadAt(buffer, offset)
		s.look(buffer[:n])
	}
	return err
}

// addressesIn returns the forms in which an address is in the nodes' logs or in a file under dir.
func addressesIn(t *testing.T, c *cluster, dir string) []string {
	t.Helper()
	s := &addressSearch{found: map[string]bool{}, short: map[byte]bool{}}
	for _, n := range c.nodes {
		s.look([]byte(n.log.String()))
	}
	succeed(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = s.lookInFile(path)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) { // a running server removes files
			return nil
		}
		return err
	}))
	return slices.Sorted(maps.Keys(s.found))
}

// expectNoAddress searches, and then plants addresses in the database to show that it would have found them.
func expectNoAddress(t *testing.T, c *cluster, dir string, db *sql.DB, blobType string) {
	t.Helper()
	same(t, "addresses found", addressesIn(t, c, dir), nil)

	v4, v6 := mixAddress(0), mixAddress(mixIPv4Count)
	long := v4.As16()
	planted := fmt.Appendf(nil, "%s %s %x %s %s", v4, v6, v6.AsSlice(), v6.AsSlice(), long[:])
	for i := range mixIPv4Count {
		planted = append(planted, mixAddress(i).AsSlice()...)
	}
	_, err := db.Exec("CREATE TABLE planted (address " + blobType + ")")
	succeed(t, err)
	mark := "?"
	if strings.HasPrefix(c.db, "postgres") {
		mark = "$1"
	}
	for range 2 { // one may be split between two pages of a log
		_, err = db.Exec("INSERT INTO planted VALUES ("+mark+")", planted)
		succeed(t, err)
	}
	same(t, "planted addresses found", addressesIn(t, c, dir), []string{"IPv4 in 16 bytes", "IPv4 in 4 bytes", "IPv4 text", "IPv6 bytes", "IPv6 hex", "IPv6 text"})
}
