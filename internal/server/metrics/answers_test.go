package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pith/internal/server/metrics"
)

func TestAnswersFallIntoTheirBuckets(t *testing.T) {
	a := metrics.NewAnswers("visit")
	a.Observe(http.StatusFound, time.Millisecond)
	a.Observe(http.StatusFound, time.Millisecond+1)
	a.Observe(http.StatusGone, time.Minute-1)
	a.Observe(999, 0)
	a.Observe(-1, -time.Second)
	w := httptest.NewRecorder()
	metrics.Handler(func(s metrics.Scrape) {
		s.Answers(a)
		s.Flag("pith_odd", "Odd.", true, metrics.Labels{"text": "\"\\\n"})
	}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, want := range []string{
		`answers_total{area="visit",status="302"} 2`, `answers_total{area="visit",status="410"} 1`,
		`answers_total{area="visit",status="503"} 0`, `answers_total{area="visit",status="0"} 2`,
		`answer_seconds_bucket{area="visit",le="0.00025"} 2`, `answer_seconds_bucket{area="visit",le="0.001"} 3`,
		`answer_seconds_bucket{area="visit",le="10"} 4`, `answer_seconds_count{area="visit"} 5`, `answer_seconds_sum{area="visit"} 60.002`,
		`odd{text="\"\\\n"} 1`,
	} {
		if !strings.Contains(w.Body.String(), "\npith_"+want+"\n") {
			t.Errorf("%s is missing", want)
		}
	}
}

func TestObservingAllocatesNothing(t *testing.T) {
	a := metrics.NewAnswers("visit")
	if n := testing.AllocsPerRun(100, func() { a.Observe(http.StatusFound, time.Second) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkObserve(b *testing.B) {
	a := metrics.NewAnswers("visit")
	for b.Loop() {
		a.Observe(http.StatusFound, 5*time.Microsecond)
	}
}
