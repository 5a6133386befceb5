package store

import (
	"log/slog"
	"os"

	"flinkctl/internal/secret"
)

// ChangeLog is the file that records every change that flinkctl makes.
func ChangeLog() string { return State("flinkctl.log") }

// LogChange appends one line to the change log. The change has happened by now, so a log that
// cannot be written does not turn it into a failure.
func LogChange(change string, keysAndValues ...any) {
	if MakeDir(State()) != nil {
		return
	}
	file, err := os.OpenFile(ChangeLog(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		switch attr.Key {
		case slog.LevelKey:
			return slog.Attr{}
		case slog.TimeKey:
			return attr
		}
		return slog.String(attr.Key, secret.Text(attr.Value.String()))
	}}
	slog.New(slog.NewTextHandler(file, options)).With("pid", os.Getpid()).Info(change, keysAndValues...)
}
