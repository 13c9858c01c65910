package e2e_test

import "testing"

func TestReportCommandsDoNotSilentlyAnswerAnotherQuestion(t *testing.T) {
	t.Parallel()
	n := startNode(t, newSQLite(t))
	c := remote(n)
	c.run(t, "shorten", numberedURL(0), "--key", "sale", "--alias", "sale-ig", "--tag", "Spring")
	n.Visit(t, "sale")
	n.AwaitClicks(t)
	for _, args := range [][]string{
		{"stats", "--tag", ""}, {"visits", "--tag", ""}, {"stats", "--tag", "Spring", "--tag="}, {"stats", "--domain", ""}, {"visits", "--from", ""},
		{"stats", "sale", "--to", " "}, {"stats", ""}, {"visits", ""}, {"list", "--tag", "Spring", "--tag", ""}, {"list", "--tag", "Spring,"},
		{"list", "--domain", ""}, {"export", "--search", ""}, {"export", "--created-after", ""}, {"share", "add", "", "--all"},
	} {
		c.fails(t, 1, "empty", args...)
	}
	for want, args := range map[string][]string{
		"No link has the tag \"spring\".\nCase matters in tags; did you mean \"Spring\"?\n":                             {"stats", "--tag", "spring"},
		"No link has the tag \"sprng\".\n":                                                                              {"share", "add", "--tag", "sprng"},
		"sale-ig is an alias of sale, so this covers all the link's keys. For this one alone, add --used-key sale-ig\n": {"stats", "sale-ig"},
		"sale-ig is an alias of sale, so the share covers all the link's keys.\n":                                       {"share", "add", "sale-ig"},
		"--utm-source \"a,b\" is taken as one value; repeat the filter for several.\n":                                  {"stats", "--utm-source", "a,b"},
		"Cities need a file of them: pith serve --geoip FILE.\n":                                                        {"stats", "--by", "city"},
		"": {"stats", "sale-ig", "--used-key", "sale-ig"},
		"Queued 0 links.\nNo link has the tag \"sprng\".\n0 broken, 0 failing, 0 unknown, 0 ok.\n": {"check", "--tag", "sprng"},
		"pith: no links match, so the export is empty\n":                                           {"export", "--tag", "sprng", "--format", "csv"},
	} {
		same(t, args[0]+" "+args[len(args)-1], c.try(t, args...).stderr, want)
	}
	same(t, "an export of one link", c.try(t, "export", "--tag", "Spring", "--format", "csv").stderr, "")
}
