package transfer

import (
	"fmt"

	"pith/internal/fault"
	"pith/internal/transfer/source"
)

// maxRemarks is how many errors a Summary keeps, and how many warnings.
const maxRemarks = 100

// Summary says what an import did or, in a dry run, would do.
type Summary struct {
	source.Description
	// Each link counts in one of these. A row with keys on two domains makes two links.
	Added, Updated, Unchanged, Differing, Failed int64
	// VisitsAdded are new, and VisitsKnown came with an earlier import. The rest of the file's
	// visits are for no link that came in, or could not be read.
	VisitsAdded, VisitsKnown int64
	Hosts                    []Host
	Errors, Warnings         int64
	Remarks                  []Remark
}

// Column is a column of the file, and what it was read as.
type Column = source.Column

// Remark is about one row.
type Remark struct {
	Line int
	Key  string // the row's main key, if it has one
	Text string
	// Error means that the row, or one of its keys, did not come in.
	Error bool
}

func (s *Summary) remark(w Watcher, r Remark) {
	count := &s.Warnings
	if r.Error {
		count = &s.Errors
	}
	r.Key = fmt.Sprintf("%.140s", r.Key)
	if *count++; *count <= maxRemarks {
		s.Remarks = append(s.Remarks, r)
	}
	w.Remark(r)
}

// textOf takes a fault, or the error of a record, whose text is the reader's own.
func textOf(err error) string {
	if fault.Is(err, fault.Internal) {
		return err.Error()
	}
	return fault.From(err).Text()
}
