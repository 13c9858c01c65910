package sqlstore

import "context"

func settingsTable() table { return table{"settings", "name", "name, value"} }

// InstanceSetting names a database and all its copies, from the first time that it is served.
const InstanceSetting = "instance"

// Setting returns a setting's value, or "" if it has none.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	text, err := s.reader.setting(ctx, name)
	return text, s.dialect.failure(err)
}

func (s session) setting(ctx context.Context, name string) (string, error) {
	return first(ctx, s, scalar[string], "SELECT value FROM settings WHERE name = ?", name)
}

// SetSetting stores a setting.
func (s *Store) SetSetting(ctx context.Context, name, text string) error {
	return s.write(ctx, func(ctx context.Context, tx *transaction) error {
		_, err := tx.insert(ctx, settingsTable(), tx.upsert(settingsTable(), "value = {new.value}"), []value{name, text})
		return err
	})
}

// SettingOr returns a setting's value, storing proposal first if it has none.
func (s *Store) SettingOr(ctx context.Context, name, proposal string) (text string, err error) {
	if text, err = s.Setting(ctx, name); text != "" || err != nil {
		return text, err
	}
	err = s.write(ctx, func(ctx context.Context, tx *transaction) error {
		text, err = tx.settingOr(ctx, name, proposal)
		return err
	})
	return text, err
}

func (tx *transaction) settingOr(ctx context.Context, name, proposal string) (string, error) {
	if _, err := tx.insert(ctx, settingsTable(), tx.ignoreConflicts(settingsTable()), []value{name, proposal}); err != nil {
		return "", err
	}
	return tx.setting(ctx, name)
}
