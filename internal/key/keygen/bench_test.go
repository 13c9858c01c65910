package keygen

import (
	"context"
	"testing"

	goaway "github.com/TwiN/go-away"
)

func firstKey(b *testing.B, g *Generator, r Request) string {
	d, err := g.Draw(r)
	if err != nil {
		b.Fatal(err)
	}
	key, err := d.Next(context.Background())
	if err != nil {
		b.Fatal(err)
	}
	return key
}

func BenchmarkStrategy(b *testing.B) {
	for _, c := range []struct {
		name     string
		strategy Strategy
		g        *Generator
	}{
		{"hash", Hash, generator(b)},
		{"random", Random, generator(b)},
		{"plain", Counter, generator(b, plainOrder)},
		{"shuffled", Counter, generator(b)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				firstKey(b, c.g, Request{Strategy: c.strategy, URL: "https://example.com/item/998?ref=mail"})
			}
		})
	}
}

// BenchmarkOffensive shows why screen does not call go-away's detector.
func BenchmarkOffensive(b *testing.B) {
	g := generator(b)
	samples := make([][]int, 1024)
	for i := range samples {
		samples[i] = randomDigits(7, 62)
	}
	detector := goaway.NewProfanityDetector()
	run := func(name string, offensive func([]int) bool) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				offensive(samples[i%len(samples)])
			}
		})
	}
	run("screen", g.screen.offensive)
	run("go-away", func(digits []int) bool { return detector.IsProfane(g.alphabet.write(digits)) })
}

// BenchmarkCollisions draws until it holds 10 million different keys of 5 characters.
// The number of collisions has a standard deviation of about 235.
func BenchmarkCollisions(b *testing.B) {
	c := readCases(b).Random[0]
	g := generator(b)
	var collisions int64
	for b.Loop() {
		seen := make([]uint64, c.Capacity/64+1)
		for held := int64(0); held < c.Drawn; {
			digits, _ := g.alphabet.read(firstKey(b, g, Request{Length: c.Length}))
			n, _ := g.alphabet.number(digits)
			if word, bit := &seen[n/64], uint64(1)<<(n%64); *word&bit == 0 {
				*word |= bit
				held++
			} else {
				collisions++
			}
		}
	}
	skipped := skippedShare(g, c.Length)
	usable := float64(c.Capacity) * (1 - skipped)
	var adjusted float64
	for held := range c.Drawn {
		adjusted += float64(held) / (usable - float64(held))
	}
	b.ReportMetric(float64(collisions)/float64(b.N), "collisions")
	b.ReportMetric(c.Expected, "expected")
	b.ReportMetric(adjusted, "expected-after-skips")
	b.ReportMetric(100*skipped, "%skipped-at-5")
	b.ReportMetric(100*skippedShare(g, 7), "%skipped-at-7")
}

// skippedShare estimates the share of keys that are offensive.
func skippedShare(g *Generator, length int) float64 {
	const samples = 2_000_000
	var skipped float64
	for range samples {
		if g.screen.offensive(randomDigits(length, g.alphabet.size())) {
			skipped++
		}
	}
	return skipped / samples
}
