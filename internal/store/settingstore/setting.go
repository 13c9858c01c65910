package settingstore

import (
	"context"

	"pith/internal/store/sqldb"
)

func Table() sqldb.Table { return sqldb.Table{Name: "settings", Key: "name", Columns: "name, value"} }

// InstanceSetting names a database and all its copies, from the first time that it is served.
const InstanceSetting = "instance"

// Setting returns a setting's value, or "" if it has none.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	text, err := Get(ctx, s.db.Reader, name)
	return text, s.db.Failure(err)
}

func Get(ctx context.Context, s sqldb.Session, name string) (string, error) {
	return sqldb.First(ctx, s, sqldb.Scalar[string], "SELECT value FROM settings WHERE name = ?", name)
}

// SetSetting stores a setting.
func (s *Store) SetSetting(ctx context.Context, name, text string) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		_, err := tx.Insert(ctx, Table(), tx.Upsert(Table(), "value = {new.value}"), []sqldb.Value{name, text})
		return err
	})
}

// SettingOr returns a setting's value, storing proposal first if it has none.
func (s *Store) SettingOr(ctx context.Context, name, proposal string) (text string, err error) {
	if text, err = s.Setting(ctx, name); text != "" || err != nil {
		return text, err
	}
	err = s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		text, err = settingOr(ctx, tx, name, proposal)
		return err
	})
	return text, err
}

func settingOr(ctx context.Context, tx *sqldb.Tx, name, proposal string) (string, error) {
	if _, err := tx.Insert(ctx, Table(), tx.IgnoreConflicts(Table()), []sqldb.Value{name, proposal}); err != nil {
		return "", err
	}
	return Get(ctx, tx.Session, name)
}

// The names of the setting and the counter that the server keeps here, and an archive carries.
const (
	SecretSetting = "counter_secret"
	LinkIDCounter = "link_id"
)

// OptionsSetting holds the options for new links that the server last ran with.
const OptionsSetting = "link_options"
