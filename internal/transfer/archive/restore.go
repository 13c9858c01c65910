package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/base/yield"
	"pith/internal/link"
	"pith/internal/transfer/grace"
	"pith/internal/transfer/scratch"
)

// A batch ends at either bound, which keeps its transaction short.
const (
	batchRows  = 500
	batchBytes = 1 << 20
)

// Restoring holds the options and callbacks of one Restore.
type Restoring struct {
	DryRun bool
	// Progress is first called once the file has been accepted.
	Progress func(done, total int64)
	// Remark receives a remark about the link on a line. lost means that the key was not restored.
	Remark func(line int, key string, text *fault.Phrase, lost bool)
	// NoOwner is called for each link whose owner has no account here. The text is the same for all
	// that owner's links.
	NoOwner func(line int, key string, text *fault.Phrase)
}

// Result says what a Restore did or, in a dry run, would do.
type Result struct {
	Links, Visits            int64 // in the file
	Added, Unchanged, Failed int64
	VisitsAdded, VisitsKnown int64
	Notes                    []*fault.Phrase
}

// restoration is the state of one Restore.
type restoration struct {
	service *Service
	Restoring
	Result
	actor    account.Actor
	opening  Opening
	progress Progress
	rows     int64
	// added is a bit set of the IDs of the links that this file has added.
	added     map[link.ID]uint64
	owners    map[string]string
	takedowns oldTakedowns
}

// Restore validates the whole file before it writes anything, and never changes an existing key. An
// error with a nil Result means that nothing was written. After an error with a Result, repeating
// the call resumes the restore.
func (s *Service) Restore(ctx context.Context, actor account.Actor, in io.Reader, o Restoring) (*Result, error) {
	if !actor.Can(account.Administer) {
		return nil, fault.New(fault.Forbidden, "", "only an admin can import Pith's own JSON lines, which set owners and history; import a CSV export instead")
	}
	file, err := scratch.NewFile()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &restoration{service: s, Restoring: o, actor: actor, added: map[link.ID]uint64{}, owners: map[string]string{}}
	if err := r.survey(ctx, in, file); err != nil {
		return nil, err
	}
	r.opening.Entry = actor.Did(audit.ImportArchive).From(s.Now())
	err = grace.FinishWrite(ctx, func(ctx context.Context) (err error) {
		r.progress, err = s.Store.BeginRestore(ctx, r.opening)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.Progress(0, r.rows)
	if r.progress.Done > 0 {
		r.Notes = append(r.Notes, fault.Phrasef("This file has been imported before, in whole or in part; what came in then counts as unchanged."))
	}
	if err := r.run(ctx, file.Reader()); err != nil {
		return &r.Result, err
	}
	return &r.Result, s.Links.CatchUp(ctx)
}

// survey is the first pass: it validates the file, counts its rows, and copies it to keep.
func (r *restoration) survey(ctx context.Context, in io.Reader, keep io.Writer) error {
	digest := sha256.New()
	file, err := newReader(io.TeeReader(in, io.MultiWriter(keep, digest)))
	if err != nil {
		return err
	}
	o := Opening{Whole: file.whole, DryRun: r.DryRun}
	for task := yield.From(ctx); ; task.Yield() {
		row, err := file.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		r.takedowns.learn(file, row)
		if r.rows++; row.Link != nil {
			r.Links++
		} else if row.Visit != nil {
			if o.VisitIDs = max(o.VisitIDs, row.Visit.ID); row.Visit.Flags&click.Unlisted == 0 {
				r.Visits++
			}
		}
		if id := row.LinkID(); id != nil {
			o.LinkIDs = max(o.LinkIDs, int64(*id))
		}
	}
	if g := file.Generator; g != nil {
		o.LinkIDs, o.VisitIDs = max(o.LinkIDs, g.LastLinkID), max(o.VisitIDs, g.LastVisitID)
	}
	o.File = hex.EncodeToString(digest.Sum(nil))
	o.Additions = func(here *Instance, exact bool) (add *Instance, _ error) {
		add, r.Notes = file.additions(here, exact)
		// A server learns only at its start that its host has become an added domain's.
		if host := r.service.Base.Host(); file.named["domain "+host] && (!r.service.Unserved || !add.namesFirstDomain()) {
			return nil, fault.Bad("", "the export has %s as a domain with its own keys, and here it is the host of --public-url; import with the --public-url that the exporting instance began with, and change it afterwards", host)
		}
		return add, nil
	}
	r.opening = o
	return nil
}

// entry is a Row with its line number.
type entry struct {
	Row
	line     int
	withheld bool
}

func (r *restoration) run(ctx context.Context, in io.Reader) error {
	task := yield.From(ctx)
	userID, err := r.userIDs(ctx)
	if err != nil {
		return err
	}
	file, err := newReader(in)
	for position := int64(0); err == nil && position < r.rows; {
		var batch []entry
		done := position < r.progress.Done
		for size := 0; len(batch) < batchRows && size < batchBytes && position < r.rows && done == (position < r.progress.Done); position++ {
			row, err := file.next()
			if err != nil {
				return err
			}
			task.Yield()
			r.takedowns.mark(file, row)
			if id := row.LinkID(); id != nil {
				*id += link.ID(r.progress.LinkShift)
			}
			if row.Visit != nil {
				row.Visit.ID += r.progress.VisitShift
			}
			if row.Audit != nil {
				*row.Audit = row.Audit.MapUsers(userID)
			}
			batch, size = append(batch, entry{row, file.number, file.withheld}), size+len(file.lines.Bytes())
		}
		if err = r.restore(ctx, batch, position, done); err == nil {
			r.Progress(position, r.rows)
		}
	}
	return err
}

// restore writes a batch, unless it is done already, and reports on it either way.
func (r *restoration) restore(ctx context.Context, batch []entry, upTo int64, done bool) error {
	for tries := 1; ; tries++ {
		p, err := r.plan(ctx, batch, done)
		if err == nil && !done && !r.DryRun {
			err = grace.FinishWrite(ctx, func(ctx context.Context) error {
				return r.service.Store.RestoreRows(ctx, r.progress, upTo, p.rows, r.opening.Entry)
			})
		}
		if errors.Is(err, link.ErrKeyTaken) && tries < batchRows { // a key was taken after plan looked it up
			continue
		} else if err != nil {
			return err
		}
		r.progress.Done = max(r.progress.Done, upTo)
		r.report(p)
		return nil
	}
}

func (r *restoration) report(p *plan) {
	links, visits := &r.Added, &r.VisitsAdded
	if p.done {
		links, visits = &r.Unchanged, &r.VisitsKnown
	}
	for _, row := range p.rows {
		if l := row.Link; l != nil {
			*links++
			r.added[l.ID/64] |= 1 << (l.ID % 64)
		} else if v := row.Visit; v != nil && v.Flags&click.Unlisted == 0 && r.added[v.Link/64]&(1<<(v.Link%64)) != 0 {
			*visits++
		}
	}
	r.Unchanged, r.Failed = r.Unchanged+p.unchanged, r.Failed+p.failed
	for _, m := range p.remarks {
		r.Remark(m.line, m.key, m.text, m.lost)
	}
	for _, m := range p.ownerless {
		r.NoOwner(m.line, m.key, m.text)
	}
}
