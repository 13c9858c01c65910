package settingstore

import (
	"context"

	"pith/internal/store/sqldb"
)

// SwapSetting stores text if the setting's value is still old. In both, "" stands for no setting, so
// an empty text deletes it. SwapSetting reports whether the value is now text.
func (s *Store) SwapSetting(ctx context.Context, name, old, text string) (swapped bool, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
		var stored string
		switch {
		case text == "":
			_, err = tx.Exec(ctx, "DELETE FROM settings WHERE name = ? AND value = ?", name, old)
		case old == "":
			_, err = settingOr(ctx, tx, name, text)
		default:
			_, err = tx.Exec(ctx, "UPDATE settings SET value = ? WHERE name = ? AND value = ?", text, name, old)
		}
		if err == nil {
			stored, err = Get(ctx, tx.Session, name)
		}
		swapped = stored == text
		return err
	})
	return swapped && err == nil, err
}
