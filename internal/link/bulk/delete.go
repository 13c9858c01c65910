package bulk

import (
	"pith/internal/base/fault"
	"pith/internal/link"
	"pith/internal/link/edit"
)

func (j *job) deletion(l *link.Link) edit.Step {
	return edit.Step{Link: l, Change: func(l *link.Link) (link.Verdict, error) {
		if !l.Deleted() {
			l.TakeDownBy(j.actor)
		}
		return l.Delete(j.Now()), nil
	}}
}

func (j *job) purge(l *link.Link) edit.Step {
	return edit.Step{Link: l, Change: func(l *link.Link) (link.Verdict, error) {
		l.TakeDownBy(j.actor)
		l.Delete(j.Now())
		return link.Erase, nil
	}}
}

func (j *job) prepareRestore() error {
	if state := j.Filter.State; state != "" && state != link.AnyState && state != link.DeletedState {
		return fault.Bad("filter.state", "must be deleted, or left out, since only a deleted link can be restored")
	}
	j.Filter.State, j.step = link.DeletedState, j.restoration
	return nil
}

// restoration brings a link back as it was when it was deleted. It is refused if another link has taken one of the keys.
func (j *job) restoration(l *link.Link) edit.Step {
	former := l.Snapshot()
	former.Deleted = false
	return edit.Step{Link: l, Fields: former.Reverting(l), Change: func(l *link.Link) (link.Verdict, error) {
		return l.Revert(former, j.Now()), nil
	}}
}
