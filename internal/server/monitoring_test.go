package server_test

import (
	"bufio"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

const metricsToken = "pith-test-metrics-token-0123456789"

func scrape(t *testing.T, in *Instance) string {
	t.Helper()
	r := in.WithToken(metricsToken).Do(t, http.MethodGet, "/-/metrics", nil)
	Same(t, "the scrape", r.Status, http.StatusOK)
	return string(r.Body)
}

// awaitMetrics waits, since an answer is counted a moment after it has been sent. Series have no pith_.
func awaitMetrics(t *testing.T, in *Instance, want map[string]float64) {
	t.Helper()
	for series, value := range want {
		line := "\npith_" + series + " " + strconv.FormatFloat(value, 'g', -1, 64) + "\n"
		pithtest.Eventually(t, "the metrics have"+line, func() bool { return strings.Contains(scrape(t, in), line) })
	}
}

func TestMetricsCountWhatHappened(t *testing.T) {
	AlsoOnRedirectListener(t, TestMetricsCountWhatHappened)
	t.Parallel()
	h := NewHook(t)
	in := Start(t, "--metrics-token", metricsToken, "--key-alphabet", "0123456789", "--key-length", "2", "--key-max-length", "2")
	h.Answer(http.StatusBadGateway)
	h.Subscribe(t, in, "link.deleted")
	links := in.CreateMany(t, 25, Numbered)
	in.Refuse(t, http.StatusConflict, "key", Object{"url": SomeURL, "key": links[0].Key})
	for range 3 {
		in.ExpectRedirect(t, links[0].Key, links[0].URL)
	}
	awaitMetrics(t, in, map[string]float64{`lookups_total{by="cache"}`: 3})
	in.Delete(t, links[1].Key)
	in.ExpectStatus(t, links[1].Key, http.StatusGone)
	in.ExpectStatus(t, "unheard-of", http.StatusNotFound)
	in.Sync(t)
	in.Do(t, http.MethodGet, "/-/sign-in", nil)

	id := `{webhook="` + in.Webhooks(t)[0].ID + `"}`
	awaitMetrics(t, in, map[string]float64{
		`answers_total{area="visit",status="302"}`: 3, `answers_total{area="visit",status="404"}`: 1, `answers_total{area="visit",status="410"}`: 1,
		`answers_total{area="visit",status="200"}`: 0, `answers_total{area="api",status="409"}`: 1, `answers_total{area="dashboard",status="200"}`: 1,
		`answer_seconds_count{area="visit"}`: 5, `lookups_total{by="database"}`: 0, `filter_state{state="ready"}`: 1, "database_up": 1,
		"clicks_accepted_total": 3, "clicks_stored_total": 3, "click_queue": 0, "click_backlog": 0,
		`keys{length="2"}`: 25, `key_space_fill_ratio{length="2",longest="true"}`: 0.25,
		`store_failures_total{kind="transaction"}`: 0, `store_failures_total{kind="query"}`: 0, `task_failing{task="storing clicks"}`: 0,
		`webhook_attempts_total{outcome="failed"}`: 1, "webhook_backlog" + id: 1, "webhook_failing" + id: 1,
	})
	if text := scrape(t, in); strings.Contains(text, "unheard-of") || strings.Contains(text, `{by="filter"} 0`) || strings.Contains(text, `operations_total{kind="transaction"} 0`) {
		t.Errorf("got\n%s", text)
	}

	cold := in.Another(t, "--metrics-token", metricsToken, "--filter-mib", "0")
	cold.ExpectRedirect(t, links[0].Key, links[0].URL)
	cold.ExpectStatus(t, "unknown", http.StatusNotFound)
	// The unknown key is looked up as it was typed, and then by its case-folded form.
	awaitMetrics(t, cold, map[string]float64{`lookups_total{by="database"}`: 3, `lookups_total{by="miss_cache"}`: 1, `lookups_total{by="cache"}`: 0})
}

func TestMetricsAndProfilesAreOnlyForTheirToken(t *testing.T) {
	t.Parallel()
	off := Start(t, "--public-url", "http://sho.rt/go")
	on, profiled := off.Another(t, "--public-url", "http://sho.rt/go", "--metrics-token", metricsToken), off.Another(t, "--metrics-token", metricsToken, "--pprof")
	root := pithtest.NewClient(strings.TrimSuffix(on.Base, "/go"), "")
	defer root.Close()
	for _, c := range []struct {
		client      *pithtest.Client
		path, token string
		status      int
	}{
		{off.Client, "/-/metrics", pithtest.Token, 404}, {off.Client, "/-/pprof/heap", pithtest.Token, 404},
		{on.Client, "/-/metrics", metricsToken, 200}, {root, "/-/metrics", metricsToken, 200}, {root, "/-/metrics", "", 401},
		{on.Client, "/-/metrics", pithtest.Token, 401}, {on.Client, "/-/metrics", metricsToken[:20], 401},
		{on.Client, LinksPath, metricsToken, 401}, {on.Client, "/-/pprof/heap", metricsToken, 404},
		{profiled.Client, "/-/pprof/heap", metricsToken, 200}, {profiled.Client, "/-/pprof/heap", "", 401}, {profiled.Client, "/-/pprof/cmdline", metricsToken, 404},
	} {
		if r := c.client.WithToken(c.token).Do(t, http.MethodGet, c.path, nil); r.Status != c.status {
			t.Errorf("%s%s with %q: got %v, want %d", c.client.Base, c.path, c.token, r, c.status)
		}
	}
}

func TestAStreamFlowsWhileAnswersAreCounted(t *testing.T) {
	t.Parallel()
	in := Start(t, "--metrics-token", metricsToken)
	l := in.Create(t, Numbered(0))
	request := Must(http.NewRequestWithContext(t.Context(), http.MethodGet, in.Base+api.Prefix+"/live", nil))
	request.Header.Set("Authorization", "Bearer "+in.Token)
	stream := Must((&http.Client{Timeout: pithtest.Patience}).Do(request))
	defer stream.Body.Close()
	in.Visit(t, l.Key)
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), l.Key) {
			return
		}
	}
	t.Error("the stream ended without the click")
}

func TestTheDocsAndTheAlertsNameTheMetricsThatThereAre(t *testing.T) {
	t.Parallel()
	promtool := pithtest.Program(t, "promtool", "prometheus")
	h, in := NewHook(t), Start(t, "--metrics-token", metricsToken, "--access-log", filepath.Join(t.TempDir(), "log"))
	h.Subscribe(t, in)
	awaitMetrics(t, in, map[string]float64{`task_failing{task="storing clicks"}`: 0})
	const alerts, alertTests = "../../deploy/prometheus/alerts.yml", "../../deploy/prometheus/alerts_test.yml"
	text := scrape(t, in)
	for _, args := range [][]string{{"check", "metrics"}, {"check", "rules", alerts}, {"test", "rules", alertTests}} {
		command := exec.CommandContext(t.Context(), promtool, args...)
		command.Stdin = strings.NewReader(text)
		if said, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, said)
		}
	}

	names := func(pattern, text string) []string {
		found := map[string]bool{}
		for _, match := range Each(t, regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)) {
			found[match[1]] = true
		}
		return slices.Sorted(maps.Keys(found))
	}
	text += "# TYPE pith_certificate_failing gauge\n" // only with --acme, which the end-to-end tests cover
	read := func(path string) string { return string(Must(os.ReadFile(path))) }
	const metric, alert = `(pith_\w+)`, `(Pith[A-Z]\w+)`
	docs := read("../../docs/guides/monitoring.md")
	Same(t, "metrics in the docs", names(metric, docs), names("TYPE "+metric, text))
	Same(t, "alerts in the docs", names(alert, docs), names(alert, read(alerts)))
	Same(t, "alerts that are tested", names(alert, read(alertTests)), names(alert, read(alerts)))
	for _, name := range names(metric, read(alerts)) {
		if !slices.Contains(names(metric, text), name) {
			t.Errorf("an alert needs %s, which there is not", name)
		}
	}
}

func TestTheAccessLogKeepsNoSecretAndFollowsItsName(t *testing.T) {
	AlsoOnRedirectListener(t, TestTheAccessLogKeepsNoSecretAndFollowsItsName)
	t.Parallel()
	path := filepath.Join(t.TempDir(), "access.log")
	in := Start(t, "--access-log", path)
	in.Create(t, Object{"url": SomeURL, "key": "menu"})
	invitation := in.AddUser(t, "ann", "member")
	in.ExpectRedirect(t, "menu?signature=hunter2", SomeURL)
	in.Visit(t, invitation[1:])
	in.Visit(t, `"quoted"`+strings.Repeat("x", 2000))
	pithtest.Eventually(t, "the lines are written", func() bool { return strings.Contains(string(Must(os.ReadFile(path))), "quoted") })
	Same(t, "rotating", os.Rename(path, path+".1"), nil)
	pithtest.Eventually(t, "there is a new file", func() bool { return len(Must(filepath.Glob(path))) == 1 })
	in.Visit(t, "later")
	in.Stop()

	old := string(Must(os.ReadFile(path + ".1")))
	for _, secret := range []string{"hunter2", filepath.Base(invitation), pithtest.Token, "Chrome", `"address"`, "later", strings.Repeat("x", 512)} {
		if strings.Contains(old, secret) {
			t.Errorf("the log has %.40s", secret)
		}
	}
	statuses := map[any]any{}
	for line := range strings.Lines(old + string(Must(os.ReadFile(path)))) {
		entry := Decode[Object](t, []byte(line))
		statuses[entry["path"]] = entry["status"]
	}
	Same(t, "statuses", []any{statuses[LinksPath], statuses["/menu"], statuses["/-/join/"] != nil, statuses["/later"]}, []any{201.0, 302.0, true, 404.0})

	open := in.Another(t, "--access-log", path, "--access-log-visitors", "--trusted-proxy", "127.0.0.1")
	open.As("X-Forwarded-For", "203.0.113.9").Visit(t, "menu")
	open.Stop()
	if text := string(Must(os.ReadFile(path))); !strings.Contains(text, `"address":"203.0.113.9","user_agent":"Mozilla`) || !strings.Contains(text, "/later") {
		t.Errorf("got %s", text)
	}
}
