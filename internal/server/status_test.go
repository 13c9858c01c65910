package server_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/testkit/pithtest"
	. "pith/internal/testkit/servertest"
	"pith/internal/web/api"
)

func statusOf(t *testing.T, in *Instance) api.StatusReport {
	t.Helper()
	return Call[api.StatusReport](t, in.Client, http.MethodGet, "/status/checks", nil)
}

func localStatus(t *testing.T, db string, clock *Clock) (report api.StatusReport) {
	t.Helper()
	OnDatabase(t, db, clock, func(local http.Handler) {
		w := httptest.NewRecorder()
		local.ServeHTTP(w, httptest.NewRequest(http.MethodGet, api.Prefix+"/status/checks", nil))
		report = Decode[api.StatusReport](t, w.Body.Bytes())
	})
	return report
}

// finding returns the first check of a name, as "state: summary advice".
func finding(r api.StatusReport, name string) string {
	for _, c := range r.Checks {
		if c.Name == name && c.Advice != nil {
			return c.State + ": " + c.Summary + " " + *c.Advice
		} else if c.Name == name {
			return c.State + ": " + c.Summary
		}
	}
	return ""
}

func expectFinding(t *testing.T, r api.StatusReport, name, pattern string) {
	t.Helper()
	if got := finding(r, name); !regexp.MustCompile("^" + pattern).MatchString(got) {
		t.Errorf("%s is %q, want %q", name, got, pattern)
	}
}

func awaitFinding(t *testing.T, in *Instance, name, pattern string) {
	t.Helper()
	pithtest.Eventually(t, name+" is "+pattern, func() bool { return regexp.MustCompile("^" + pattern).MatchString(finding(statusOf(t, in), name)) })
}

func statesIn(r api.StatusReport) string {
	states := []string{r.State}
	for _, c := range r.Checks {
		states = append(states, c.Name+"="+c.State)
	}
	return strings.Join(states, " ")
}

// lockForWriting makes every write to a SQLite database wait.
func lockForWriting(t *testing.T, file string) (release func()) {
	t.Helper()
	db := Must(sql.Open("sqlite3", "file:"+file+"?_pragma=busy_timeout(60000)&_txlock=immediate"))
	tx := Must(db.BeginTx(t.Context(), nil))
	release = sync.OnceFunc(func() {
		_ = tx.Rollback() // fails only if the test has ended
		db.Close()
	})
	t.Cleanup(release)
	return release
}

func TestStatusIsTheSameFromAServerAndBesideIt(t *testing.T) {
	AlsoOnRedirectListener(t, TestStatusIsTheSameFromAServerAndBesideIt)
	t.Parallel()
	in := Start(t, "--public-url", "https://sho.example")
	const instance = "ok servers=ok database=ok disk=ok backup=unknown backlog=ok "
	Same(t, "before any visit", statesIn(statusOf(t, in)), instance+"redirects=unknown cache=unknown clicks=ok redis=off certificates=unknown proxy=unknown jobs=ok")

	l := in.Create(t, Numbered(0))
	in.As("X-Forwarded-For", "203.0.113.9").ExpectRedirect(t, l.Key, l.URL)
	awaitFinding(t, in, "proxy", "ok")
	want := instance + "redirects=ok cache=ok clicks=ok redis=off certificates=unknown proxy=ok jobs=ok"
	own, beside := statusOf(t, in), localStatus(t, in.DB, in.Clock)
	Same(t, "after a visit", []string{statesIn(own), statesIn(beside)}, []string{want, want})
	Same(t, "who made the reports", []*string{own.Node, beside.Node}, []*string{beside.Checks[len(beside.Checks)-1].Node, nil})
	Same(t, "a node's record has an address", strings.Contains(fmt.Sprint(Must(OpenStore(t, in.DB, in.Clock).Settings(t.Context(), "status_"))), "203.0.113"), false)

	docs := string(Must(os.ReadFile("../../docs/guides/monitoring.md")))
	for _, c := range own.Checks {
		Same(t, "the docs have "+c.Name, strings.Contains(docs, "| `"+c.Name+"` |"), true)
	}

	other := in.Another(t, "--public-url", "https://sho.example")
	Same(t, "checks of two nodes", len(statusOf(t, in).Checks), len(own.Checks)+7)
	other.Stop()
	Same(t, "after one has stopped", statesIn(statusOf(t, in)), want)
	in.Stop()
	Same(t, "with no server", statesIn(localStatus(t, in.DB, in.Clock)), "failing servers=failing database=ok disk=ok backup=unknown backlog=ok "+
		"redirects=unknown cache=unknown clicks=unknown redis=unknown certificates=unknown proxy=unknown jobs=unknown")
}

func TestStatusFindsAProxyThatHidesVisitors(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ trusted, header, address, want string }{
		{"none", "X-Forwarded-For", "203.0.113.9", "warning: .* Add the proxy’s address to --trusted-proxy"},
		{"none", "X-Real-IP", "203.0.113.9", "warning: .* Add the proxy’s address to --trusted-proxy"},
		{"loopback", "X-Nothing", "1", "warning: .* Have the proxy set X-Forwarded-For"},
		{"loopback", "X-Forwarded-For", "104.16.0.1", "warning: .* Add cloudflare"},
		{"loopback", "X-Forwarded-For", "203.0.113.9, 10.0.0.2", "warning: .* one private address"},
		{"none", "X-Nothing", "1", "warning: .* one private address"},
		{"loopback,10.0.0.2", "X-Forwarded-For", "203.0.113.9, 10.0.0.2", "ok"},
	} {
		in := Start(t, "--public-url", "https://sho.example", "--trusted-proxy", c.trusted)
		l := in.Create(t, Numbered(0))
		for i := range 25 {
			if in.As(c.header, c.address).ExpectRedirect(t, l.Key, l.URL); i == 2 { // as when the operator tries a link with curl
				expectFinding(t, statusOf(t, in), "proxy", "(ok|unknown)")
			}
		}
		expectFinding(t, statusOf(t, in), "proxy", c.want)
		in.Stop()
	}
}

func TestStatusFindsSlowRedirects(t *testing.T) {
	t.Parallel()
	in := Start(t)
	pithtest.Eventually(t, "visits that wait for the database are reported", func() bool {
		links := in.CreateMany(t, 3, func(i int) Object { return With(Numbered(i), Object{"max_clicks": 1}) })
		time.AfterFunc(500*time.Millisecond, lockForWriting(t, in.DB))
		pithtest.Parallel(t, len(links), func(i int) error { _, err := in.TryVisit(links[i].Key); return err })
		return strings.HasPrefix(finding(statusOf(t, in), "redirects"), "warning")
	})
	in.Clock.Advance(16 * time.Minute)
	expectFinding(t, statusOf(t, in), "redirects", "unknown")
}

func TestStatusFindsACacheThatIsTooSmall(t *testing.T) {
	t.Parallel()
	in := Start(t)
	links := in.CreateMany(t, 100, Numbered)
	small := in.Another(t, "--cache-entries", "1")
	for i := range 15 * len(links) {
		small.Visit(t, links[i%len(links)].Key)
	}
	expectFinding(t, statusOf(t, small), "cache", "warning: .* Raise --cache-entries")
}

func TestStatusFindsABlockedDatabaseAndDroppedClicks(t *testing.T) {
	t.Parallel()
	in := Start(t, "--click-queue", "2")
	l := in.Create(t, Numbered(0))
	release := lockForWriting(t, in.DB)
	ClickTimes(t, in.Client, l.Key, 5)
	r := statusOf(t, in)
	expectFinding(t, r, "database", "failing: The database cannot be written to")
	expectFinding(t, r, "servers", "unknown")
	expectFinding(t, r, "clicks", "failing: The queue is full. Clicks dropped since the start: 3.")

	release()
	in.AwaitClicks(t)
	expectFinding(t, statusOf(t, in), "clicks", "warning: Clicks dropped in the last 15 minutes: 3.")
	in.Clock.Advance(16 * time.Minute)
	r = statusOf(t, in)
	expectFinding(t, r, "clicks", "ok: .* Dropped since the start: 3.")
	expectFinding(t, r, "database", "ok")
}

func TestStatusFindsALongBacklog(t *testing.T) {
	t.Parallel()
	db, clock := NewDatabase(t), NewClock()
	expectFinding(t, localStatus(t, db, clock), "backlog", "ok")
	queue := click.NewQueue(OpenStore(t, db, clock), 2e6)
	for range 1_000_001 {
		queue.Add(click.Click{Link: 1, At: clock.Now(), Key: "k"})
	}
	Same(t, "storing", queue.Flush(t.Context()), nil)
	expectFinding(t, localStatus(t, db, clock), "backlog", "warning: .* 1000001")
}

func TestStatusFindsBackupsThatFailOrAreOld(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "backups")
	in := Start(t, "--backup-dir", dir)
	in.TolerateErrors()
	awaitFinding(t, in, "backup", "ok: The last backup was made")
	pithtest.Eventually(t, "the backup is noted", func() bool { return Must(OpenStore(t, in.DB, in.Clock).Setting(t.Context(), "last_backup")) != "" })
	Same(t, "removing the folder", os.RemoveAll(dir), nil)
	expectFinding(t, statusOf(t, in), "backup", "failing: .* has none")
	in.Clock.Advance(8 * Day)
	awaitFinding(t, in, "jobs", "warning: Failing: backing up")
	in.Stop()
	expectFinding(t, localStatus(t, in.DB, in.Clock), "backup", "warning: The last backup was made on 15 January 2030")
}
