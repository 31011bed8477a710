package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/config"
)

func TestTheLogGivesADurationItsUnit(t *testing.T) {
	t.Parallel()
	for format, want := range map[string]string{"json": `"for":"1m5s"`, "text": "for=1m5s"} {
		var log strings.Builder
		newLogger(&config.Config{LogLevel: "info", LogFormat: format}, &log).Info("still migrating", "for", 65*time.Second)
		if !strings.Contains(log.String(), want) {
			t.Errorf("the %s log is %q, and lacks %s", format, log.String(), want)
		}
	}
}
