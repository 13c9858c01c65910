package resolve_test

import (
	"database/sql"
	"fmt"
	"testing"

	"pith/internal/testkit/testserver"
)

// loseLastCommit does what a failover to a replica that lags does, to a commit that created key.
func (r *rig) loseLastCommit(key string) {
	db, err := sql.Open("sqlite3", r.path)
	r.check(err)
	defer db.Close()
	_, err = db.Exec(`BEGIN IMMEDIATE;
		UPDATE feed_lanes SET head = head - 1, mark = (SELECT follows FROM feed WHERE seq = head) WHERE lane = 0;
		DELETE FROM feed WHERE seq > (SELECT MAX(head) FROM feed_lanes);
		DELETE FROM link_keys WHERE link_key = '` + key + `';
		COMMIT`)
	r.check(err)
}

func TestLostCommitsAreNoticedWhenOthersHaveTakenTheirNumbers(t *testing.T) {
	for name, later := range map[string]int{"the same head": 0, "a higher head": 2} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.create("kept", "found")
			r.create("lost", "found")
			n := r.start()
			n.expect("lost", "found")
			n.cutFeed()
			r.loseLastCommit("lost")
			r.create("after", "found")
			for i := range later {
				r.create(fmt.Sprint("later", i), "found")
			}
			n.restoreFeed()
			n.expect("after", "found")
			n.expect("kept", "found")
			n.expect("lost", unknown)
		})
	}
}

func TestLostCommitsLeaveRedisToo(t *testing.T) {
	r := newTierRig(t, testserver.Redis(t).URL)
	r.seed("lost", "found")
	n, _ := r.node(false)
	n.cutFeed()
	r.loseLastCommit("lost")
	r.create("after", "found")
	n.restoreFeed()
	n.expect("lost", unknown)
	r.awaitStored("lost", "")
}
