package dashboard

import (
	"net/url"
	"slices"
	"testing"

	"pith/internal/transfer/source"
)

func TestOnlyFlagsAreGivenTheNamesOfControls(t *testing.T) {
	c := newTestRequest(t)
	for text, want := range map[string]string{
		"pass --date-order=mdy or dmy":                                 "use “Order of dates”: mdy or dmy",
		"pass --map key=id, or --map key= for new keys":                "set the column id to “Key”, or use “Make new keys” for new keys",
		"pass --map url=COLUMN.":                                       "set a column to “Destination”.",
		"or pass --partial to go on":                                   "or use “Import in parts” to go on",
		`"--map" leads to https://a--table.example/; pass --overwrite`: `"--map" leads to https://a--table.example/; use “Overwrite”`,
	} {
		if got := c.labelFlags(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryFieldOfAnImportHasALabel(t *testing.T) {
	t.Parallel()
	c := newTestRequest(t)
	for _, field := range source.Fields() {
		if c.fieldLabel(field) == field {
			t.Errorf("text/en/import.json lacks import.field.%s", field)
		}
	}
}

func TestImportReadsTagsAsTheOtherFormsDo(t *testing.T) {
	c := newTestRequest(t)
	c.form = url.Values{"add_tags": {`old, "London, GB"`}}
	o := c.importOptions()
	if !slices.Equal(o.Tags, []string{"old", "London, GB"}) {
		t.Errorf("got the tags %q", o.Tags)
	}
}
