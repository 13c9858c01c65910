package server_test

import (
	"testing"

	"pith/internal/testkit/pithtest"
)

// BenchmarkCreate makes durable links through HTTP, with the client in the same process.
func BenchmarkCreate(b *testing.B) {
	ways := []struct {
		name   string
		create func(b *testing.B, in *instance)
	}{
		{"one client", func(b *testing.B, in *instance) {
			for i := range b.N {
				in.Create(b, numbered(i))
			}
		}},
		{"64 clients", func(b *testing.B, in *instance) {
			pithtest.Parallel(b, b.N, func(i int) error {
				_, err := in.TryCreate(numbered(i))
				return err
			})
		}},
		{"batches", func(b *testing.B, in *instance) { in.CreateMany(b, b.N, numbered) }},
	}
	for _, strategy := range strategies() {
		for _, way := range ways {
			b.Run(strategy+"/"+way.name, func(b *testing.B) {
				in := start(b, "--key-strategy", strategy)
				b.ResetTimer()
				way.create(b, in)
				b.StopTimer()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "links/s")
			})
		}
	}
}
