package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pith/internal/account"
	"pith/internal/account/audit"
	"pith/internal/key/keygen"
	"pith/internal/link"
	"pith/internal/store/settingstore"
	"pith/internal/store/sqldb"
	"pith/internal/store/sqlstore"
)

// Skipper decides how far to advance the counters, given the backup's saved link options and its age.
type Skipper func(savedOptions string, age time.Duration) (keygen.Skip, error)

// Reconcile makes the restored database that o names safe to serve, using the database at replacedAddress
// if that is not empty. It is safe to run again, and must be run again if it fails.
func Reconcile(ctx context.Context, o sqlstore.Options, replacedAddress string, skip Skipper) (Reconciled, error) {
	var old *replaced
	if replacedAddress != "" {
		var err error
		if old, err = openReplaced(ctx, replacedAddress); err == nil {
			defer old.close()
			_, err = settingstore.Get(ctx, old.Session, settingstore.InstanceSetting)
		}
		if err != nil {
			return Reconciled{}, fmt.Errorf("--replaced: %s; if that database is lost, leave --replaced out", strings.TrimPrefix(strings.TrimPrefix(err.Error(), "--db"), ": "))
		}
	}
	return reconcileAt(ctx, o, old, skip)
}

func reconcileAt(ctx context.Context, o sqlstore.Options, old *replaced, skip Skipper) (Reconciled, error) {
	o.MustExist = true
	store, err := sqlstore.Open(ctx, o)
	if err != nil {
		return Reconciled{}, err
	}
	r := &reconciliation{store: store, old: old, now: o.Now(), scheme: link.RestoredScheme, notTakenDown: map[link.ID]bool{}}
	r.ids = keygen.NewSequence(store, settingstore.LinkIDCounter, 1)
	err = r.run(ctx, skip)
	r.ids.Close()
	return r.Reconciled, errors.Join(err, store.Close())
}

// reconciliation is one run of Reconcile.
type reconciliation struct {
	Reconciled
	store *sqlstore.Store
	old   *replaced // nil if there is none
	now   time.Time
	ids   *keygen.Sequence // of links

	// related is set if both databases are of one instance, so that their IDs and accounts can be compared.
	related bool
	// accountsBehind is set if the replaced database has had fewer changes to accounts than the backup.
	accountsBehind bool
	// credentialsSet is set once revocations have been copied from the replaced database.
	credentialsSet bool
	// namesInBackup has each of the replaced database's users, with "" for one whom the backup lacks.
	namesInBackup map[string]string
	// oldTakedowns are the takedowns in a replaced database of format 1, which has no mark for them.
	oldTakedowns link.Takedowns
	notTakenDown map[link.ID]bool // links that were changed since the backup and are not taken down
	scheme       string           // the scheme under which reserved generated keys are counted
}

func (r *reconciliation) run(ctx context.Context, skip Skipper) error {
	backedUp, err := lastActive(ctx, r.store.DB.Reader)
	if err != nil {
		return err
	}
	highs, err := r.store.CounterHighs(ctx)
	if err != nil {
		return err
	}
	if r.old != nil {
		if err := r.carryOver(ctx); err != nil {
			return err
		}
	}
	r.Complete = r.CountersKept && r.Damage == ""
	if !r.CountersKept {
		if err := r.skipIDs(ctx, skip, highs, r.now.Sub(cmp.Or(backedUp, r.now))); err != nil {
			return err
		}
	}
	if !r.credentialsSet {
		if err := r.endSessions(ctx); err != nil {
			return err
		}
	}
	if err := r.store.RecordAudit(ctx, account.Admin().Did(audit.InstanceRestore)); err != nil {
		return err
	}
	_, err = r.store.BreakFeed(ctx)
	return err
}

// carryOver copies what must not be lost from the replaced database. A damaged SQLite file is read as far
// as possible. A database server's error may be temporary, so it is returned.
func (r *reconciliation) carryOver(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		r.refuseSameDatabase, r.keepSettings, r.keepCounters, r.keepRevocations, r.compareUsers, r.keepSecondFactors, r.compareHosts, r.compareWebhooks,
		r.keepDomains, r.chooseScheme, r.findOldTakedowns, r.keepLinks, r.keepKeys, r.namePurges, r.keepAuditLog,
	} {
		err := step(ctx)
		_, damaged := errors.AsType[unreadableError](err)
		switch {
		case err == nil:
		case !damaged:
			return err
		case r.old.db.Engine.Config().Remote || ctx.Err() != nil:
			return fmt.Errorf("reading the replaced database: %w", err)
		case r.Damage == "":
			r.Damage = err.Error()
		}
	}
	return nil
}

// refuseSameDatabase fails if both addresses lead to one database, which would look as if nothing was
// lost. It writes a random mark through one address, and looks for the mark through the other.
func (r *reconciliation) refuseSameDatabase(ctx context.Context) error {
	written, err := r.store.BreakFeed(ctx)
	if err != nil {
		return err
	}
	found, err := sqldb.First(ctx, r.old.Session, sqldb.Scalar[int64], "SELECT mark FROM feed_lanes WHERE lane = ?", written.Lane)
	if found == written.Mark {
		return errors.New("--replaced is the same database as --db; if the earlier one was overwritten, leave --replaced out")
	}
	return unreadable(err)
}

// keepSettings finds out whether the databases are of one instance, and if so keeps the link options. It
// also compares the counter secrets, since a database gets its instance ID only when it is first served.
func (r *reconciliation) keepSettings(ctx context.Context) error {
	old, restored, err := readBoth(r, func(s sqldb.Session) (map[string]string, error) {
		return readMap(ctx, s, scanPair[string, string], "SELECT name, value FROM settings WHERE name IN (?)",
			sqldb.List{settingstore.InstanceSetting, settingstore.SecretSetting, settingstore.OptionsSetting})
	})
	shared := func(name string) bool { return old[name] != "" && old[name] == restored[name] }
	if r.related = shared(settingstore.InstanceSetting) || shared(settingstore.SecretSetting); err != nil || !r.related {
		return err
	}
	// Local commands follow these options, and the earlier --public-url may be a domain by now.
	if old[settingstore.OptionsSetting] != "" {
		return r.store.SetSetting(ctx, settingstore.OptionsSetting, old[settingstore.OptionsSetting])
	}
	return nil
}

func (r *reconciliation) keepCounters(ctx context.Context) error {
	old, restored, err := readBoth(r, func(s sqldb.Session) (map[string]int64, error) {
		return settingstore.Highs(ctx, s)
	})
	if err != nil {
		return err
	}
	// A replaced database that is older than the backup, such as a standby's, knows nothing of later keys.
	r.CountersKept = r.related && old[settingstore.LinkIDCounter] >= restored[settingstore.LinkIDCounter]
	r.accountsBehind = old[settingstore.AccountsCounter] < restored[settingstore.AccountsCounter]
	return r.store.RaiseCounters(ctx, old)
}

// skipIDs advances the counters past the IDs that may have been issued since the backup. That covers
// counters in Redis and ZooKeeper too, since their blocks never start below the database's counter.
func (r *reconciliation) skipIDs(ctx context.Context, skipper Skipper, highs map[string]int64, age time.Duration) error {
	saved, err := r.store.Setting(ctx, settingstore.OptionsSetting)
	if err != nil {
		return err
	}
	skip, err := skipper(saved, age)
	if err != nil {
		return err
	}
	r.IDsSkipped = skip.IDs
	return r.store.RaiseCounters(ctx, skip.Apply(highs))
}
