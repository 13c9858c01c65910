package e2e_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
	"pith/internal/web/api"
)

// squeezed has one space wherever a table has padding.
func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestStatsAndVisitsCommands(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t), "--public-url", "https://sho.rt")
	n.Create(t, pithtest.JSON{"url": numberedURL(0), "key": "menu", "tags": []string{"print"}})
	n.Create(t, pithtest.JSON{"url": numberedURL(1), "key": "wine", "title": "=1+1"})
	for range 4 {
		n.As("Referer", "https://news.example/a").ExpectRedirect(t, "menu", numberedURL(0))
	}
	n.ExpectRedirect(t, "menu?qr", numberedURL(0))
	n.As("User-Agent", pithtest.SlackPreview).ExpectRedirect(t, "menu", numberedURL(0))
	n.ExpectRedirect(t, "wine", numberedURL(1))
	n.AwaitClicks(t)

	for name, c := range map[string]cli{"local": local(n.db), "remote": remote(n)} {
		t.Run(name, func(t *testing.T) {
			bar := func(n int) string { return strings.Repeat("█", n) }
			contains(t, squeezed(c.run(t, "stats", "menu", "--tz", "Asia/Kathmandu")),
				"5 clicks, ", "1 bot click From 2", "+05:45 until 2", "+05:45 By day (Asia/Kathmandu) 2", bar(40)+" ", "Referrers news.example 4 "+bar(40)+" (direct) 1 "+bar(10)+" ", "qr 1")
			contains(t, c.run(t, "stats", "--interval", "week"), "6 clicks", "By week")
			same(t, "a tag's clicks", decode[api.Stats](t, c.run(t, "stats", "--tag", "print", "--json")).Clicks, 5)

			ranking := lines(c.run(t, "stats", "--by-link"))
			contains(t, squeezed(ranking[len(ranking)-2]), "https://sho.rt/menu 5 ", " 1 "+numberedURL(0))
			contains(t, squeezed(ranking[len(ranking)-1]), "https://sho.rt/wine 1 1 0")
			table := lines(c.run(t, "stats", "--csv"))
			same(t, "lines of CSV", len(table), 3)
			contains(t, table[2], "https://sho.rt/wine,"+numberedURL(1)+",'=1+1,1,0,1")

			contains(t, squeezed(c.run(t, "visits", "menu")), "menu chrome, windows - news.example "+numberedURL(0), "QR code", "bot: Slackbot")
			for args, want := range map[string]int{"": 7, "--limit 2": 2, "--limit 0": 7, "--bots": 1, "menu --no-bots": 5, "--tag print": 6} {
				same(t, "visits "+args, strings.Count(c.run(t, strings.Fields("visits "+args)...), "https://example.com/"), want)
			}
			same(t, "lines of CSV", len(lines(c.run(t, "visits", "menu", "--csv", "--limit", "1"))), 7)

			c.fails(t, 1, "IANA", "stats", "--tz", "Mars/Olympus")
			c.fails(t, 1, "link", "visits", "nothing", "--csv")
			c.fails(t, 1, "link", "visits", "nothing", "--follow")
		})
	}
}

func TestFollowPrintsClicksUntilInterrupted(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	n.Create(t, pithtest.JSON{"url": numberedURL(0), "key": "menu"})
	n.ExpectRedirect(t, "menu", numberedURL(0))
	for name, c := range map[string]cli{"local": local(n.db), "remote": remote(n)} {
		t.Run(name, func(t *testing.T) {
			n.AwaitClicks(t)
			var stdout, stderr syncBuffer
			process := exec.CommandContext(t.Context(), binary, slices.Concat(c.flags, []string{"visits", "menu", "--follow", "--no-bots"})...)
			process.Env, process.Dir, process.Stdout, process.Stderr = environment(nil), t.TempDir(), &stdout, &stderr
			succeed(t, process.Start())
			pithtest.Eventually(t, "it waits for clicks", func() bool { return stderr.String() != "" })

			n.As("User-Agent", pithtest.SlackPreview).ExpectRedirect(t, "menu", numberedURL(0))
			n.As("Referer", "https://news.example/").ExpectRedirect(t, "menu", numberedURL(0))
			pithtest.Eventually(t, "the click is printed", func() bool { return strings.Contains(stdout.String(), "news.example") })
			succeed(t, process.Process.Signal(os.Interrupt))
			same(t, "how it ended", process.Wait(), nil)
			same(t, "lines", len(lines(stdout.String())), 1)
			same(t, "messages", stderr.String(), "Waiting for clicks.\n")
		})
	}
}

func TestUntrustedForwardingHeaderGetsOneWarning(t *testing.T) {
	t.Parallel()
	for proxy, warnings := range map[string]int{"none": 1, "127.0.0.1": 0} {
		n := startNode(t, newSQLite(t), "--trusted-proxy", proxy)
		l := n.Create(t, numbered(0))
		for i := range 3 {
			n.As("X-Forwarded-For", mixAddress(i).String()).ExpectRedirect(t, l.Key, l.URL)
		}
		n.stop(t)
		same(t, "warnings that name the flag, trusting "+proxy, strings.Count(n.log.String(), "--trusted-proxy"), warnings)
		same(t, "an address is in the log", strings.Contains(n.log.String(), mixIPv4), false)
	}
}

func TestUnusableVisitorOptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--geoip", "missing.mmdb"}, {"--trusted-proxy", "everyone"}, {"--country-header", "X-Country", "--trusted-proxy", "none"}} {
		o := local(newSQLite(t)).try(t, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, flags)...)
		if o.status <= 0 || strings.Count(o.stderr, flags[0]) != 1 {
			t.Errorf("%v\nwant a failure that names %s once", o, flags[0])
		}
	}
}
