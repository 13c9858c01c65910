package cli

import (
	"errors"
	"fmt"

	"pith/internal/store/backup"
)

type backupCommand struct {
	File  string `arg:"" help:"Where to put the copy."`
	Force bool   `help:"Replace the file if it exists."`
}

func (c *backupCommand) Run(in *invocation) error {
	if in.isRemote() {
		return errors.New("backup works on --db, not through --server")
	}
	made, err := backup.Create(in.ctx, in.DB, c.File, c.Force)
	if errors.Is(err, backup.ErrExists) {
		return fmt.Errorf("%w; pass --force to replace it", err)
	} else if err != nil {
		return err
	}
	return printResult(in, made, fmt.Sprintf("Backed up %s to %s (%s), and verified it.", count(made.Links, "link"), made.File, count(made.Bytes, "byte")))
}
