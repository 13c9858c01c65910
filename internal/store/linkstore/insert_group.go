package sqlstore

import (
	"context"
	"slices"

	"pith/internal/link"
)

// insertJob is one call of Insert.
type insertJob struct {
	job
	drafts   []*link.Draft
	outcomes []link.Outcome
}

func (j *insertJob) size() int { return len(j.drafts) }

// Insert tries each draft. Calls that arrive during one commit share the next.
func (s *Store) Insert(ctx context.Context, drafts []*link.Draft) ([]link.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*writeTimeout)
	defer cancel()
	j := &insertJob{job: newJob(ctx), drafts: drafts}
	if err := submit(s, s.inserts, j); err != nil {
		return nil, err
	}
	return j.outcomes, nil
}

func (s *Store) commitInserts(jobs []*insertJob) error {
	var drafts []*link.Draft
	for _, j := range jobs {
		drafts = append(drafts, j.drafts...)
	}
	outcomes, err := s.commitDrafts(drafts)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		j.outcomes, outcomes = outcomes[:len(j.drafts)], outcomes[len(j.drafts):]
	}
	return nil
}

// commitDrafts splits a group that the database rejects, until the draft at fault stands alone.
func (s *Store) commitDrafts(drafts []*link.Draft) (outcomes []link.Outcome, err error) {
	if len(drafts) == 0 {
		return nil, nil
	}
	err = s.write(s.life, func(ctx context.Context, tx *transaction) (err error) {
		outcomes, err = tx.insertLinks(ctx, drafts)
		return err
	})
	if err == nil || s.dialect.classify(err) != rejected || len(drafts) == 1 {
		return outcomes, err
	}
	outcomes = nil
	for half := range slices.Chunk(drafts, (len(drafts)+1)/2) {
		part, err := s.commitDrafts(half)
		if err != nil {
			part = slices.Repeat([]link.Outcome{{Result: link.Refused, Err: err}}, len(half))
		}
		outcomes = append(outcomes, part...)
	}
	return outcomes, nil
}
