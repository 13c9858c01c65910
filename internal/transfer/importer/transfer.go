// Package importer brings links in from other services. It decides where each row of a source belongs,
// and leaves to package link whether it may come in.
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

// Each running import may fill the temporary folder with a few times its file. Members have their
// own places, so that they cannot keep an admin waiting.
const adminImports, memberImports = 4, 2

// progressEvery is the least time between two reports of progress, but for the last.
const progressEvery = 100 * time.Millisecond

var errStopping = fault.New(fault.Unavailable, "", "the server is stopping; run the same import again, and it goes on from where it was")

// Reading settles what a file leaves open.
type Reading = source.Options

// Fields returns the names that a column can be mapped to.
func Fields() []string { return source.Fields() }

// Formats returns the values of Reading.Format.
func Formats() []string { return source.Formats() }

// Encoding is a character encoding that a menu can offer.
type Encoding = source.Encoding

// Encodings returns the common values of Reading.Encoding.
func Encodings() []Encoding { return source.Encodings() }

// MappingError is the fault of a file whose columns cannot be read until the user has said what they hold.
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
	// DefaultKeys has the file's domains answer the default domain's keys. A file from Shlink implies it.
	DefaultKeys bool
	// Partial lets an import begin that the rate limit will stop.
	Partial bool
}

// Parts are what an Importer works with.
type Parts struct {
	Links    *services.Links
	Visits   click.PastStore
	Archives *archive.Service
	Base     weburl.Base
	Now      func() time.Time
	// Stopping ends the imports that are running.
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

// Watcher follows an import. Any function may be nil.
type Watcher struct {
	// Progress is told how many rows and visits are done, of how many. It is first called once the
	// file has been accepted, and before anything is written.
	Progress func(done, total int64)
	// Remark is told of each, where a Summary keeps only the first.
	Remark func(Remark)
	// Change is told likewise of each destination that is replaced.
	Change func(Redirect)
}

// paced returns a Watcher whose functions can be called at any rate.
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

// Turn is an actor's place among the imports that may run at once.
type Turn struct {
	*Importer
	actor  account.Actor
	places chan struct{}
}

// Begin takes a Turn, which End gives back. It comes before any of the file is read.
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

// Import reads a file in any format. An error with no Summary means that nothing was written. With
// one, the import has stopped part of the way, and the same call goes on from there.
func (t *Turn) Import(ctx context.Context, file io.Reader, o Options, w Watcher) (*Summary, error) {
	if err := t.check(ctx, t.actor, o); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.Stopping, cancel)()
	summary, err := t.read(ctx, t.actor, file, o, w.paced())
	if err != nil && t.Stopping.Err() != nil {
		err = errStopping
	}
	return summary, err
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

// check refuses what would fail every row, before the file is read.
func (im *Importer) check(ctx context.Context, actor account.Actor, o Options) error {
	if o.KeepDomains && (!actor.Can(account.Administer) || actor.Domain != nil) {
		return fault.New(fault.Forbidden, "keep_domains", "only an admin can add domains")
	}
	if err := o.Check(); err != nil {
		return err
	}
	return im.Links.CheckFields(ctx, actor, o.onto(link.Fields{}))
}

// onto adds what holds for every link.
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
