package svix

import (
	"crypto/rand"
	"math"
	"strings"

	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
)

// newID returns an id of the length and alphabet that Svix's have.
func newID(prefix string) string { return prefix + (rand.Text() + rand.Text())[:27] }

var uidPattern = pattern.Lazy(`^[A-Za-z0-9._-]{1,256}$`)

// checkUID applies Svix's rules, which are narrower than Hookline's, to a uid that is not the present one.
func checkUID(uid optional[string], present, idPrefix string) error {
	switch {
	case !uid.hasValue(), present != "" && uid.Value == present:
	case !uidPattern().MatchString(uid.Value):
		return webhook.Invalid("uid", "must be 1 to 256 of the characters A-Z a-z 0-9 . _ -")
	case strings.HasPrefix(uid.Value, idPrefix):
		return webhook.Invalid("uid", "must not begin with %s, as ids do", idPrefix)
	}
	return nil
}

// throttle is a limit on messages a second, under its newer name and its older one.
type throttle struct {
	ThrottleRate optional[int] `json:"throttleRate"`
	RateLimit    optional[int] `json:"rateLimit"`
}

// rate returns nil for a limit that was left out, and 0 for none.
func (t throttle) rate() (*int, error) {
	rate, err := eitherName("throttleRate", t.ThrottleRate, t.RateLimit)
	if rate.hasValue() && (rate.Value < 1 || rate.Value > math.MaxUint16) {
		return nil, webhook.Invalid("throttleRate", "must be from 1 to %d, or null for no limit", math.MaxUint16)
	}
	return rate.pointer(), err
}

type throttleOut struct {
	ThrottleRate *int `json:"throttleRate"`
	RateLimit    *int `json:"rateLimit"`
}

func describeThrottle(perSecond int) throttleOut {
	if perSecond == 0 {
		return throttleOut{}
	}
	rate := min(perSecond, math.MaxUint16) // The SDKs cannot decode more.
	return throttleOut{ThrottleRate: &rate, RateLimit: &rate}
}

// metadataInput returns nil, which changes nothing, only for metadata that was left out.
func metadataInput(metadata optional[map[string]string]) map[string]string {
	if !metadata.Given {
		return nil
	}
	return orEmpty(metadata.Value)
}

func orEmpty(m map[string]string) map[string]string {
	if m == nil {
		return map[string]string{}
	}
	return m
}
