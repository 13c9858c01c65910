package changefeed

import (
	"database/sql"
	"encoding/binary"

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

const selectCommits = "SELECT seq, follows, mark, changes FROM feed"

func scanCommit(rows *sql.Rows) (commit resolve.Commit, err error) {
	var data []byte
	if err := rows.Scan(&commit.Seq, &commit.Follows, &commit.Mark, &data); err != nil {
		return commit, err
	}
	if len(data) == 0 || data[0] != feedFormat {
		return commit, errBadFeed
	}
	for data = data[1:]; len(data) > 0; {
		version, n := binary.Uvarint(data)
		if n <= 0 {
			return commit, errBadFeed
		}
		length, m := binary.Uvarint(data[n:])
		if m <= 0 || length > uint64(len(data)-n-m) {
			return commit, errBadFeed
		}
		data = data[n+m:]
		commit.Changes = append(commit.Changes, resolve.Change{Key: string(data[:length]), Version: int64(version)})
		data = data[length:]
	}
	return commit, nil
}
