package redirect_test

import (
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
)

// BenchmarkCreate makes durable links through HTTP, with the client in the same process.
func BenchmarkCreate(b *testing.B) {
	ways := []struct {
		name   string
		create func(b *testing.B, in *Instance)
	}{
		{"one client", func(b *testing.B, in *Instance) {
			for i := range b.N {
				in.Create(b, Numbered(i))
			}
		}},
		{"64 clients", func(b *testing.B, in *Instance) {
			pithtest.Parallel(b, b.N, func(i int) error {
				_, err := in.TryCreate(Numbered(i))
				return err
			})
		}},
		{"batches", func(b *testing.B, in *Instance) { in.CreateMany(b, b.N, Numbered) }},
	}
	for _, strategy := range Strategies() {
		for _, way := range ways {
			b.Run(strategy+"/"+way.name, func(b *testing.B) {
				in := Start(b, "--key-strategy", strategy)
				b.ResetTimer()
				way.create(b, in)
				b.StopTimer()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "links/s")
			})
		}
	}
}
