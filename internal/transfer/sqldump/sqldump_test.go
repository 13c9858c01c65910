package sqldump

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pith/internal/base/fault"
)

func readAll(dump string) (rows []Row, err error) {
	err = Read(strings.NewReader(dump), func(r Row) error {
		rows = append(rows, r)
		return nil
	})
	return rows, err
}

const dump = `/*M!999999\- enable the sandbox mode */
-- it's a comment; INSERT INTO no VALUES (1);
CREATE TABLE IF NOT EXISTS ~t~ (~a~ varchar(10) DEFAULT 'x,y', ~key~ decimal(4,2), PRIMARY KEY (~a~, ~key~)) ENGINE=InnoDB;
INSERT INTO ~t~ VALUES ('it''s \'a\'\n\\',-1.5),
(NULL,_binary 'b;)'),(0xC3BC,X'41'),(NOW(),2);
# another
mysqldump: [Warning] stray text
insert ignore into db.u (c) value ("d") ON DUPLICATE KEY UPDATE c = VALUES(c);
`

func TestRowsComeWithTheirColumnsAndLines(t *testing.T) {
	rows, err := readAll(strings.ReplaceAll(dump, "~", "`"))
	var got []string
	for _, r := range rows {
		if r.Fault != nil {
			r.Values = nil
		}
		got = append(got, fmt.Sprintf("%d %s%v %q", r.Line, r.Table, r.Columns, r.Values))
	}
	want := []string{`4 t[a key] ["it's 'a'\n\\" "-1.5"]`, `5 t[a key] ["" "b;)"]`, `5 t[a key] ["ü" "A"]`, `5 t[a key] []`, `8 u[c] ["d"]`}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %s, %v", strings.Join(got, "\n"), err)
	}
}

func TestADumpCutWithinAnInsertIsRefused(t *testing.T) {
	const whole = "INSERT INTO t (a, b) VALUES ('x', 1),\n('y', 2);"
	for n := len("INSERT"); n < len(whole); n++ {
		if _, err := readAll(whole[:n]); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q gave %v", whole[:n], err)
		}
	}
}

// Any text gives rows or a fault that can be shown, and any value comes back as MySQL would write it.
func FuzzRead(f *testing.F) {
	f.Add(strings.ReplaceAll(dump, "~", "`"))
	f.Add("create table t (")
	escaper := strings.NewReplacer(`\`, `\\`, `'`, `\'`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", `\0`, "\x1a", `\Z`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := readAll(text); err != nil && !fault.Is(err, fault.Invalid) {
			t.Fatal(err)
		}
		rows, err := readAll("INSERT INTO t VALUES (1,'" + escaper.Replace(text) + "'),(2,'');")
		if err != nil || len(rows) != 2 || rows[0].Fault == nil && !slices.Equal(rows[0].Values, []string{"1", text}) {
			t.Fatalf("got %+v, %v", rows, err)
		}
	})
}
