package importer

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/base/fault"
	"pith/internal/base/panics"
	"pith/internal/link"
	"pith/internal/link/create"
	"pith/internal/transfer/grace"
	"pith/internal/transfer/scratch"
	"pith/internal/transfer/source"
)

// run is one import of another service's file.
type run struct {
	*Importer
	Options
	actor                     account.Actor
	watcher                   Watcher
	file                      *source.File
	hosts                     *hosts
	holders, notes            *scratch.Map
	census                    *census
	mayHaveChains, hasAliases bool
	refusals                  map[assignment]*fault.Phrase
	// mostLinks is how many links the file could add at most.
	mostLinks int64
	headroom  *create.Headroom
	// change can be undone only if the import overwrites.
	change *link.Change
	// counting marks a dry run that only counts the new links for another run.
	counting bool
	summary  Summary
	// accepted is set once the whole file has passed its checks. Progress is reported only after
	// that.
	accepted bool
	done     int64

	pipeline
}

func (im *Importer) newRun(actor account.Actor, file *source.File, o Options, w Watcher) *run {
	return &run{
		Importer: im, Options: o, actor: actor, watcher: w, file: file,
		summary: Summary{Description: file.Description}, refusals: map[assignment]*fault.Phrase{},
		pipeline: pipeline{committer: im.Links.NewCommitter(), commitLinks: batchLinks},
	}
}

func (im *Importer) importSource(ctx context.Context, actor account.Actor, in io.Reader, o Options, w Watcher) (*Summary, error) {
	file, err := source.Open(ctx, in, o.Reading)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return im.newRun(actor, file, o, w).importFile(ctx)
}

func (r *run) importFile(ctx context.Context) (*Summary, error) {
	if err := r.survey(ctx); err != nil {
		return nil, err
	}
	defer r.holders.Close()
	defer r.notes.Close()
	if !r.counting {
		if err := r.checkHeadroom(ctx); err != nil {
			return nil, err
		}
	}
	r.accepted = true
	r.advance(0)
	r.change = link.NewIrreversibleChange(r.actor, audit.ImportLinks, r.Now())
	if r.Overwrite && !r.DryRun {
		r.change = link.NewChange(r.actor, link.ImportAction, link.StoredTime(r.Now()))
	}
	stages := []func(context.Context) error{r.plan, r.planAliases, r.addDomains, r.importLinks}
	if !r.counting {
		stages = append(stages, r.shareDefaultKeys, r.importVisits)
	}
	var err error
	for _, stage := range stages {
		if err = stage(ctx); err != nil {
			break
		}
	}
	if fault.Is(err, fault.Limited) && !r.counting {
		err = r.explainLimit(ctx, err)
	}
	err = cmp.Or(err, r.endChange(ctx, err == nil))
	r.summary.Hosts = r.hosts.list()
	r.summary.conclude(r.watcher)
	return &r.summary, err
}

// endChange puts the ID of the import's change in the summary, if it has changed any link.
func (r *run) endChange(ctx context.Context, finished bool) (err error) {
	switch {
	case r.change.ID == "":
	case finished:
		r.summary.ChangeID, err = r.Links.EndChange(ctx, r.change)
	default:
		if _, missing := r.Links.FindChange(context.WithoutCancel(ctx), r.actor, account.Write, r.change.ID); missing == nil {
			r.summary.ChangeID = r.change.ID
		}
	}
	return err
}

// commit runs a write, and lets it finish even if the import is interrupted. A dry run writes
// nothing, so it stops at once.
func (r *run) commit(ctx context.Context, write func(context.Context) error) error {
	return panics.Catch(func() error { // it may run beside the request, whose own panics net/http catches
		if r.DryRun {
			return write(ctx)
		}
		return grace.FinishWrite(ctx, write)
	})
}

// scratchErr must be checked before each write, since a scratch map that has failed finds nothing.
func (r *run) scratchErr() error { return cmp.Or(r.holders.Err(), r.notes.Err()) }

func (r *run) advance(n int) {
	if r.done += int64(n); r.accepted {
		r.watcher.Progress(r.done, int64(r.file.Rows+r.file.Visits))
	}
}

// importLinks imports the rows. A row that depends on one not yet imported waits for a later pass,
// and passes repeat while they make progress.
func (r *run) importLinks(ctx context.Context) error {
	for pass, last, before := 0, false, 0; ; pass++ {
		waiting := 0
		err := r.eachRecord(ctx, r.file.Links(), func(row int, rec *source.Record) error {
			name := func() string { return waitEntry + strconv.Itoa(row) }
			if pass > 0 && string(r.notes.Get(name())) != "waits" {
				return nil
			}
			if _, isAlias := recall[aliasRow](r, aliasEntry, row); isAlias {
				return nil // it is imported with its link
			}
			unassigned, err := r.assignOwner(ctx, rec)
			if err != nil {
				return err
			}
			links, waitsFor := r.linksOf(row, rec)
			switch {
			case waitsFor > 0 && !last:
				waiting++
				r.notes.Put(name(), []byte("waits"))
				return nil
			case waitsFor > 0:
				links = failed(rec, fault.Phrasef("repeats or leads to the link on line %d, which did not come in", waitsFor))
			case pass > 0:
				r.notes.Put(name(), []byte("done"))
			}
			r.attachAliases(row, links)
			links[0].unassigned, links[len(links)-1].last = unassigned, true
			return r.queue(ctx, links, rec.Size)
		})
		if err = r.drain(ctx, err); err != nil || waiting == 0 {
			return err
		}
		last, before = waiting == before || pass == maxHops, waiting
	}
}
