package cli

import (
	"cmp"
	"fmt"
	"strings"

	"pith/internal/transfer/importer"
	"pith/internal/web/api"
)

// maxHostLines keeps a summary on one screen. --json has every host.
const maxHostLines = 20

func printImport(in *invocation, s *api.ImportSummary) error {
	if in.JSON {
		return printJSON(in.stdout, s)
	}
	t := newTable(in.stdout)
	read := count(int64(s.Rows), "row") + " of " + s.Format
	if s.Encoding != "" && s.Encoding != "UTF-8" {
		read += " in " + s.Encoding
	}
	t.row("Read", read)
	var used, unused []string
	for _, c := range s.Columns {
		switch c.Field {
		case "":
			unused = append(unused, c.Name)
		case c.Name:
			used = append(used, c.Name)
		default:
			used = append(used, c.Name+" as "+c.Field)
		}
	}
	optional := func(label, text string) {
		if text != "" && text != "0" {
			t.row(label, text)
		}
	}
	optional("Columns", strings.Join(used, ", "))
	optional("Not read", strings.Join(unused, ", "))
	for i, r := range s.Preview {
		label := ""
		if i == 0 {
			label = "First links"
		}
		t.row(label, describeRedirect(r))
	}
	t.row("Added", count(s.Added, "link"))
	if s.Aliased > 0 {
		t.row("Aliases", count(s.Aliased, "row")+" that led to another row's short URL")
	}
	if s.Changed > 0 {
		t.row("Updated", fmt.Sprintf("%s, of which %s to another destination, as listed above", number(s.Updated), number(s.Changed)))
	} else {
		optional("Updated", number(s.Updated))
	}
	optional("Unchanged", number(s.Unchanged))
	if s.Differing > 0 {
		t.row("Differing", number(s.Differing)+", left as they are; --overwrite takes the file's settings")
	}
	optional("Failed", number(s.Failed))
	if s.Visits > 0 {
		t.row("Visits", fmt.Sprintf("%s added and %s here already, of %s", number(s.VisitsAdded), number(s.VisitsKnown), number(int64(s.Visits))))
	}
	if s.Errors > s.Failed {
		t.row("Keys lost", number(s.Errors-s.Failed))
	}
	optional("Warnings", number(s.Warnings))
	for i, h := range s.Hosts {
		if i == maxHostLines {
			t.row("", fmt.Sprintf("and %d more hosts; --json lists them", len(s.Hosts)-i))
			break
		}
		t.row(cmp.Or(h.Host, "Bare keys"), count(h.Links, "link")+fateOf(h))
	}
	for _, note := range s.Notes {
		t.row("Note", note)
	}
	if s.DryRun {
		t.row("Dry run", "Nothing was changed.")
	}
	return t.Flush()
}

func describeRedirect(r api.ImportRedirect) string {
	text := cmp.Or(importer.Redirect(r).ReadableShortURL(), "(a new key)")
	if len(r.Aliases) > 0 {
		text += " (also " + strings.Join(r.Aliases, ", ") + ")"
	}
	if text += " → " + r.URL; r.Was != "" {
		text += " (was " + r.Was + ")"
	}
	return text
}

func fateOf(h api.ImportHost) string {
	switch importer.Fate(h.Fate) {
	case importer.Kept:
		return ", on a new domain of this instance. Point its DNS here."
	case importer.Moved:
		return fmt.Sprintf(", to %s. Short URLs on %s reach Pith only once that host points here.", h.Domain, h.Host)
	case importer.Elsewhere:
		return fmt.Sprintf(", copied to %s. Short URLs on %s will go on being served there, not by Pith.", h.Domain, h.Host)
	case importer.Served:
	}
	return ", on " + h.Domain + "."
}
