package block

import "pith/internal/analytics/click"

// noLink is the link of an erased visit. Its own may still exist, and say who the visitor was.
const noLink = 0

// AllErased reports whether the block has only erased visits. Those never share a block with others.
func (l Label) AllErased() bool { return l.LastLink == noLink }

// Expire takes the visits before a time, in Unix microseconds, off every list. They still count in reports.
func (t *Table) Expire(before int64) {
	for i := range t.rows {
		if r := &t.rows[i]; r.at < before {
			t.anonymize(r, click.Expired)
		}
	}
}

// Erase cuts the visits of some links, with IDs up to upTo, off from those links, and removes the links'
// text. They still count for their domains. Erase reports whether it found any.
func (t *Table) Erase(links Links, upTo int64) (found bool) {
	for i := range t.rows {
		r := &t.rows[i]
		if r.flags&click.Erased != 0 || r.id > upTo || !links.Has(r.link) {
			continue
		}
		t.anonymize(r, click.Erased)
		r.link = noLink
		for d := range click.Channel {
			if r.codes[d] != 0 && d.Info().OfLink {
				t.set(r, d, click.Other)
			}
		}
		found = true
	}
	return found
}

// anonymize removes what no report needs: the exact time, the user agent and the referrer's path.
func (t *Table) anonymize(r *row, why click.Flags) {
	r.flags |= why
	r.at, r.codes[agentColumn] = int64(quarterAt(r.at))*quarterMicros, 0
	if host := t.dictionaries[click.Referrer].value(r.codes[click.Referrer]); host != "" {
		r.codes[referrerColumn] = t.code(referrerColumn, "https://"+host+"/")
	}
}
