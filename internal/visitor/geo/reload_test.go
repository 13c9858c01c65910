package geo_test

import (
	"bytes"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	"pith/internal/visitor/geo"
)

func country(db *geo.DB) string { return db.Lookup(netip.MustParseAddr("10.0.0.1")).Country }

func expectReload(t *testing.T, db *geo.DB, wantChanged bool, wantCountry string) {
	t.Helper()
	changed, err := db.Reload()
	if err != nil || changed != wantChanged || country(db) != wantCountry {
		t.Fatalf("Reload() = %v, %v, then %q; want %v, nil, then %q", changed, err, country(db), wantChanged, wantCountry)
	}
}

func unusableFiles() map[string][]byte {
	good := database(flat("SE"), flat("NO"), flat("DK"), flat("FI"))
	// Both children of each node are the next node: 2^31 paths through 31 nodes.
	tangled := database(make([][]byte, 32)...)
	for node := range 31 {
		tangled[8*node+3], tangled[8*node+7] = byte(node+1), byte(node+1)
	}
	return map[string][]byte{
		"empty":          {},
		"error page":     []byte("<h1>Not found</h1>"),
		"half-written":   good[:len(good)/2],
		"last byte lost": good[:len(good)-1],
		"zeroed tree":    append(make([]byte, 24), good[24:]...),
		"tangled tree":   tangled,
		"damaged record": bytes.Replace(good, flat("FI"), bytes.Repeat([]byte{0xff}, len(flat("FI"))), 1),
		"no countries":   database(object(field("autonomous_system_number", number(64496))), nil),
	}
}

func TestReloadNoticesARenamedFileOfTheSameSizeAndAge(t *testing.T) {
	db, path := open(t, database(flat("AT"), nil))
	old := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(path, old, old))
	expectReload(t, db, false, "AT")

	must(t, os.WriteFile(path+".new", database(flat("SE"), nil), 0o600))
	must(t, os.Chtimes(path+".new", old, old))
	must(t, os.Rename(path+".new", path))
	expectReload(t, db, true, "SE")
	expectReload(t, db, false, "SE")
}

func TestReloadNoticesAFileOverwrittenInPlace(t *testing.T) {
	db, path := open(t, database(flat("AT"), nil))
	old := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(path, old, old))
	expectReload(t, db, false, "AT")

	must(t, os.WriteFile(path, database(flat("SE"), nil), 0o600))
	expectReload(t, db, true, "SE")
	expectReload(t, db, false, "SE")
}

func TestUnusableFileKeepsTheOldDataAndIsReportedOnce(t *testing.T) {
	damages := map[string]func(path string) error{"missing": os.Remove}
	for name, data := range unusableFiles() {
		damages[name] = func(path string) error { return os.WriteFile(path, data, 0o600) }
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			db, path := open(t, database(flat("AT"), nil))
			must(t, damage(path))
			if changed, err := db.Reload(); changed || err == nil {
				t.Fatalf("Reload() = %v, %v", changed, err)
			}
			expectReload(t, db, false, "AT")
			expectReload(t, db, false, "AT")

			must(t, os.WriteFile(path, database(flat("SE"), nil), 0o600))
			expectReload(t, db, true, "SE")
		})
	}
}

func TestLookupsGoOnWhileTheFileIsCopiedOver(t *testing.T) {
	db, path := open(t, database(flat("AT"), nil))
	var readers sync.WaitGroup
	defer readers.Wait()
	done := make(chan struct{})
	defer close(done)
	readers.Go(func() {
		for {
			if got := country(db); got != "AT" && got != "SE" {
				t.Errorf("a look-up gave %q", got)
				return
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for i := range 40 {
		want := []string{"SE", "AT"}[i%2]
		must(t, os.Truncate(path, 0))
		if _, err := db.Reload(); err == nil {
			t.Fatal("an empty file was not reported")
		}
		must(t, os.WriteFile(path, database(flat(want), nil), 0o600))
		expectReload(t, db, true, want)
	}
}
