package limit_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"pith/internal/base/fault"
	"pith/internal/base/limit"
)

const page = 4 << 20

func TestOneUsersLargeAnswersLeaveRoomForOthers(t *testing.T) {
	memory := limit.NewMemory()
	reserve := func(user string, size int) (end func(), err error) {
		ctx, end := memory.Begin(t.Context())
		return end, limit.ReserveAnswer(ctx, user, size)
	}
	var end func()
	for i, c := range []struct {
		user string
		size int
		want fault.Code
	}{
		{"ann", page, ""}, {"ann", page, ""}, {"ann", 2 * page, ""}, {"ann", page, fault.Limited}, {"ann", 1000, ""},
		{"bob", 100 * page, fault.Invalid}, {"bob", 3 * page, fault.Limited}, {"bob", 2 * page, ""},
	} {
		var err error
		if end, err = reserve(c.user, c.size); (err != nil || c.want != "") && !fault.Is(err, c.want) {
			t.Fatalf("request %d got %v, want %q", i, err, c.want)
		}
	}
	end()
	if _, err := reserve("cy", 2*page); err != nil {
		t.Fatalf("an ended request keeps its memory: %v", err)
	}
}

func TestLargeBodyWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := limit.NewMemory()
		read := func(ctx context.Context, size int) error {
			_, err := io.ReadAll(limit.Body(ctx, "ann", io.NopCloser(strings.NewReader(strings.Repeat("x", size))), -1, 4*page))
			return err
		}
		first, endFirst := memory.Begin(t.Context())
		second, endSecond := memory.Begin(t.Context())
		defer endSecond()
		if err := read(first, page); err != nil {
			t.Fatal(err)
		}
		if err := read(second, 1000); err != nil {
			t.Fatalf("a small body was held up: %v", err)
		}
		if err := read(second, page); !fault.Is(err, fault.Limited) {
			t.Fatalf("a body for which there never was room got %v", err)
		}
		waited := make(chan error)
		go func() { waited <- read(second, page) }()
		synctest.Wait()
		endFirst()
		if err := <-waited; err != nil {
			t.Fatalf("once there was room, the body got %v", err)
		}
	})
}
