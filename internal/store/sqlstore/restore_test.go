package sqlstore_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pith/internal/account"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/store/sqlstore"
	"pith/internal/testkit/pithtest"
)

// restoring is a SQLite database that can be backed up and restored.
type restoring struct {
	*database
	t *testing.T
}

func newRestoring(t *testing.T) *restoring {
	t.Parallel()
	r := &restoring{&database{address: sqliteAddress(t)}, t}
	r.clock.Store(epoch.UnixMicro())
	r.use(func(s *sqlstore.Store) { check(t, s.SetSetting(t.Context(), sqlstore.InstanceSetting, "ours")) })
	return r
}

func (r *restoring) options() sqlstore.Options {
	return sqlstore.Options{Address: r.address, Now: r.now}
}

func (r *restoring) use(work func(*sqlstore.Store)) {
	s := must(sqlstore.Open(r.t.Context(), r.options()))(r.t)
	work(s)
	check(r.t, s.Close())
}

func (r *restoring) backUp() string {
	return must(sqlstore.BackUp(r.t.Context(), r.address, filepath.Join(r.t.TempDir(), "copy.db"), false))(r.t).File
}

func skipSome(string, time.Duration) (keygen.Skip, error) { return keygen.Skip{IDs: 100}, nil }

func (r *restoring) restore(file string) sqlstore.Restored {
	r.clock.Add(time.Second.Microseconds())
	return must(sqlstore.Restore(r.t.Context(), r.options(), file, true, skipSome))(r.t)
}

func generated(l *link.Link) { l.Origin = link.Origin(keygen.Random) }

func TestRestoreRestartsTheWaitForRecycling(t *testing.T) {
	r := newRestoring(t)
	longAgo := epoch.AddDate(-1, 0, 0)
	ended := func(l *link.Link) { l.ExpiresAt, l.EndsAt = longAgo, longAgo }
	dead, revived, recycled := r.draft("dead", generated, ended), r.draft("revived", generated, ended), r.draft("recycled", generated, ended)
	r.use(func(s *sqlstore.Store) {
		insert(t, s, dead, revived, recycled)
		modify(t, s, recycled, link.Save, markDeleted)
	})
	file := r.backUp()
	r.use(func(s *sqlstore.Store) {
		modify(t, s, revived, link.Save, func(l *link.Link) { l.ExpiresAt, l.EndsAt = time.Time{}, time.Time{} })
		heir := r.draft("recycled", generated, func(l *link.Link) { l.Version = 3 })
		heir.Takes = link.Takes{"recycled": 2}
		insert(t, s, heir, r.draft("new", generated), r.draft("custom"))
	})
	r.restore(file)
	r.use(func(s *sqlstore.Store) {
		recyclable := func(before time.Time) (keys map[string]bool) {
			keys = map[string]bool{}
			for _, target := range must(s.Recyclable(t.Context(), "", before, 0, 10))(t) {
				keys[target.Key] = true
			}
			return keys
		}
		same(t, "keys dead before the restore", recyclable(epoch), map[string]bool{"dead": true})
		same(t, "keys dead since", recyclable(r.now()), map[string]bool{"dead": true, "revived": true, "recycled": true, "new": true})
		same(t, "keys in the census", must(s.Census(t.Context()))(t).Total(), 5)
	})
}

func TestRestoreTellsARevokedCredentialFromOneThatAnEarlierRestoreLost(t *testing.T) {
	r := newRestoring(t)
	hash := func(id string) account.Hash { return sha256.Sum256([]byte(id)) }
	older := r.backUp()
	kinds := map[string]account.Kind{"valid": account.TokenKind, "revoked": account.TokenKind, "signed out": account.SessionKind}
	change := func(change func(context.Context, account.Tx, string) error, ids ...string) {
		r.use(func(s *sqlstore.Store) {
			for _, id := range ids {
				check(t, s.ChangeAccounts(t.Context(), func(ctx context.Context, tx account.Tx) error { return change(ctx, tx, id) }))
			}
		})
	}
	change(func(ctx context.Context, tx account.Tx, id string) error {
		return tx.AddCredential(ctx, &account.Credential{Hash: hash(id), ID: id, Kind: kinds[id], CreatedAt: epoch})
	}, "valid", "revoked", "signed out")
	newer := r.backUp()
	change(func(ctx context.Context, tx account.Tx, id string) error { return tx.RemoveCredential(ctx, hash(id)) }, "revoked", "signed out")

	same(t, "tokens lost", r.restore(older).Undone.Tokens, 1)
	result := r.restore(newer)
	same(t, "tokens and sessions ended", []int64{result.TokensRevoked, result.SessionsEnded}, []int64{1, 1})
	r.use(func(s *sqlstore.Store) {
		for id := range kinds {
			same(t, id+" works", must(s.Accounts().Credential(t.Context(), hash(id)))(t) != nil, id == "valid")
		}
	})
}

func TestRestoreReservesTheKeysOnBothSidesOfDamage(t *testing.T) {
	r := newRestoring(t)
	file := r.backUp()
	const keys = 1500
	key := func(i int) string { return fmt.Sprintf("key%04d", i) }
	r.use(func(s *sqlstore.Store) {
		var drafts []*link.Draft
		for i := range keys {
			drafts = append(drafts, r.draft(key(i), generated))
		}
		insert(t, s, drafts...)
	})
	data := must(os.ReadFile(r.address))(t)
	for page := range len(data) / 4096 {
		const indexLeaf, tableLeaf = 10, 13
		if content := data[page*4096:][:4096]; (content[0] == indexLeaf || content[0] == tableLeaf) && bytes.Contains(content, []byte(key(keys/2))) {
			clear(content)
		}
	}
	check(t, os.WriteFile(r.address, data, 0o600))

	result := r.restore(file)
	if result.Complete || result.Damage == "" || result.KeysReserved < keys*9/10 {
		t.Errorf("the result is %+v, want damage and nearly all of %d keys", result, keys)
	}
}

func TestRestoreGivesAnotherInstancesLinksIDsOfTheirOwn(t *testing.T) {
	r := newRestoring(t)
	r.use(func(s *sqlstore.Store) {
		must(s.Lease(t.Context(), sqlstore.LinkIDCounter, 1, 1))(t)
		insert(t, s, r.draft("ours"))
	})
	file := r.backUp()
	r.address = sqliteAddress(t)
	r.ids.Store(0)
	r.use(func(s *sqlstore.Store) { insert(t, s, r.draft("theirs")) })

	result := r.restore(file)
	same(t, "IDs skipped, and keys reserved", []int64{result.IDsSkipped, result.KeysReserved}, []int64{100, 1})
	r.use(func(s *sqlstore.Store) {
		theirs := must(s.Target(t.Context(), "theirs"))(t)
		same(t, "the key is reserved", theirs.Deleted, true)
		same(t, "the key of its link", must(s.Link(t.Context(), theirs.LinkID))(t).Key, "theirs")
	})
}

func TestRestoreLeavesADatabaseThatWasWrittenToMeanwhile(t *testing.T) {
	r := newRestoring(t)
	r.use(func(s *sqlstore.Store) { check(t, s.SetSetting(t.Context(), sqlstore.InstanceSetting, "other")) })
	file := r.backUp()
	r.use(func(s *sqlstore.Store) { check(t, s.SetSetting(t.Context(), sqlstore.InstanceSetting, "ours")) })
	_, err := sqlstore.Restore(t.Context(), r.options(), file, true, func(string, time.Duration) (keygen.Skip, error) {
		r.use(func(s *sqlstore.Store) { insert(t, s, r.draft("meanwhile")) })
		return keygen.Skip{}, nil
	})
	same(t, "the restore is refused", err != nil, true)
	r.use(func(s *sqlstore.Store) {
		same(t, "the link is there", must(s.Target(t.Context(), "meanwhile"))(t).Deleted, false)
	})
}

func TestRestoreThatIsKilledBeforeItsLastStepLeavesTheDatabaseInPlace(t *testing.T) {
	r := newRestoring(t)
	file := r.backUp()
	r.use(func(s *sqlstore.Store) { insert(t, s, r.draft("late")) })
	must(sqlstore.SetAside(r.address, epoch))(t)
	r.use(func(s *sqlstore.Store) {
		same(t, "the link is there", must(s.Target(t.Context(), "late"))(t) != nil, true)
	})

	same(t, "keys reserved by the next restore", r.restore(file).KeysReserved, 1)
	same(t, "files", len(must(os.ReadDir(filepath.Dir(r.address)))(t)), 2)
}

func TestLostLinksCanStillBeRecoveredAfterASecondRestore(t *testing.T) {
	r := newRestoring(t)
	file := r.backUp()
	first, second := r.draft("menu"), r.draft("menu", func(l *link.Link) { l.Version = 3 })
	second.Takes = link.Takes{"menu": 2}
	r.use(func(s *sqlstore.Store) {
		insert(t, s, first)
		modify(t, s, first, link.Save, markDeleted)
		insert(t, s, second)
	})
	r.restore(file)
	r.restore(file)
	r.use(func(s *sqlstore.Store) {
		id := must(s.Target(t.Context(), "menu"))(t).LinkID
		same(t, "the key's link", id, second.Link.ID)
		before := must(s.Events(t.Context(), id, 0, 100, true, 1))(t)[0].Before
		same(t, "the version to go back to", []any{before.URL, before.Deleted}, []any{second.Link.URL, false})
	})
}

func TestPurgedTextLeavesARestoredDatabase(t *testing.T) {
	r := newRestoring(t)
	var private []link.ID
	r.use(func(s *sqlstore.Store) { private = storeMixed(t, r.database, s, pithtest.Size(3000, 20_000), 0.5) })
	file := r.backUp()
	r.address = sqliteAddress(t)
	r.restore(file)
	r.use(func(s *sqlstore.Store) {
		purge(t, s, private)
		scrub(t, s)
		same(t, "private texts on disk", privateOnDisk(t, r.database), 0)
	})
}
