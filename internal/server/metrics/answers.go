// Package metrics exposes a node's figures to Prometheus. Each part of the server keeps its own
// counts, which are read when a scrape arrives. No label is taken from a request.
package metrics

import (
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const statuses = 600

// Answers counts the HTTP answers of one area of the service. It is safe for concurrent use.
type Answers struct {
	area    string
	seconds prometheus.Histogram
	// byStatus is an array because a CounterVec would look its labels up on every request.
	byStatus [statuses]atomic.Uint64
}

// NewAnswers returns the counters for an area, such as "visit".
func NewAnswers(area string) *Answers {
	return &Answers{area: area, seconds: prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "pith_answer_seconds", Help: "Time from a request's headers to the end of its handler.",
		ConstLabels: Labels{"area": area},
		Buckets:     []float64{0.000025, 0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10},
	})}
}

// Observe counts one answer. It takes no lock and allocates nothing.
func (a *Answers) Observe(status int, took time.Duration) {
	if uint(status) >= statuses {
		status = 0
	}
	a.byStatus[status].Add(1)
	a.seconds.Observe(max(took, 0).Seconds())
}

// Answers reports an area's counters.
func (s Scrape) Answers(a *Answers) {
	// These statuses are reported from zero, because rate() misses the first count of a new series.
	expected := []int{200, 302, 404, 500, 503}
	for status := range a.byStatus {
		if n := a.byStatus[status].Load(); n > 0 || slices.Contains(expected, status) {
			s.Counter("pith_answers_total", "Answers to HTTP requests.", float64(n), Labels{"area": a.area, "status": strconv.Itoa(status)})
		}
	}
	s <- a.seconds
}
