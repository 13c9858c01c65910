package sqlstore_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"pith/internal/analytics/click"
	"pith/internal/link"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
)

// variedURL differs from the others all along its length, as real ones do.
func variedURL(r *rand.Rand) string {
	words := strings.Fields("news shop blog docs spring sale menu event photo video recipe travel garden review guide offer ticket report winter market")
	word := func() string { return words[r.IntN(len(words))] }
	return fmt.Sprintf("https://%s%s.example/%s/%d/%s-%s-%x?utm_source=%s&id=%s",
		word(), word(), word(), 2000+r.IntN(30), word(), word(), r.Uint32(), word(), strings.Repeat(fmt.Sprintf("%x", r.Uint64()), r.IntN(4)))
}

// rareLetter is in every private link and no other. The index stores pieces of words, so only a single
// letter can be looked for there.
const rareLetter = "𐌰"

var privateText = regexp.MustCompile(`4915\d{8}x|` + rareLetter)

// storeMixed stores n links, of which about a share hold a phone number in each field, and returns those.
func storeMixed(t *testing.T, db *database, s *sqlstore.Store, n int, share float64) (private []link.ID) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, uint64(db.ids.Load())))
	var drafts []*link.Draft
	for range n {
		drafts = append(drafts, db.draft(fmt.Sprintf("%x", r.Uint64()), func(l *link.Link) {
			text := fmt.Sprintf("4915%08dy", r.IntN(1e8))
			if r.Float64() < share {
				text, private = strings.Replace(text, "y", "x", 1), append(private, l.ID)
				l.Notes = "call " + rareLetter + " back"
			}
			l.URL, l.Title, l.ExternalID, l.Tags = variedURL(r)+"&phone="+text, "Call "+text, text, []string{text}
		}))
	}
	for batch := range slices.Chunk(drafts, 1000) {
		insert(t, s, batch...)
	}
	check(t, s.IndexLinks(t.Context(), time.Hour))
	return private
}

func purge(t *testing.T, s *sqlstore.Store, ids []link.ID) {
	t.Helper()
	for chunk := range slices.Chunk(ids, 250) {
		must(s.Modify(t.Context(), chunk, link.Edit{}, func(l *link.Link) link.Verdict {
			markDeleted(l)
			return link.Erase
		}))(t)
	}
}

func scrub(t *testing.T, s *sqlstore.Store) {
	t.Helper()
	for more := true; more; {
		more = must(s.Scrub(t.Context()))(t)
	}
}

// privateOnDisk counts the private texts in all the files of a SQLite database.
func privateOnDisk(t *testing.T, db *database) (n int) {
	t.Helper()
	dir := filepath.Dir(db.address)
	for _, entry := range must(os.ReadDir(dir))(t) {
		n += len(privateText.FindAllIndex(must(os.ReadFile(filepath.Join(dir, entry.Name())))(t), -1))
	}
	return n
}

func TestPurgedTextLeavesEveryFile(t *testing.T) {
	t.Parallel()
	for name, share := range map[string]float64{"half of the links": 0.5, "nearly all": 0.95} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := &database{address: sqliteAddress(t)}
			server, command := db.open(t), db.open(t)
			n := pithtest.Size(3000, 20_000)
			private := storeMixed(t, db, server, n, share)
			must(server.Modify(t.Context(), private[:600], link.Edit{}, func(l *link.Link) link.Verdict {
				l.Notes, l.FallbackURL = "", l.URL+"#later" // the old notes stay in the history and the index
				return link.Save
			}))(t)
			check(t, server.IndexLinks(t.Context(), time.Hour))
			if found := privateOnDisk(t, db); found < len(private) {
				t.Fatalf("only %d texts are on disk before the purge", found)
			}

			purge(t, command, private)
			stop := overlapReads(t, db, server)
			scrub(t, server)
			stop()
			same(t, "private texts on disk", privateOnDisk(t, db), 0)

			storeMixed(t, db, server, 500, 0)
			storeMixed(t, db, command, 500, 0)
			same(t, "private texts on disk after more writes", privateOnDisk(t, db), 0)
			same(t, "the check of the file", must(server.Ask(t.Context(), "PRAGMA integrity_check"))(t), []string{"ok"})
			kept := must(server.List(t.Context(), link.Query{Sort: link.Sort{Field: link.ByCreation}, Limit: 1}))(t)[0]
			same(t, "a link that was kept", listKeys(t, server, link.Filter{Search: kept.ExternalID}, link.Sort{Field: link.ByKey}), []string{kept.Key})
		})
	}
}

func TestStrayCopiesLeaveAFileFromFormat1(t *testing.T) {
	t.Parallel()
	db := &database{address: filepath.Join(t.TempDir(), "pith.db")}
	check(t, sqlstore.WriteFormat1(t.Context(), db.address))
	// Without secure_delete, removing a page's last row leaves a stray copy where moving one sometimes does.
	old := must(sqlitedriver.Open("file:" + db.address + "?_pragma=secure_delete(off)"))(t)
	must(old.Exec(`INSERT INTO link_keys VALUES ('kept', '', 4, 1, 1, 'ann', TRUE, FALSE, 'https://example.com/', NULL, 302, FALSE, '', NULL);
		INSERT INTO link_keys SELECT 'moved', '', 5, 1, 2, owner, TRUE, FALSE, url || '491512345678x', NULL, 302, FALSE, '', NULL FROM link_keys;
		INSERT INTO link_history VALUES (1, 2, 1, 'ann', 'edit', '{}'), (2, 2, 1, 'ann', 'edit', '491512345678x');
		DELETE FROM link_keys WHERE link_id = 2; DELETE FROM link_history WHERE link_id = 2`))(t)
	check(t, old.Close())
	same(t, "stray copies before", privateOnDisk(t, db), 2)

	s := db.open(t)
	scrub(t, s)
	same(t, "stray copies after", privateOnDisk(t, db), 0)
	same(t, "the other key's status", must(s.Target(t.Context(), "kept"))(t).Status, 302)
}

// overlapReads keeps at least one read open at all times, and creates links, until stop is called.
func overlapReads(t *testing.T, db *database, s *sqlstore.Store) (stop func()) {
	var reader sync.WaitGroup
	done := make(chan struct{})
	endOlder := must(s.BeginRead(t.Context()))(t)
	reader.Go(func() {
		defer func() { check(t, endOlder()) }()
		for tick := time.Tick(60 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
			}
			end, err := s.BeginRead(t.Context())
			if !check(t, err) {
				return
			}
			check(t, endOlder())
			endOlder = end
		}
	})
	reader.Go(func() {
		for i, tick := 0, time.Tick(10*time.Millisecond); ; i++ {
			select {
			case <-done:
				return
			case <-tick:
			}
			_, err := s.Insert(t.Context(), []*link.Draft{db.draft(fmt.Sprint("meanwhile", i))})
			check(t, err)
		}
	})
	return func() {
		close(done)
		reader.Wait()
	}
}

func TestPurgedLinksLeaveTheIndexInShortSteps(t *testing.T) {
	t.Parallel()
	db := &database{address: sqliteAddress(t)}
	s := db.open(t)
	private := storeMixed(t, db, s, 5000, 0.01)
	purge(t, s, private[:10])
	for step := range 3 {
		same(t, fmt.Sprint("work is left after step ", step), must(s.ExpungeStep(t.Context()))(t), true)
	}
	// In the middle of the merge, links are made, found and purged, and another process takes over.
	purge(t, s, append(private[10:], storeMixed(t, db, s, 600, 0.5)...))
	insert(t, s, db.draft("fresh"))
	same(t, "a new link", listKeys(t, s, link.Filter{Search: "fresh"}, link.Sort{Field: link.ByKey}), []string{"fresh"})
	scrub(t, db.open(t))
	same(t, "private texts on disk", privateOnDisk(t, db), 0)
}

func TestRepeatedPurgesDoNotDeepenTheIndexForEver(t *testing.T) {
	t.Parallel()
	db := &database{address: sqliteAddress(t)}
	s := db.open(t)
	storeMixed(t, db, s, 500, 0)
	for id := range link.ID(80) {
		purge(t, s, []link.ID{id + 1})
		for more := true; more; {
			more = must(s.ExpungeStep(t.Context()))(t)
		}
	}
	// The number of levels follows a cookie and a version in FTS5's structure record.
	levels := must(s.Ask(t.Context(), "SELECT substr(block, 9, 1) FROM link_search_data WHERE id = 10"))(t)[0][0]
	if levels > 66 {
		t.Errorf("the index has %d levels", levels)
	}
}

func TestClicksThatAreFoldedAfterAPurgeLeaveTheLog(t *testing.T) {
	t.Parallel()
	db := &database{address: sqliteAddress(t)}
	s, d := db.open(t), db.draft("gone")
	insert(t, s, d)
	purge(t, s, []link.ID{d.Link.ID})
	scrub(t, s)

	queue := click.NewQueue(s, 10)
	queue.Add(person(d.Link.ID, epoch))
	check(t, queue.Flush(t.Context()))
	batch := must(s.Ask(t.Context(), "SELECT data FROM click_journal"))(t)[0]
	inLog := func() bool { return strings.Contains(string(must(os.ReadFile(db.address+"-wal"))(t)), batch) }
	same(t, "the click is in the log", inLog(), true)
	check(t, click.Fold(t.Context(), s))
	scrub(t, s)
	same(t, "the click is in the log after it was dropped", inLog(), false)
}
