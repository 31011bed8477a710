package cli

import (
	"io"
	"log/slog"

	"github.com/hookline/hookline/internal/config"
)

// newLogger returns the logger that the server's settings ask for.
func newLogger(cfg *config.Config, to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.LogLevel)) // The flag allows only slog's names.
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: spellDurations}
	if cfg.LogFormat == "text" || cfg.LogFormat == "auto" && isTerminal(to) {
		return slog.New(slog.NewTextHandler(to, options))
	}
	return slog.New(slog.NewJSONHandler(to, options))
}

// spellDurations gives a duration its unit, as in "5s". The JSON handler would write bare nanoseconds.
func spellDurations(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() == slog.KindDuration {
		return slog.String(attr.Key, attr.Value.Duration().String())
	}
	return attr
}
