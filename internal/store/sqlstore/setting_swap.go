package sqlstore

import "context"

// SwapSetting stores text if the setting's value is still old, where "" stands for none. It reports
// whether the value is now text.
func (s *Store) SwapSetting(ctx context.Context, name, old, text string) (swapped bool, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *transaction) (err error) {
		var stored string
		if old == "" {
			stored, err = tx.settingOr(ctx, name, text)
		} else if _, err = tx.exec(ctx, "UPDATE settings SET value = ? WHERE name = ? AND value = ?", text, name, old); err == nil {
			stored, err = tx.setting(ctx, name)
		}
		swapped = stored == text
		return err
	})
	return swapped && err == nil, err
}
