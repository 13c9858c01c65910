package cell

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pith/internal/base/calendar"
	"pith/internal/base/fault"
	"pith/internal/base/limit"
	"pith/internal/transfer/formula"
)

// Each text also goes to the stricter parsers of the API and the options, which must agree where both accept it.
func FuzzAValueIsRefusedOrReadOneWay(f *testing.F) {
	for _, seed := range []string{
		"2030-01-31T18:00:00.5+01:00", "2030-01-31t18:00:00z", "2030-01-31T18:00:00 01:00", "2030-01-31 18:00:00", "2030-01-31", "9999-12-31", "1970-01-01 0:00 +14",
		"03/04/25 1:05 p.m. EST", "31.01.2030, 18:00", "Thu, 31st of January 2030 18:00:00 GMT+0100 (CET)", "2030年1月31日", "3 févr. 2030", "2018-11-04", "2018-02-17 23:30",
		"46447,5", "20300131", "1896112800", "1.8961128E+12", "1'234'567.00", "１２", "9007199254740993", "30d", "1h30m", "100/h", "10/15m", "off",
		"WAHR", "1.0", " n/a\u200B", `["a",{"name":"b"},3]`, "['a', 'b']", "a| b,c;", "=1+1", "' -1",
	} {
		f.Add(seed)
	}
	zone, err := time.LoadLocation("America/Sao_Paulo") // its clocks used to change at midnight
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkDate(t, text, zone)
		checkMoment(t, text, zone)
		checkNumbers(t, text)
		checkTexts(t, text)
	})
}

func checkDate(t *testing.T, text string, zone *time.Location) {
	d, err := ParseDate(text)
	if err != nil {
		return
	}
	padded, paddedErr := ParseDate(" " + text) // which cannot take the quick way
	for _, order := range (MDY | DMY | YMD).Each() {
		if _, err := d.Time(order, time.UTC, calendar.StartOfDay); err != nil && d.Zone == nil && (d.Orders == 0 || d.Orders&order != 0) {
			t.Fatalf("%q is no date in the order %v, which it offers", text, order)
		}
		at, err := d.Time(order, zone, calendar.EndOfDay)
		if err != nil {
			continue
		}
		if again, err := ParseMoment(at.Format(time.RFC3339Nano), zone, calendar.StartOfDay); err != nil || !again.Equal(at) {
			t.Fatalf("%q is %v, which is read back as %v: %v", text, at, again, err)
		}
		if other, _ := padded.Time(order, zone, calendar.EndOfDay); paddedErr == nil && !other.Equal(at) {
			t.Fatalf("%q is %v, but %v after a space", text, at, other)
		}
	}
}

func checkMoment(t *testing.T, text string, zone *time.Location) {
	strict, err := calendar.ParseBound("to", text, zone, calendar.EndOfDay)
	if err != nil && !fault.Is(err, fault.Invalid) {
		t.Fatalf("%q: %v", text, err)
	}
	if at, refused := ParseMoment(text, zone, calendar.EndOfDay); err == nil && refused == nil && !at.Equal(strict) {
		t.Fatalf("%q is %v in a cell and %v in the API", text, at, strict)
	}
}

func checkNumbers(t *testing.T, text string) {
	if n, err := Count(text); err == nil {
		if exact, err := strconv.ParseInt(text, 10, 64); n < 0 || n > maxCount || err == nil && n != exact {
			t.Fatalf("%q counts %d", text, n)
		}
	}
	if span, err := calendar.ParseSpan(text); err == nil {
		days, whole := strings.CutSuffix(text, "d")
		if want, _ := time.ParseDuration(text); !whole && span != want || whole && span.Hours() != 24*float64(number(days)) {
			t.Fatalf("%q spans %v", text, span)
		}
	}
	var rate, again limit.Rate
	if rate.UnmarshalText([]byte(text)) == nil && text != "off" {
		if err := again.UnmarshalText(fmt.Appendf(nil, "%d/%v", rate.Count, rate.Window)); err != nil || again != rate || rate.Off() {
			t.Fatalf("%q is the rate %v, which is read back as %v: %v", text, rate, again, err)
		}
	}
}

func checkTexts(t *testing.T, text string) {
	if trimmed := Trim(text); Trim(" "+trimmed+" ") != trimmed || !strings.Contains(text, trimmed) {
		t.Fatalf("%q is trimmed to %q", text, trimmed)
	}
	if word := Word(text); strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		t.Fatalf("%q is the word %q", text, word)
	}
	if yes, err := Flag(text); Blank(text) && (yes || err != nil) {
		t.Fatalf("%q is blank, but as a flag it is %t: %v", text, yes, err)
	}
	items := List(text, "|,;")
	array, _ := json.Marshal(append([]string{}, items...))
	if again := List(string(array), "|,;"); slices.Contains(items, "") || utf8.ValidString(text) && !slices.Equal(again, items) {
		t.Fatalf("%q is the list %q, which is read back as %q", text, items, again)
	}
	if guarded := formula.Guard(text); formula.Unguard(guarded) != text || strings.IndexAny(guarded, "=+-@") == 0 {
		t.Fatalf("%q is guarded as %q", text, guarded)
	}
}
