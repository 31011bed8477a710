package cli

import (
	"errors"
	"time"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/profile"
)

// moment is a flag's time, given as such or as a distance from now.
type moment struct{ time.Time }

// UnmarshalText implements [encoding.TextUnmarshaler]. A length of time is that long ago.
func (m *moment) UnmarshalText(text []byte) (err error) {
	m.Time, err = parseMoment(string(text), -1)
	return err
}

// deadline is a moment for which a length of time lies ahead.
type deadline struct{ time.Time }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *deadline) UnmarshalText(text []byte) (err error) {
	d.Time, err = parseMoment(string(text), 1)
	return err
}

func parseMoment(text string, direction time.Duration) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	distance, err := profile.ParseDuration(text)
	if err != nil {
		return time.Time{}, errors.New("must look like 90m, 7d, 2027-01-01 (in UTC) or 2027-01-01T12:00:00Z")
	}
	return time.Now().Add(direction * distance), nil
}

// seconds returns a length of time as the API takes it, or nil if its flag was not given.
func seconds(d *config.Duration) *int {
	if d == nil {
		return nil
	}
	return new(int(d.Seconds()))
}
