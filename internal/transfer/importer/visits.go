package importer

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"time"

	"pith/internal/analytics/click"
	"pith/internal/base/fault"
	"pith/internal/base/weburl"
	"pith/internal/link"
	"pith/internal/transfer/source"
)

// batchVisits is small, since each old visit may create its own roll-up.
const batchVisits = 200

func (r *run) importVisits(ctx context.Context) error {
	converter := click.NewLogConverter()
	var batch []click.PastVisit
	var read, strays, repeats int
	flush := func() error {
		err := cmp.Or(ctx.Err(), r.scratchErr())
		if err == nil && len(batch) > 0 {
			err = r.commit(ctx, func(ctx context.Context) error { return r.storeVisits(ctx, converter.Read(batch), len(batch)) })
		}
		r.advance(read)
		batch, read = batch[:0], 0
		return err
	}
	for v, err := range r.file.Log() {
		if err != nil {
			return err
		}
		if v.Err == nil && (v.At.Year() < 1990 || v.At.After(r.Now().Add(24*time.Hour))) {
			v.Err = fault.Phrasef("the visit's time, %s, cannot be right", v.At.Format(time.DateTime))
		}
		if v.Err == nil {
			if v.Key.Host, v.Err = r.hostOfKey(ctx, v.Key); v.Err != nil && !fault.Is(v.Err, fault.Conflict) {
				return v.Err
			}
		}
		if v.Err != nil {
			r.summary.remark(r.watcher, Remark{Line: v.Line, Key: v.Key.Name, Text: fault.Phrasef("%s; the visit was left out", v.Err)})
		} else if r.isToAlias(v) {
			repeats++
		} else if visit, ok := r.pastVisit(v); ok {
			batch = append(batch, visit)
		} else {
			strays++
		}
		if read++; read == batchVisits {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if strays > 0 {
		r.summary.Notes = append(r.summary.Notes, fault.Phrasef("Visits to links that are not in the file, or did not come in, were left out: %d.", strays))
	}
	if repeats > 0 {
		r.summary.Notes = append(r.summary.Notes, fault.Phrasef("Visits to rows that became aliases were left out, since the links that they led to logged them too: %d.", repeats))
	}
	return flush()
}

func (r *run) isToAlias(v *source.Visit) bool {
	if !r.hasAliases {
		return false
	}
	_, h, found := r.find(v.Key)
	_, isAlias := recall[aliasRow](r, aliasEntry, h.row)
	return found && isAlias
}

// pastVisit converts v, and reports false if its link was not imported.
func (r *run) pastVisit(v *source.Visit) (click.PastVisit, bool) {
	at, h, found := r.find(v.Key)
	id := r.notes.Get(linkEntry + at)
	if !found || id == nil {
		return click.PastVisit{}, false
	}
	domain, key := link.SplitAddress(at)
	if domain == r.Links.HostOf("") {
		domain = ""
	}
	visit := click.PastVisit{Bot: v.Bot, Click: click.Click{
		Link: link.ID(binary.BigEndian.Uint64(id)), At: v.At, Domain: domain, Key: key, Destination: cmp.Or(v.Destination, h.url),
		Referrer: v.Referrer, UserAgent: v.UserAgent, Country: v.Country, City: v.City,
	}}
	if len(visit.Destination) > weburl.MaxLength {
		visit.Destination = ""
	}
	visit.From, _ = netip.ParseAddr(v.Address) // on failure, the zero address means an unknown visitor
	visit.Nth = int64(r.notes.Count(fmt.Sprint(secondEntry, visit.Link, " ", v.At.Unix())))
	return visit, true
}

func (r *run) storeVisits(ctx context.Context, past *click.Past, n int) error {
	// Check first with a read, so that a repeated import need not write.
	had, err := r.Visits.ImportedVisits(ctx, past)
	if err != nil {
		return err
	}
	fresh, _ := past.Beyond(had)
	added := len(fresh)
	if added > 0 && !r.DryRun {
		if added, err = r.Visits.ImportVisits(ctx, past, r.change.Entry); err != nil {
			return err
		}
	}
	r.summary.VisitsAdded += int64(added)
	r.summary.VisitsKnown += int64(n - added)
	return nil
}
