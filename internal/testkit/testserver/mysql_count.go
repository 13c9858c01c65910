package testserver

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// statementLog is the slow query log, with a threshold of zero. The digests in
// performance_schema would be simpler, but both MariaDB and MySQL leave prepared statements
// out of them, so any bound on a client that prepares would hold trivially.
const statementLog = "statements.log"

// count reads entries of this form, where the "use" line appears only on a change of database:
//
//	# User@Host: pith[pith] @ [127.0.0.1]
//	# Query_time: 0.000210
//	use name;
//	SET timestamp=1767225600;
//	SELECT 1;
func (mysqlEngine) count(t testing.TB, s *SQL, database, like string) int64 {
	t.Helper()
	log, err := os.ReadFile(s.dir.path(statementLog))
	must(t, "read the statement log", err)
	pattern := likePattern(normalise(like))

	var count int64
	var current string
	for entry := range strings.SplitSeq(string(log), "\n# User@Host:") {
		header, body, _ := strings.Cut(entry, "\nSET ")
		if _, use, found := strings.Cut(header, "\nuse "); found {
			current = strings.Trim(use, "`;")
		}
		_, body, _ = strings.Cut(body, "\n")
		statement, _, complete := strings.Cut(body+"\n", ";\n")
		if !complete || current != database || strings.HasPrefix(statement, "# administrator command") {
			continue
		}
		if pattern.MatchString(normalise(statement)) {
			count++
		}
	}
	return count
}

func likePattern(like string) *regexp.Regexp {
	// QuoteMeta has doubled the backslash with which LIKE escapes a wildcard.
	wildcards := strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")
	return regexp.MustCompile("(?i)^" + wildcards.Replace(regexp.QuoteMeta(like)) + "$")
}
