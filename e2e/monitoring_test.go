package e2e_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/testkit/testserver"
)

var metricsLine = regexp.MustCompile(`url=(http://127\.0\.0\.1:\d+)/-/metrics`)

// metricsOf returns a client for the node's --metrics-listen.
func metricsOf(t *testing.T, n *node) *pithtest.Client {
	c := pithtest.NewClient(metricsLine.FindStringSubmatch(n.log.String())[1], "")
	t.Cleanup(c.Close)
	return c
}

// awaitMetric waits until a series is there, with a value that is at least least and at most most.
func awaitMetric(t *testing.T, c *pithtest.Client, series string, least, most float64) {
	t.Helper()
	line := regexp.MustCompile(`\n` + regexp.QuoteMeta(series) + ` (\S+)\n`)
	pithtest.Eventually(t, series+" is in range", func() bool {
		found := line.FindSubmatch(c.Do(t, http.MethodGet, "/-/metrics", nil).Body)
		if found == nil {
			return false
		}
		value, err := strconv.ParseFloat(string(found[1]), 64)
		return err == nil && least <= value && value <= most
	})
}

func TestMetricsOnTheirOwnListenerShowAnOutage(t *testing.T) {
	t.Parallel()
	server := testserver.Postgres(t)
	n := startNode(t, server.NewDatabase(t), "--metrics-listen", "127.0.0.1:0", "--pprof", "--click-queue", "2", "--access-log", "-")
	m, l := metricsOf(t, n), n.Create(t, numbered(0))
	for _, path := range []string{"-/metrics", "-/pprof/heap"} {
		n.ExpectStatus(t, path, http.StatusNotFound)
		m.ExpectStatus(t, path, http.StatusOK)
	}
	m.ExpectStatus(t, l.Key, http.StatusNotFound)
	awaitMetric(t, m, "pith_feed_lag_seconds", 0, 1)

	server.Kill()
	for range 5 {
		n.ExpectRedirect(t, l.Key, l.URL)
	}
	n.ExpectStatus(t, "unknown", http.StatusServiceUnavailable)
	const many = 1e9
	awaitMetric(t, m, "pith_database_up", 0, 0)
	awaitMetric(t, m, `pith_answers_total{area="visit",status="503"}`, 1, 1)
	awaitMetric(t, m, "pith_clicks_dropped_total", 3, 3)
	awaitMetric(t, m, "pith_click_queue", 2, 2)
	awaitMetric(t, m, "pith_feed_lag_seconds", 1, many)
	awaitMetric(t, m, `pith_store_failures_total{kind="transaction"}`, 1, many)
	awaitMetric(t, m, `pith_task_failing{task="storing clicks"}`, 1, 1)
	contains(t, n.log.String(), `"path":"/unknown","status":503`)

	server.Restart()
	awaitMetric(t, m, "pith_clicks_stored_total", 2, 2)
	awaitMetric(t, m, "pith_database_up", 1, 1)
	n.stop(t)
}

func TestMistakesAboutMonitoringAndWebhooksStopTheStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, flags := range [][]string{
		{"--pprof"}, {"--metrics-token", "short"}, {"--metrics-listen", "127.0.0.1"}, {"--access-log-visitors"},
		{"--access-log", filepath.Join(dir, "no", "folder")}, {"--outbound-allow", "intranet"}, {"--webhook-backlog", "0"},
	} {
		cli{dir: dir}.fails(t, 1, flags[0], append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	}
	same(t, "files left behind", len(filesIn(t, dir)), 0)
}
