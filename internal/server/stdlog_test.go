package server

import (
	"log"
	"log/slog"
	"strings"
	"testing"
)

func TestOnlyThePlaceOfALibrarysMessageIsLogged(t *testing.T) {
	defer log.SetOutput(log.Writer())
	defer log.SetFlags(log.Flags())
	var out strings.Builder
	redirectStandardLog(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug})))
	log.Print("the peer said: MARKER")
	if got := out.String(); !strings.Contains(got, "stdlog_test.go") || strings.Contains(got, "MARKER") {
		t.Errorf("logged %q, want the file and none of the message", got)
	}
}
