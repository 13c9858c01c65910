package cell

import (
	"slices"
	"testing"
	"time"

	"pith/internal/base/calendar"
)

func TestCounts(t *testing.T) {
	for want, texts := range map[int64][]string{
		1204:    {"1204", "1,204", "1.204", "1 204", "1\u202f204", "1'204", "1,204.00", "1.204,0", "1204.0", "1.204E+03", "１２０４", " 1204 "},
		1200400: {"1,200,400", "12,00,400"},
		0:       {"0", "0.000"},
		-1:      {"-3", "1.5", "1,20", "12 clicks", "NaN", "inf", "0x10", "#REF!", "1.2K", "99999999999999999999"},
	} {
		for _, text := range texts {
			if got, err := Count(text); want >= 0 && (got != want || err != nil) || want < 0 && err == nil {
				t.Errorf("%q gave %d, %v", text, got, err)
			}
		}
	}
}

func TestDateSpellings(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-03-14T00:00:00Z": {
			"2026-03-14", "2026/3/14", "20260314", "3/14/2026", "3/14/26", "Mar 14, 2026", "14 March 2026", "14-Mar-26",
			"Saturday, March 14th, 2026", "14. März 2026", "14 de marzo de 2026", "2026年3月14日", "46095", "3/14/2026 12:00 AM",
		},
		"2026-03-14T15:04:05Z": {
			"2026-03-14T15:04:05Z", "2026-03-14 15:04:05", "2026-03-14T15:04:05+0000", "2026-03-14 20:34:05+05:30", "2026-03-14 10:04:05-05",
			"2026-03-14t15:04:05.000z", "2026-03-14 15:04:05 UTC", "2026-03-14 15:04:05 +0000 UTC", "3/14/2026 3:04:05 PM", "3/14/2026, 3:04:05\u202fp.m.",
			"Sat, 14 Mar 2026 15:04:05 GMT", "Sat Mar 14 2026 16:04:05 GMT+0100 (Central European Standard Time)", "Sat Mar 14 15:04:05 UTC 2026",
			"1773500645", "1773500645000", "46095.62783564815", "March 14, 2026 at 3:04:05 PM",
		},
	} {
		for _, text := range texts {
			d, err := ParseDate(text)
			got, err2 := d.Time(MDY, time.UTC, calendar.StartOfDay)
			if err != nil || err2 != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q gave %v, %v, %v", text, got, err, err2)
			}
		}
	}
	for _, text := range []string{"yesterday", "2026-02-30", "13/13/2026", "2026", "42", "2026-03-14 25:00", "March 2026", "1 2 3 4", "0001-01-01T00:00:00Z", "########"} {
		if d, err := ParseDate(text); err == nil {
			t.Errorf("%q gave %+v", text, d)
		}
	}
}

func TestADateSaysWhatItLeavesOpen(t *testing.T) {
	for text, want := range map[string]Order{"03/04/2025": MDY | DMY, "13/04/2025": DMY, "4/13/25": MDY, "25-03-04": DMY | YMD, "2025-03-04": 0} {
		if d, _ := ParseDate(text); d.Orders != want {
			t.Errorf("%q can be %v", text, d.Orders)
		}
	}
	if d, _ := ParseDate("2025-03-04 10:00 CST"); d.Zone != nil || d.ZoneName != "CST" {
		t.Errorf("CST gave %+v", d)
	}
}

func TestLists(t *testing.T) {
	for _, text := range []string{"a b|c", "a b, c", " a b ; c;", `["a b","c"]`, "['a b', 'c']", `[{"name":"a b"},{"name":"c"}]`} {
		if got := List(text, "|,;"); !slices.Equal(got, []string{"a b", "c"}) {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestOnlyADayWithNoTimeStandsForItsEnd(t *testing.T) {
	t.Parallel()
	zone := time.FixedZone("", 2*3600)
	for want, texts := range map[string][]string{
		"2026-03-14T22:00:00Z": {"2026-03-14", "3/14/2026", "14 March 2026", "20260314", "46095"},
		"2026-03-13T22:00:00Z": {"2026-03-14 00:00:00", "3/14/2026 12:00 AM"},
		"2026-03-14T10:00:00Z": {"46095.5"},
	} {
		for _, text := range texts {
			d, _ := ParseDate(text)
			if got, err := d.Time(MDY, zone, calendar.EndOfDay); err != nil || got.Format(time.RFC3339) != want {
				t.Errorf("%q gave %v, %v", text, got, err)
			}
		}
	}
	for _, text := range []string{"03/04/2026", "46095", "2026-03-14 10:00 CST"} {
		if got, err := ParseMoment(text, zone, calendar.EndOfDay); err == nil {
			t.Errorf("%q by itself gave %v", text, got)
		}
	}
}
