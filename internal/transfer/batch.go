package transfer

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"pith/internal/link"
	"pith/internal/transfer/grace"
	"pith/internal/transfer/source"
)

// pending is a link in the batch. One that is settled already waits there too, so that remarks come in the file's order.
type pending struct {
	line int
	place
	link.Import
	rowHost  string
	warnings []string
	lost     []error
	// err fails the link, and repeated says that an earlier row has made it.
	err      error
	repeated bool
	last     bool // of its row's links
}

func (p *pending) settled() bool { return p.err != nil || p.repeated }

func failed(rec *source.Record, err error) []pending {
	return []pending{{line: rec.Line, place: place{keys: rec.Keys}, err: err}}
}

// linksOf returns a row's links, or the line of a row that has to be in first.
func (r *run) linksOf(row int, rec *source.Record) (links []pending, waitsFor int) {
	if rec.Err != nil {
		return failed(rec, rec.Err), 0
	}
	written := *rec.Fields.URL
	c := r.unchain(&rec.Fields)
	if c.err != nil {
		return failed(rec, c.err), 0
	}
	fields := rec.Fields
	if rec.Owner != "" {
		fields.Owner = &rec.Owner
	}
	if rec.Team != "" {
		fields.Team = &rec.Team
	}
	for i, place := range r.places(rec) {
		p := pending{line: rec.Line, place: place, rowHost: rec.Host, Import: link.Import{
			Fields: r.onto(fields), Domain: place.domain, CreatedAt: rec.CreatedAt, Locked: rec.Locked, Through: c.through,
		}}
		if i == 0 {
			p.Clicks, p.OwnClicks, p.warnings = rec.Clicks, r.file.FromPith(), slices.Concat(rec.Warnings, c.warnings)
		}
		c.waitsFor = max(c.waitsFor, r.shareKeys(row, written, &p))
		links = append(links, p)
	}
	return links, c.waitsFor
}

// shareKeys leaves a link the keys that no other row has been given. If it only repeats a row
// that is not in yet, that row's line is returned.
func (r *run) shareKeys(row int, url string, p *pending) (waitsFor int) {
	for _, key := range p.keys {
		switch h, _ := r.holder(link.Address(p.domain, key.Name)); {
		case h.row == row && !slices.Contains(p.Keys, key.Name):
			p.Keys = append(p.Keys, key.Name)
		case h.row == row:
		case h.url == url:
			if r.notes.Get(linkEntry+link.Address(p.domain, key.Name)) == nil {
				waitsFor = h.line
			}
			p.warnings = append(p.warnings, fmt.Sprintf("key: %.140q is on line %d too, with the same destination; that row was used", key.Name, h.line))
		case h.host != key.Host && r.hosts.inFile[key.Host].Fate == Moved:
			p.lost = append(p.lost, fmt.Errorf("key: %.140q is on line %d too, for another host; to keep them apart, pass --keep-domains", key.Name, h.line))
		default:
			p.lost = append(p.lost, fmt.Errorf("key: %.140q is on line %d too, with another destination", key.Name, h.line))
		}
	}
	switch {
	case len(p.keys) == 0, len(p.Keys) > 0:
	case len(p.lost) > 0:
		p.err = p.lost[0]
	default:
		p.repeated = true
		return waitsFor
	}
	return 0
}

func (r *run) flush(ctx context.Context) error {
	batch := r.batch
	r.batch, r.bytes = r.batch[:0], 0
	if err := r.scratchErr(); err != nil || len(batch) == 0 {
		return err
	}
	var imports []link.Import
	for _, p := range batch {
		if !p.settled() {
			imports = append(imports, p.Import)
		}
	}
	var answers []link.Imported
	err := grace.SeeThrough(ctx, func(ctx context.Context) (err error) {
		answers, err = r.Links.Import(ctx, r.actor, imports, link.ImportMode{
			Overwrite: r.Overwrite, DryRun: r.DryRun, Planned: r.hosts.kept(),
			Count: func(name string) uint64 { return r.notes.Count(repeatEntry + name) },
		})
		return err
	})
	rows := 0
	for _, p := range batch {
		answer := link.Imported{Err: p.err}
		if !p.settled() {
			if len(answers) == 0 {
				break
			}
			answer, answers = answers[0], answers[1:]
		}
		if answer.Arrival == link.Unfinished {
			continue
		}
		if r.account(&p, answer); p.last {
			rows++
		}
	}
	r.advance(rows)
	return cmp.Or(err, r.scratchErr())
}

// account puts what became of a link into the summary.
func (r *run) account(p *pending, answer link.Imported) {
	say := func(isError bool, text string) {
		remark := Remark{Line: p.line, Text: text, Error: isError}
		if len(p.keys) > 0 {
			remark.Key = p.keys[0].Name
		}
		r.summary.remark(r.watcher, remark)
	}
	if answer.Err != nil {
		r.summary.Failed++
		say(true, textOf(answer.Err))
		return
	}
	for _, err := range append(p.lost, answer.Lost...) {
		say(true, textOf(err)+" (the link's other keys came in)")
	}
	for _, text := range p.warnings {
		say(false, text)
	}
	switch answer.Arrival {
	case link.Added:
		if r.summary.Added++; p.Locked {
			say(false, "had a password, which cannot be carried over, so it is disabled; give it one and enable it")
		}
	case link.Updated:
		r.summary.Updated++
	case link.Unchanged:
		r.summary.Unchanged++
	case link.Differs:
		r.summary.Differing++
		say(false, "is here already with other settings, which were kept; to take the file's, pass --overwrite")
	}
	if p.repeated {
		return
	}
	arrived := slices.DeleteFunc(slices.Clone(p.keys), func(k source.Key) bool { return !slices.Contains(answer.Keys, k.Name) })
	for _, host := range hostsOf(p.rowHost, arrived) {
		if h := r.hosts.inFile[host]; h != nil {
			h.Links++
		}
	}
	if !r.asksForLinks {
		return
	}
	for _, key := range answer.Keys {
		r.notes.Put(linkEntry+link.Address(p.domain, key), binary.BigEndian.AppendUint64(nil, uint64(answer.ID)))
	}
}
