package dashboard

import (
	"net/url"
	"slices"
	"testing"
)

func TestOnlyFlagsAreGivenTheNamesOfControls(t *testing.T) {
	c := newTestRequest(t)
	for text, want := range map[string]string{
		"pass --date-order=mdy or dmy":                                 "use “Order of dates”: mdy or dmy",
		"such as --map url=1 --map key=2":                              "such as “Columns”: url=1 “Columns”: key=2",
		`"--map" leads to https://a--table.example/; pass --overwrite`: `"--map" leads to https://a--table.example/; use “Overwrite”`,
	} {
		if got := c.labelFlags(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestImportReadsTagsAsTheOtherFormsDo(t *testing.T) {
	c := newTestRequest(t)
	c.form = url.Values{"add_tags": {`old, "London, GB"`}, "map": {"url=Link, long\r\n\r\n key=2"}}
	o := c.importOptions()
	if !slices.Equal(o.Tags, []string{"old", "London, GB"}) || !slices.Equal(o.Map, []string{"url=Link, long", "key=2"}) {
		t.Errorf("got the tags %q and the columns %q", o.Tags, o.Map)
	}
}
