package cli

import (
	"errors"
	"fmt"
	"strings"

	"pith/internal/server"
	"pith/internal/store/backup"
	"pith/internal/store/restore"
)

type restoreCommand struct {
	File  string `arg:"" help:"A file made by pith backup or --backup-dir."`
	Force bool   `help:"Take the place of an existing database, which is kept under another name."`
	server.RestoreOptions
}

func (c *restoreCommand) Run(in *invocation) error {
	if in.isRemote() {
		return errors.New("restore works on --db, not through --server")
	} else if strings.Contains(in.DB, "://") {
		return errors.New("only SQLite is restored by Pith; load a dump from pg_dump or mysqldump with the engine's own tools, and then run pith reconcile")
	}
	skip, err := c.Skipper(in.LinkOptions)
	if err != nil {
		return err
	}
	restored, err := restore.FromBackup(in.ctx, in.StoreOptions(), c.File, c.Force, skip)
	if restored.Replaced != "" {
		fmt.Fprintf(in.stderr, "The database that was there is kept as %s.\n", printable(restored.Replaced))
	}
	if errors.Is(err, backup.ErrExists) {
		return fmt.Errorf("%w; pass --force to restore over it", err)
	} else if err != nil {
		return err
	}
	in.printReconciled(restored.Reconciled)
	return printResult(in, restored, fmt.Sprintf("Restored %s to %s.", count(restored.Links, "link"), restored.File))
}

type reconcileCommand struct {
	Replaced string `env:"PITH_REPLACED" secret:"" placeholder:"DB" help:"The database that was in use until the restore, if it still exists. It is only read."`
	server.RestoreOptions
}

func (c *reconcileCommand) Run(in *invocation) error {
	if in.isRemote() {
		return errors.New("reconcile works on --db, not through --server")
	}
	if err := in.refuseEmpty("replaced"); err != nil {
		return err
	}
	skip, err := c.Skipper(in.LinkOptions)
	if err != nil {
		return err
	}
	done, err := restore.Reconcile(in.ctx, in.StoreOptions(), c.Replaced, skip)
	if err != nil {
		return err
	}
	in.printReconciled(done)
	return printResult(in, done, "The database is ready to be served.")
}

type tally struct {
	n    int64
	what string
}

// printReconciled tells the operator what a restore has kept and undone.
func (in *invocation) printReconciled(r restore.Reconciled) {
	list := func(title string, rows ...tally) {
		for _, row := range rows {
			if row.n == 0 {
				continue
			}
			if title != "" {
				in.note("%s", title)
			}
			in.note("%11s  %s", number(row.n), row.what)
			title = ""
		}
	}
	if r.Damage != "" {
		in.note("The replaced database could not be read in full, so the counts below may be too low: %s", r.Damage)
	}
	u := r.Undone
	list("Kept safe:",
		tally{r.KeysReserved, "keys reserved, which answer 410"},
		tally{r.DomainsKept, "domains added again, to hold their keys"},
		tally{r.TakedownsKept, "links taken down again"},
		tally{r.TokensRevoked, "tokens revoked again"},
		tally{r.SecondFactorsKept, "users keep their later second factor"},
		tally{r.SessionsEnded, "sessions ended"},
		tally{r.InvitationsEnded, "invitations ended"},
		tally{r.SharesEnded, "shared reports ended"})
	list("Undone:",
		tally{u.Links, "links lost; those made since the backup are listed as deleted, and can be restored from their history"},
		tally{u.Edits, "edited links are as they were"},
		tally{u.Deletions, "deleted links are back"},
		tally{u.Purges, "purged links are back"},
		tally{u.KeysReassigned, "keys that had passed to another link lead to the earlier one"},
		tally{u.Limits, "limited links have their spent clicks back"},
		tally{u.Clicks, "clicks lost"},
		tally{u.UsersAdded, "users lost"},
		tally{u.UsersRemoved, "removed users are back"},
		tally{u.UsersDisabled, "disabled users are enabled"},
		tally{u.Passwords, "users have their earlier password"},
		tally{u.SecondFactors, "users have a second factor that was turned off since"},
		tally{u.UsersChanged, "users have their earlier name, role, teams, address or state"},
		tally{u.Tokens, "tokens lost"},
		tally{u.Shares, "shared reports lost"},
		tally{u.BlockedHosts, "blocked hosts are unblocked"},
		tally{u.OtherHosts, "other changes to the lists of hosts"},
		tally{u.Domains, "domains added, removed or changed"},
		tally{u.Webhooks, "webhooks added, removed or changed"})
	redo := func(what string, names restore.Names) {
		if len(names) == restore.MaxNames {
			what += fmt.Sprintf(" (only %d are named)", restore.MaxNames)
		}
		if len(names) > 0 {
			in.note("%s: %s", what, strings.Join(names, " "))
		}
	}
	redo("Purge these links again", r.Redo.Purges)
	redo("Delete these links again", r.Redo.Deletions)
	redo("Remove or rename these users again", r.Redo.UsersRemoved)
	redo("Disable these users again", r.Redo.UsersDisabled)
	redo("Take the admin role from these users again", r.Redo.AdminsDemoted)
	redo("Block these hosts again", r.Redo.BlockedHosts)
	if !r.CountersKept {
		in.note("No database says which keys were issued after the backup, so the counters have moved on by %s.", count(r.IDsSkipped, "ID"))
	}
	if !r.Complete {
		in.note("Custom and random keys made since the backup may be free again, later takedowns may be lifted, and tokens revoked since may work: check pith token list.")
		in.note("If the lost database turns up, run pith reconcile --replaced with it.")
	}
}
