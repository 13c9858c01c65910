package backup

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestScheduleKeepsTheNewestCopiesAndTouchesNothingElse(t *testing.T) {
	dir, now := t.TempDir(), time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)
	strangers := []string{"notes.txt", "pith-lost-20200101T000000Z.db", "pith-ours-20990101T000000Z.db", "pith-ours-20200101T000000Z.db.partial-notes"}
	for _, name := range strangers {
		if err := errors.Join(os.WriteFile(filepath.Join(dir, name), nil, 0o600), os.Chtimes(filepath.Join(dir, name), now, now.AddDate(0, 0, -1))); err != nil {
			t.Fatal(err)
		}
	}
	var failure, reported error
	restart := func() *Schedule {
		return &Schedule{
			Dir: dir, Every: 24 * time.Hour, Keep: 2, Now: func() time.Time { return now }, Log: slog.New(slog.DiscardHandler),
			Instance: func(context.Context) (string, error) { return "ours", nil },
			Copy: func(_ context.Context, path string) error {
				if failure != nil {
					return failure
				}
				return os.WriteFile(path, nil, 0o600)
			},
		}
	}
	s := restart()
	after := func(d time.Duration, stamps ...string) {
		t.Helper()
		now = now.Add(d)
		if err := s.RunIfDue(t.Context()); !errors.Is(err, reported) {
			t.Fatalf("at %v the error is %v, want %v", now, err, reported)
		}
		want := slices.Clone(strangers)
		for _, stamp := range stamps {
			want = append(want, "pith-ours-203001"+stamp+"00Z.db")
		}
		slices.Sort(want)
		got, _ := filepath.Glob(filepath.Join(dir, "*"))
		if !slices.EqualFunc(got, want, func(path, name string) bool { return filepath.Base(path) == name }) {
			t.Fatalf("at %v the folder has %q, want %q", now, got, want)
		}
	}

	after(0, "10T0000")
	s = restart()
	after(23*time.Hour, "10T0000")
	after(time.Hour, "10T0000", "11T0000")
	full := errors.New("disk full")
	failure, reported = full, full
	after(24*time.Hour, "10T0000", "11T0000")
	failure = nil
	after(time.Minute, "10T0000", "11T0000")
	reported = nil
	after(9*time.Minute, "11T0000", "12T0010")
	failure, reported, s.Keep = full, full, 1
	after(24*time.Hour, "12T0010")
}
