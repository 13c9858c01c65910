package running

import (
	"slices"

	"pith/internal/analytics/block"
	"pith/internal/link"
)

// lastVisit identifies the visit at the cursor. A failover can lose commits, and other visits then take their
// IDs, so the cursor alone does not show that sums in memory still describe the database.
type lastVisit struct {
	id, at int64
	link   link.ID
	// block held the visit when it was last seen. Blocks' IDs are random, and so are never used again.
	block int64
}

// NoteLast remembers the visit at the Cursor, for StillValid. It takes the snapshot of the last Advance.
func (s *Sums) NoteLast(blocks Blocks) error {
	if s.cursor == Start || s.tooVaried || s.last.id == s.cursor {
		return nil
	}
	labels, err := blocks.Labels(nil, s.cursor-1)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(labels, func(l block.Label) bool { return l.LastID == s.cursor }); i >= 0 {
		labels = labels[i : i+1]
	}
	s.last, err = s.findLast(blocks, labels)
	return err
}

// StillValid reports whether a later snapshot still has the visit that NoteLast found, and so all those before it.
func (s *Sums) StillValid(blocks Blocks) (bool, error) {
	if s.cursor == Start || s.tooVaried {
		return true, nil
	}
	labels, err := blocks.Labels(block.Links{s.last.link}, s.cursor-1)
	if err != nil || slices.ContainsFunc(labels, func(l block.Label) bool { return l.ID == s.last.block }) {
		return err == nil, err
	}
	found, err := s.findLast(blocks, labels) // a merge may have moved it
	s.last.block = found.block
	return found.id == s.cursor && found == s.last, err
}

// findLast returns the zero value if none of the blocks has the visit at the cursor.
func (s *Sums) findLast(blocks Blocks, labels []block.Label) (found lastVisit, err error) {
	labels = slices.DeleteFunc(labels, func(l block.Label) bool { return l.FirstID > s.cursor })
	err = blocks.Read(labels, true, func(r *block.Reader) {
		for id, rows := range r.ByLink(r.Select(block.Selection{})) {
			if i := slices.IndexFunc(rows, func(row uint16) bool { return r.ID(row) == s.cursor }); i >= 0 {
				found = lastVisit{id: s.cursor, at: r.At(rows[i]), link: id, block: r.Label.ID}
			}
		}
	})
	return found, err
}
