package geo_test

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pith/internal/visitor/geo"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, data []byte) (db *geo.DB, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "places.mmdb")
	must(t, os.WriteFile(path, data, 0o600))
	db, err := geo.Open(path)
	must(t, err)
	t.Cleanup(db.Close)
	return db, path
}

func TestLookupReadsEachLayout(t *testing.T) {
	flatCity := object(field("city", text("Kathmandu")), field("country_code", text("NP")))
	db, _ := open(t, database(nested("AT", "Vienna"), flat("se"), flatCity, nil))
	for addr, want := range map[string]geo.Place{
		"10.0.0.1":        {Country: "AT", City: "Vienna"},
		"::ffff:10.0.0.1": {Country: "AT", City: "Vienna"},
		"100.64.0.1":      {Country: "SE"},
		"172.16.0.1":      {Country: "NP", City: "Kathmandu"},
		"192.0.2.1":       {},
		"2001:db8::1":     {},
		"invalid":         {},
	} {
		parsed, _ := netip.ParseAddr(addr)
		if got := db.Lookup(parsed); got != want {
			t.Errorf("%s is in %+v, want %+v", addr, got, want)
		}
	}
}

func TestAFileWithTheCodeInCountryLoads(t *testing.T) {
	db, _ := open(t, database(
		object(field("country", text("NL")), field("country_name", text("Netherlands"))),
		object(field("city", text("Kathmandu")), field("country", text("NP"))),
		object(field("country", text("Sweden")), field("country_code", text("SE"))),
		object(field("country", object(field("geoname_id", number(1))))),
	))
	for i, want := range []geo.Place{{Country: "NL"}, {Country: "NP", City: "Kathmandu"}, {Country: "SE"}, {}} {
		if got := db.Lookup(netip.AddrFrom4([4]byte{byte(i << 6)})); got != want {
			t.Errorf("record %d reads as %+v, want %+v", i, got, want)
		}
	}
}

func TestLookupStaysRightWithMoreRecordsThanTheCacheHolds(t *testing.T) {
	records := make([][]byte, 1<<16)
	for i := range records {
		records[i] = nested("AT", strconv.Itoa(i))
	}
	db, _ := open(t, database(records...))
	for i := range records {
		if got := db.Lookup(netip.AddrFrom4([4]byte{byte(i >> 8), byte(i)})); got.City != strconv.Itoa(i) {
			t.Fatalf("record %d reads as %+v", i, got)
		}
	}
}

func TestRepeatedLookupDoesNotAllocate(t *testing.T) {
	db, _ := open(t, database(nested("AT", "Vienna"), nil))
	addr := netip.MustParseAddr("10.0.0.1")
	if n := testing.AllocsPerRun(10, func() { db.Lookup(addr) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestNilAndClosedDatabasesKnowNoPlace(t *testing.T) {
	closed, path := open(t, database(flat("AT"), nil))
	must(t, os.WriteFile(path, database(flat("SE"), nil), 0o600))
	for _, db := range []*geo.DB{nil, closed} {
		db.Close()
		expectReload(t, db, false, "")
	}
}

func TestOpenRefusesWhatIsNoLocationDatabase(t *testing.T) {
	dir := t.TempDir()
	paths := []string{dir, filepath.Join(dir, "missing")}
	for name, data := range unusableFiles() {
		paths = append(paths, filepath.Join(dir, name))
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	for _, path := range paths {
		if _, err := geo.Open(path); err == nil || !strings.Contains(err.Error(), "--geoip") || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: error %v", path, err)
		}
	}
}

func TestLookupAgreesWithMaxMindsSourceRecords(t *testing.T) {
	dir := os.Getenv("PITH_TEST_DATA")
	if dir == "" {
		t.Skip("set PITH_TEST_DATA to a folder that holds GeoLite2-*-Test.mmdb and .json from maxmind/MaxMind-DB")
	}
	for _, name := range []string{"GeoLite2-City-Test", "GeoLite2-Country-Test"} {
		db, err := geo.Open(filepath.Join(dir, name+".mmdb"))
		must(t, err)
		source, err := os.ReadFile(filepath.Join(dir, name+".json"))
		must(t, err)
		var entries []map[netip.Prefix]struct {
			City    struct{ Names struct{ En string } }
			Country struct {
				Code string `json:"iso_code"`
			}
		}
		must(t, json.Unmarshal(source, &entries))
		for _, entry := range entries {
			for network, record := range entry {
				want := geo.Place{Country: record.Country.Code, City: record.City.Names.En}
				if got := db.Lookup(network.Addr()); got != want {
					t.Errorf("%s: %s is in %+v, want %+v", name, network, got, want)
				}
			}
		}
		t.Logf("%s: %d networks", name, len(entries))
	}
}

func TestCountryCodeIsTwoLettersThatMeanAPlace(t *testing.T) {
	for header, want := range map[string]string{
		"DE": "DE", " np ": "NP", "XK": "XK",
		"": "", "XX": "", "xx": "", "ZZ": "", "T1": "", "D": "", "DEU": "", "DE, FR": "", "é": "", "`{": "", "--": "",
	} {
		if got := geo.CountryCode(header); got != want {
			t.Errorf("CountryCode(%q) = %q, want %q", header, got, want)
		}
	}
}
