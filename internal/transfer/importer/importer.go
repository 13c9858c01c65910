// Package importer imports links and visits from other services. It decides which domain and link
// each row belongs to, and leaves validation to the link services.
package importer

import (
	"context"
	"io"
	"time"

	"pith/internal/account"
	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/link/services"
	"pith/internal/transfer/archive"
	"pith/internal/transfer/source"
)

// MaxBytes is the limit on a file.
const MaxBytes = source.MaxBytes

// ErrTooLarge is the fault of a file that is past MaxBytes.
var ErrTooLarge = source.ErrTooLarge

// ErrNoZone marks the fault of a file whose starts or expiries name no zone.
var ErrNoZone = source.ErrNoZone

// Bounded returns a reader that fails with ErrTooLarge past MaxBytes.
func Bounded(ctx context.Context, r io.Reader) io.Reader { return source.Bounded(ctx, r) }

// Imports are limited because each may use a few times its file's size in the temporary folder.
// Members have separate slots, so that they cannot block an admin.
const adminImports, memberImports = 4, 2

// progressEvery is the minimum time between progress reports, except for the final one.
const progressEvery = 100 * time.Millisecond

var errStopping = fault.New(fault.Unavailable, "", "the server is stopping; run the same import again, and it goes on from where it was")

// Reading holds the options that resolve ambiguities in a file.
type Reading = source.Options

// Fields returns the names that a column can be mapped to.
func Fields() []string { return source.Fields() }

// Formats returns the values of Reading.Format.
func Formats() []string { return source.Formats() }

// Encodings returns the common values of Reading.Encoding.
func Encodings() []string { return source.Encodings() }

// MappingError means that the file's columns are ambiguous, and the user must map them.
type MappingError = source.MappingError

// MapOf returns the Reading.Map that reads each column as its Field, and no other column.
func MapOf(columns []Column) []string { return source.MapOf(columns) }

// Options are the choices for one import.
type Options struct {
	Reading
	// Owner, Team and Tags are for every link.
	Owner, Team string
	Tags        []string
	// KeepDomains adds the hosts in the file as domains.
	KeepDomains       bool
	Overwrite, DryRun bool
	// DefaultKeys makes the file's domains answer the default domain's keys. A file from Shlink
	// implies it.
	DefaultKeys bool
	// Partial starts the import even if the rate limit will stop it before the end.
	Partial bool
}

// Parts are an Importer's dependencies.
type Parts struct {
	Links    *services.Links
	Visits   click.PastStore
	Archives *archive.Service
	Base     weburl.Base
	Now      func() time.Time
	// Stopping is cancelled at shutdown, which ends the running imports.
	Stopping context.Context
}

// Importer starts imports.
type Importer struct {
	Parts
	admins, members chan struct{}
}

// NewImporter returns an Importer.
func NewImporter(p Parts) *Importer {
	return &Importer{Parts: p, admins: make(chan struct{}, adminImports), members: make(chan struct{}, memberImports)}
}

// Watcher receives an import's events. Any function may be nil.
type Watcher struct {
	// Progress is called with the number of rows and visits done, and the total. The first call
	// comes after the file is accepted, and before anything is written.
	Progress func(done, total int64)
	// Remark is called for every remark, while a Summary keeps only the first few.
	Remark func(Remark)
	// Change is called for every destination that is replaced.
	Change func(Redirect)
}

// paced returns a Watcher with no nil functions, and with Progress throttled.
func (w Watcher) paced() Watcher {
	report := w.Progress
	var last time.Time
	w.Progress = func(done, total int64) {
		if report != nil && (time.Since(last) >= progressEvery || done == total) {
			last = time.Now()
			report(done, total)
		}
	}
	if w.Remark == nil {
		w.Remark = func(Remark) {}
	}
	if w.Change == nil {
		w.Change = func(Redirect) {}
	}
	return w
}

// Turn is one of the slots for concurrent imports, held by an actor.
type Turn struct {
	*Importer
	actor  account.Actor
	places chan struct{}
}

// Begin takes a Turn, which End releases. Call it before reading any of the file.
func (im *Importer) Begin(actor account.Actor) (*Turn, error) {
	if err := actor.Need(account.Write); err != nil {
		return nil, err
	}
	t := &Turn{Importer: im, actor: actor, places: im.members}
	if actor.Can(account.Administer) {
		t.places = im.admins
	}
	select {
	case t.places <- struct{}{}:
		return t, nil
	default:
		return nil, fault.New(fault.Unavailable, "", "%d imports are running already; try again when one has ended", cap(t.places))
	}
}

// End gives the Turn back.
func (t *Turn) End() { <-t.places }

// Import imports a file in any format. An error without a Summary means that nothing was written.
// An error with one means that the import stopped midway; repeating the call resumes it.
func (t *Turn) Import(ctx context.Context, file io.Reader, o Options, w Watcher) (*Summary, error) {
	if err := t.check(ctx, t.actor, o); err != nil {
		return nil, err
	}
	return untilStopping(ctx, t, func(ctx context.Context) (*Summary, error) { return t.read(ctx, t.actor, file, o, w.paced()) })
}

// untilStopping runs work, and ends it if the server stops.
func untilStopping[T any](ctx context.Context, t *Turn, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.Stopping, cancel)()
	result, err := work(ctx)
	if err != nil && t.Stopping.Err() != nil {
		err = errStopping
	}
	return result, err
}

// Columns returns a file's columns as they are detected, or nil if it has none.
func (t *Turn) Columns(ctx context.Context, file io.Reader, o Reading) ([]Column, error) {
	in, isExport, err := source.Unpack(file)
	if err != nil || isExport {
		return nil, err
	}
	return source.Columns(ctx, in, o)
}

func (im *Importer) read(ctx context.Context, actor account.Actor, file io.Reader, o Options, w Watcher) (*Summary, error) {
	in, isExport, err := source.Unpack(file)
	switch {
	case err != nil:
		return nil, err
	case isExport:
		return im.importExport(ctx, actor, in, o, w)
	}
	return im.importSource(ctx, actor, in, o, w)
}

// check rejects options that would fail every row, before the file is read.
func (im *Importer) check(ctx context.Context, actor account.Actor, o Options) error {
	if o.KeepDomains && (!actor.Can(account.Administer) || actor.Domain != nil) {
		return fault.New(fault.Forbidden, "keep_domains", "only an admin can add domains")
	}
	if err := o.Check(); err != nil {
		return err
	}
	return im.Links.CheckFields(ctx, actor, o.onto(link.Fields{}))
}

// onto adds the owner, team and tags that apply to every link.
func (o Options) onto(f link.Fields) link.Fields {
	if o.Owner != "" {
		f.Owner = &o.Owner
	}
	if o.Team != "" {
		f.Team = &o.Team
	}
	f.AddTags = o.Tags
	return f
}
