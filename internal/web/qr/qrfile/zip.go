package qrfile

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"pith/internal/transfer/formula"
	"pith/internal/transfer/scratch"
)

// maxNameBytes leaves room for a number and an ending within a file system's 255.
const maxNameBytes = 200

// deviceName matches the names that Windows gives to no file.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// writeZip writes an image for each code, and then the index, whose rows wait in a temporary file.
func (j *job) writeZip(ctx context.Context, w io.Writer, each codes) error {
	rows, err := scratch.NewFile()
	if err != nil {
		return err
	}
	defer rows.Close()
	files, index, taken, now := zip.NewWriter(w), csv.NewWriter(rows), names{}, j.Links.Finder.Now()
	add := func(name string, method uint16) (io.Writer, error) {
		return files.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: now})
	}
	method := zip.Deflate
	if j.Image == PNG {
		method = zip.Store
	}
	// Without a byte order mark, Excel would not read it as UTF-8.
	_ = index.Write([]string{"\uFEFFfile", "short_url", "key", "domain", "title", "external_id"}) // Error reports it below
	err = each(ctx, func(c code) error {
		image, err := j.draw(ctx, c, j.Image)
		if err != nil {
			return err
		}
		name := taken.next(c.Domain, c.key) + "." + j.Image
		file, err := add(name, method)
		if err != nil {
			return err
		}
		_, err = file.Write(image)
		return cmp.Or(err, index.Write([]string{name, c.shortURL(), formula.Guard(c.key), j.Links.HostOf(c.Domain), formula.Guard(c.Title), formula.Guard(c.ExternalID)}))
	})
	if index.Flush(); cmp.Or(err, index.Error()) != nil {
		return cmp.Or(err, index.Error())
	}
	file, err := add("index.csv", zip.Deflate)
	if err == nil {
		_, err = io.Copy(file, rows.Reader())
	}
	if err != nil {
		return err
	}
	return files.Close()
}

// names counts the uses of each name, as a file system that ignores case sees it. There, unpacking aB and Ab
// would leave one file, and put the wrong code on a card.
type names map[string]int

// next returns a name for a key that is safe on any system, and in a spreadsheet's cell. The keys of a domain other
// than the first one are in a folder.
func (n names) next(domain, key string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.So) || strings.ContainsRune("-_.", r) {
			return r
		}
		return '-'
	}, key)
	name = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	if strings.IndexAny(name, "-.") == 0 || deviceName.MatchString(name) {
		name = "_" + name
	}
	if domain != "" {
		name = domain + "/" + name
	}
	folded := cases.Fold().String(norm.NFKD.String(name))
	if n[folded]++; n[folded] > 1 {
		return fmt.Sprintf("%s~%d", name, n[folded]) // no other name has a ~
	}
	return name
}
