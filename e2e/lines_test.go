package e2e_test

import (
	"strings"
	"testing"
)

func TestStandardInputGetsALineForEachLine(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, n *node, c cli) {
		input := strings.Join([]string{
			"", numberedURL(1), "", " \t\r", numberedURL(4), "example.com\tHome", "\xff", strings.Repeat("x", 3<<20), "", numberedURL(9), "",
		}, "\n") + "\n"
		outputOf := func(stdin string, args ...string) []string {
			o := c.withStdin(stdin).try(t, args...)
			all := strings.Split(strings.TrimSuffix(o.stdout, "\n"), "\n")
			same(t, "status and lines", []int{o.status, len(all)}, []int{1, 11})
			return all
		}
		short := outputOf(input, "shorten", "-")
		n.ExpectRedirect(t, keyOf(short[9]), numberedURL(9))
		objects := outputOf(input, "shorten", "-", "--json")
		same(t, "blank lines in JSON", []string{objects[0], objects[3], objects[10]}, []string{"{}", "{}", "{}"})
		contains(t, objects[7], "error", "1 MiB")

		short[2], short[5] = "unknown", "https://other.example/a"
		column := strings.Join(short, "\n") + "\n"
		same(t, "destinations", outputOf(column, "expand", "-"), []string{"", numberedURL(1), "", "", numberedURL(4), "", "", "", "", numberedURL(9), ""})
		contains(t, outputOf(column, "expand", "-", "--json")[2], "not_found")

		for _, flag := range []string{"--variant=", "--rule=?ref=mail "} {
			c.fails(t, 1, "one URL", "shorten", numberedURL(0), flag+numberedURL(1)+" "+numberedURL(2))
		}
	})
}
