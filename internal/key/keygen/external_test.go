package keygen_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pith/internal/key/keygen"
	"pith/internal/store/redis"
	"pith/internal/store/sqlstore"
	"pith/internal/store/zookeeper"
	"pith/internal/testkit/testserver"
)

// outsideSource is a real server that counter blocks come from.
type outsideSource struct {
	keygen.Leaser
	forget, kill func()
}

func TestAnOutsideSourceNeverRepeatsAnID(t *testing.T) {
	for name, start := range map[string]func(*testing.T) outsideSource{
		"redis": func(t *testing.T) outsideSource {
			server := testserver.Redis(t)
			config, err := redis.ParseURL(server.URL)
			if err != nil {
				t.Fatal(err)
			}
			client := redis.New(config, "test")
			t.Cleanup(client.Close)
			return outsideSource{client, func() { server.Flush(t) }, server.Kill}
		},
		"zookeeper": func(t *testing.T) outsideSource {
			server := testserver.ZooKeeper(t)
			return outsideSource{zookeeper.New(strings.Split(server.Hosts, ","), "test"), server.Wipe, server.Kill}
		},
	} {
		t.Run(name, func(t *testing.T) { testOutsideSource(t, start(t)) })
	}
}

// patient takes the short deadline off a source, which a busy machine could miss.
type patient struct{ keygen.Leaser }

func (p patient) Lease(ctx context.Context, counter string, floor, n int64) (int64, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return p.Leaser.Lease(ctx, counter, floor, n)
}

func testOutsideSource(t *testing.T, source outsideSource) {
	store, err := sqlstore.Open(t.Context(), sqlstore.Options{Address: filepath.Join(t.TempDir(), "pith.db"), Now: time.Now})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	leaser := &keygen.ExternalLeaser{Source: patient{source}, Record: store, Log: slog.New(slog.DiscardHandler)}
	// Beyond the 53 bits of a Lua number.
	const counter, floor = "shuffled/7", 1<<60 + 1
	expect := func(l keygen.Leaser, floor, want int64) {
		t.Helper()
		if got, err := l.Lease(t.Context(), counter, floor, 10); got != want || err != nil {
			t.Fatalf("leased %d, %v; want %d", got, err, want)
		}
	}

	expect(leaser, 9, 9)
	expect(leaser, floor, floor)
	expect(source, 0, floor+10)
	expect(leaser, 0, floor+20) // so it does come from the source
	source.forget()
	expect(leaser, 0, floor+30)
	expect(source, 0, floor+40)

	var taken sync.Map
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			start, err := source.Lease(t.Context(), "raced", 0, 10)
			if _, twice := taken.LoadOrStore(start, true); twice || err != nil {
				t.Errorf("leased %d twice, or %v", start, err)
			}
		})
	}
	wg.Wait()

	source.kill()
	leaser.Source = source
	expect(leaser, 0, floor+40)
}
