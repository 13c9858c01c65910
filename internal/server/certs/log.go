package certs

import (
	"context"
	"log/slog"
	"slices"

	"go.uber.org/zap/zapcore"
)

// libraryLog passes certmagic's messages on at the debug level. Any scanner can make certmagic log
// an error, and the Manager reports the outcome of each order itself.
type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Enabled(zapcore.Level) bool {
	return l.log.Enabled(context.Background(), slog.LevelDebug)
}

func (l libraryLog) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if l.Enabled(e.Level) {
		return checked.AddCore(e, l)
	}
	return checked
}

// With keeps only the fields that it knows, because others hold clients' addresses and user agents.
func (l libraryLog) With(fields []zapcore.Field) zapcore.Core {
	known := []string{"identifier", "identifiers", "challenge_type", "error", "problem", "selected_time", "explanation_url"}
	values := zapcore.NewMapObjectEncoder()
	for _, field := range fields {
		if slices.Contains(known, field.Key) {
			field.AddTo(values)
			l.log = l.log.With(field.Key, values.Fields[field.Key])
		}
	}
	return l
}

func (l libraryLog) Write(e zapcore.Entry, fields []zapcore.Field) error {
	l.With(fields).(libraryLog).log.Debug("certmagic: " + e.Message)
	return nil
}

func (libraryLog) Sync() error { return nil }
