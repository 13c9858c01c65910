package table

import (
	"archive/zip"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"pith/internal/fault"
)

const (
	maxUnzipped = 2 << 30
	// maxInMemory bounds the parts of a workbook that the library does not keep on disk.
	maxInMemory = 64 << 20
	// onDiskFrom is the size from which it keeps a sheet or the shared texts there.
	onDiskFrom = 4 << 20
)

var errDamaged error = fault.Bad("", "the workbook is damaged; save it again, or as CSV")

// Workbook is an xlsx file. What is wrong with it is a fault.Invalid.
type Workbook struct {
	file *excelize.File
	open []*excelize.Rows
}

// OpenWorkbook reads the file at path, and may unpack parts of it into folder.
func OpenWorkbook(path, folder string) (_ *Workbook, err error) {
	defer survive(&err)
	if err := checkParts(path); err != nil {
		return nil, err
	}
	file, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: onDiskFrom, TmpDir: folder})
	if err != nil {
		return nil, errDamaged
	}
	return &Workbook{file: file}, nil
}

// survive turns a panic of the library, which trusts the indexes in a file, into an error.
func survive(err *error) {
	if recover() != nil {
		*err = errDamaged
	}
}

func checkParts(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return errDamaged
	}
	defer archive.Close()
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, "workbook.xml") }) {
		return fault.Bad("", "the file is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV")
	}
	var inMemory, all uint64
	for _, part := range archive.File {
		name, size := strings.ToLower(part.Name), min(part.UncompressedSize64, maxUnzipped+1)
		if all += size; size <= onDiskFrom || !strings.HasPrefix(name, "xl/worksheets/sheet") && name != "xl/sharedstrings.xml" {
			inMemory += size
		}
	}
	if all > maxUnzipped || inMemory > maxInMemory {
		return fault.Bad("", "the workbook unpacks to more than the limit of %d GiB, or %d MiB besides its cells; save the sheet as CSV", maxUnzipped>>30, maxInMemory>>20)
	}
	return nil
}

// Sheets returns the names of the sheets, in order.
func (w *Workbook) Sheets() []string { return w.file.GetSheetList() }

// From1904 reports whether the workbook counts its days from 1904, as old Macs did.
func (w *Workbook) From1904() bool {
	properties, err := w.file.GetWorkbookProps()
	return err == nil && properties.Date1904 != nil && *properties.Date1904
}

// Rows reads a sheet from its start. A date comes as its number of days, whatever the sheet shows.
func (w *Workbook) Rows(sheet string) (_ Rows, err error) {
	defer survive(&err)
	s := &sheetRows{}
	for _, rows := range []**excelize.Rows{&s.stored, &s.shown} {
		if *rows, err = w.file.Rows(sheet); err != nil {
			return nil, errDamaged
		}
		w.open = append(w.open, *rows)
	}
	return s, nil
}

// Close ends all reading.
func (w *Workbook) Close() error {
	for _, rows := range w.open {
		_ = rows.Close() // repeats what Next has reported
	}
	return w.file.Close()
}

// sheetRows reads a sheet twice over, since a key such as 0042 may be stored as 42 and a format.
type sheetRows struct {
	stored, shown *excelize.Rows
	line          int
}

func (s *sheetRows) Next() (row Row, err error) {
	defer survive(&err)
	if !s.stored.Next() || !s.shown.Next() {
		if s.stored.Error() != nil {
			return row, errDamaged
		}
		return row, io.EOF
	}
	s.line++
	cells, err := s.stored.Columns(excelize.Options{RawCellValue: true})
	shown, err2 := s.shown.Columns(excelize.Options{})
	if err != nil || err2 != nil {
		return row, errDamaged
	}
	size := 0
	for i, text := range cells {
		if size += len(text); i < len(shown) && text != "" && strings.TrimLeft(shown[i], "0") == text {
			cells[i] = shown[i]
		}
	}
	if size > MaxRow {
		return Row{Line: s.line, Fault: ErrLong}, nil
	}
	return Row{Line: s.line, Cells: cells}, nil
}
