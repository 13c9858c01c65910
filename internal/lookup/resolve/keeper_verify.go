package resolve

import "context"

// commitID is a commit's place in the feed.
type commitID struct {
	lane int
	seq  int64
}

// verify records each generation whose watermark matches commits in this database. Each generation
// is checked only until it passes: the follower detects any later rollback of the database.
func (k *keeper) verify(ctx context.Context, states [Partitions]*TierState, known ...Heads) error {
	var marks map[commitID]int64 // made only in the rare round that needs it
	for partition, state := range states {
		if state == nil || state.Generation == 0 || state.Generation == k.verified[partition] {
			continue
		}
		if marks == nil {
			marks = marksOf(known)
		}
		genuine, err := k.hasCommits(ctx, state, marks)
		if err != nil {
			return err
		}
		if genuine {
			k.verified[partition] = state.Generation
		}
	}
	return nil
}

func marksOf(known []Heads) map[commitID]int64 {
	marks := map[commitID]int64{}
	for _, heads := range known {
		for lane, seq := range heads.Cursors {
			marks[commitID{lane, seq}] = heads.Marks[lane]
		}
	}
	return marks
}

// hasCommits reports whether state's marks match the feed's. It caches the marks that it reads in
// marks.
func (k *keeper) hasCommits(ctx context.Context, state *TierState, marks map[commitID]int64) (bool, error) {
	for lane, seq := range state.Watermark {
		id := commitID{lane, seq}
		if _, read := marks[id]; !read {
			next, err := k.source.FeedCommits(ctx, lane, seq, 1)
			if err != nil {
				return false, err
			}
			if marks[id] = 0; continues(next, seq) { // no commit has the mark 0
				marks[id] = next[0].Follows
			}
		}
		if marks[id] != state.Marks[lane] {
			return false, nil
		}
	}
	return true, nil
}
