package profile_test

import (
	"testing"

	"github.com/hookline/hookline/internal/profile"
)

func TestDurationsReadBackAsTheyAreWritten(t *testing.T) {
	for _, text := range []string{"0s", "250ms", "45s", "1m", "1m30s", "2h", "2h5s", "5d", "1d12h30m1.5s"} {
		d, err := profile.ParseDuration(text)
		if got := profile.FormatDuration(d); err != nil || got != text {
			t.Errorf("%s is written as %s, %v", text, got, err)
		}
	}
}
