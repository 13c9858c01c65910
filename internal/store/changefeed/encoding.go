package changefeed

import (
	"database/sql"
	"encoding/binary"

	"pith/internal/base/varint"
	"pith/internal/lookup/resolve"
)

// feedFormat is the first byte of a commit's encoded changes. Each change follows as its version and its
// key's length, both varints, and then the key.
const feedFormat = 1

func packChanges(changes []resolve.Change) []byte {
	data := []byte{feedFormat}
	for _, c := range changes {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(c.Version)), uint64(len(c.Key)))
		data = append(data, c.Key...)
	}
	return data
}

func unpackChanges(data []byte) (changes []resolve.Change, _ error) {
	r := varint.NewReader(data)
	for r.Require(r.Byte() == feedFormat); r.More(); {
		version := r.Uvarint()
		changes = append(changes, resolve.Change{Key: string(r.Bytes(r.Uvarint())), Version: int64(version)})
	}
	if r.Failed() {
		return nil, errBadFeed
	}
	return changes, nil
}

const selectCommits = "SELECT seq, follows, mark, changes FROM feed"

func scanCommit(rows *sql.Rows) (commit resolve.Commit, err error) {
	var data []byte
	if err := rows.Scan(&commit.Seq, &commit.Follows, &commit.Mark, &data); err != nil {
		return commit, err
	}
	commit.Changes, err = unpackChanges(data)
	return commit, err
}
