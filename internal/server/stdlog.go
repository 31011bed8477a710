package server

import (
	"bytes"
	"log"
	"log/slog"
)

// redirectStandardLog takes over the process's standard logger. Through it,
// libraries may quote what a peer sent, which may echo a payload or a
// secret. Only the place of each call is passed on.
func redirectStandardLog(to *slog.Logger) {
	log.SetFlags(log.Lshortfile)
	log.SetOutput(strayLog{to})
}

type strayLog struct{ log *slog.Logger }

func (s strayLog) Write(line []byte) (int, error) {
	place, _, _ := bytes.Cut(line, []byte(": "))
	s.log.Debug("a library's message was withheld", "from", string(place))
	return len(line), nil
}

// serverLog takes net/http's complaints. Anyone who can reach the port can fail a handshake, as scanners do all day.
type serverLog struct{ log *slog.Logger }

func (s serverLog) Write(line []byte) (int, error) {
	message := string(bytes.TrimSpace(line))
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		s.log.Debug(message)
	} else {
		s.log.Warn(message)
	}
	return len(line), nil
}
