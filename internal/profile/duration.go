package profile

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

var leadingDays = regexp.MustCompile(`^([0-9.]+)d`)

// ParseDuration reads Go's syntax, which may follow a number of days: "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		if days, err := strconv.ParseFloat(match[1], 64); err == nil {
			text = strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + text[len(match[0]):]
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("must be a duration such as 30s, 5m, 2h or 3d")
	}
	return d, nil
}

// FormatDuration writes d as a person would for [ParseDuration]: "1d12h", not "36h0m0s".
func FormatDuration(d time.Duration) (text string) {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.length {
			text += strconv.FormatInt(int64(d/unit.length), 10) + unit.name
			d %= unit.length
		}
	}
	if d > 0 || text == "" {
		text += d.String()
	}
	return text
}
