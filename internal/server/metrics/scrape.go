package metrics

import (
	"net/http"
	"runtime/metrics"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Labels tell apart the series of one metric. A metric with one series has nil.
type Labels = prometheus.Labels

// Scrape receives the figures for one request.
type Scrape chan<- prometheus.Metric

// Counter reports a total since the start.
func (s Scrape) Counter(name, help string, value float64, labels Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.CounterValue, value)
}

// Gauge reports a current value.
func (s Scrape) Gauge(name, help string, value float64, labels Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

// Flag reports 1 or 0.
func (s Scrape) Flag(name, help string, holds bool, labels Labels) {
	value := 0.0
	if holds {
		value = 1
	}
	s.Gauge(name, help, value, labels)
}

// collector describes no metric in advance, because its series come and go with webhooks and domains.
type collector func(Scrape)

func (collector) Describe(chan<- *prometheus.Desc)       {}
func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

// reportCollections adds a metric that the Go collector has only under another name.
func reportCollections(s Scrape) {
	cycles := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(cycles)
	s.Counter("go_gc_cycles_total", "Garbage collections.", float64(cycles[0].Value.Uint64()), nil)
}

// Handler answers with what report gives, and the standard metrics of the Go runtime and the process.
func Handler(report func(Scrape)) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(report), collector(reportCollections),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		CoalesceGather:     true, // each gathering queries the database, so only one runs at a time
		DisableCompression: true, // a gzip writer costs more memory than a scrape has bytes
	})
}
