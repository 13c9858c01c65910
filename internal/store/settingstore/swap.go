package sqlstore

import "context"

// SwapSetting stores text if the setting's value is still old. In both, "" stands for no setting, so
// an empty text deletes it. SwapSetting reports whether the value is now text.
func (s *Store) SwapSetting(ctx context.Context, name, old, text string) (swapped bool, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *transaction) (err error) {
		var stored string
		switch {
		case text == "":
			_, err = tx.exec(ctx, "DELETE FROM settings WHERE name = ? AND value = ?", name, old)
		case old == "":
			_, err = tx.settingOr(ctx, name, text)
		default:
			_, err = tx.exec(ctx, "UPDATE settings SET value = ? WHERE name = ? AND value = ?", text, name, old)
		}
		if err == nil {
			stored, err = tx.setting(ctx, name)
		}
		swapped = stored == text
		return err
	})
	return swapped && err == nil, err
}
