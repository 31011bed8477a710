package profile_test

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func status(code int) webhook.Outcome {
	if code/100 == 3 {
		return webhook.Outcome{Cause: webhook.CauseRedirect, StatusCode: code}
	}
	return webhook.Outcome{Cause: webhook.CauseStatus, StatusCode: code}
}

func cause(c webhook.Cause) webhook.Outcome { return webhook.Outcome{Cause: c} }

func TestBuiltinSchedules(t *testing.T) {
	for name, delays := range map[string]string{
		"standard":    "5s 5m 30m 2h 5h 10h 10h",
		"timestamped": "1m 5m 30m 2h 12h",
		"flat":        "5s 15s 30s 1m 2m 5m 10m 20m 40m 1h 2h 3h 4h 6h 8h",
		"simple":      "5s 30s 5m",
	} {
		p, attempt := builtin(t, name), 1
		for delay := range strings.FieldsSeq(delays) {
			want, err := time.ParseDuration(delay)
			if err != nil {
				t.Fatal(err)
			}
			if next, ok := p.NextAttempt(status(500), attempt, attempted, 0.5); !ok || next.Sub(attempted) != want {
				t.Errorf("%s, attempt %d: got %s, %t; want %s", name, attempt, next.Sub(attempted), ok, want)
			}
			attempt++
		}
		if _, ok := p.NextAttempt(status(500), attempt, attempted, 0.5); ok {
			t.Errorf("%s goes on after attempt %d", name, attempt)
		}
	}
}

func TestWhatIsRetried(t *testing.T) {
	set := mustLoad(t, "picky: {retry: {when: [408, 3xx, timeout]}}\nonce: {retry: {schedule: []}}")
	const anything = "flat standard timestamped"
	const transient = "flat simple standard timestamped"
	for _, c := range []struct {
		outcome webhook.Outcome
		want    string
	}{
		{webhook.Outcome{StatusCode: 204}, ""},
		{status(101), anything},
		{status(301), "flat picky standard timestamped"},
		{status(408), "flat picky standard timestamped"},
		{status(410), anything},
		{status(429), anything},
		{status(503), transient},
		{cause(webhook.CauseTimeout), "flat picky simple standard timestamped"},
		{cause(webhook.CauseDNS), transient},
		{cause(webhook.CauseRefused), transient},
		{cause(webhook.CauseTLS), transient},
		{cause(webhook.CauseBlocked), transient},
		{cause(webhook.CauseAuth), transient},
		{cause(webhook.CauseNetwork), transient},
		{cause(webhook.CauseUnavailable), transient},
		{cause(webhook.CauseThrottled), anything},
		{cause(webhook.CauseDenied), anything},
		{cause(webhook.CausePayload), ""},
		{cause(webhook.CauseErased), ""},
		{cause(webhook.CauseGivenUp), ""},
	} {
		var got []string
		for _, name := range set.Names() {
			if _, ok := set[name].NextAttempt(c.outcome, 1, attempted, 0); ok {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %d: retried by %v, want %s", c.outcome.Cause, c.outcome.StatusCode, got, c.want)
		}
	}
}

func TestJudge(t *testing.T) {
	for name, p := range mustLoad(t, "") {
		var want webhook.Cause
		if name == "simple" {
			want = webhook.CauseTimeout
		}
		if got := p.Judge(webhook.Outcome{StatusCode: 200, BodyTimedOut: true}); got.Cause != want || got.StatusCode != http.StatusOK {
			t.Errorf("%s, an endless reply: %+v", name, got)
		}
		if got := p.Judge(webhook.Outcome{StatusCode: 200}); !got.Succeeded() {
			t.Errorf("%s, a whole reply: %+v", name, got)
		}
	}
}

func TestRetryAfterSpellings(t *testing.T) {
	p := builtin(t, "standard")
	const jittered = 4 * time.Minute // the second delay is 5m, less 20%
	for value, want := range map[string]time.Duration{
		"420":                            7 * time.Minute,
		"0":                              5 * time.Minute,
		"99999999999999999999999":        10 * time.Minute,
		"Fri, 01 Jan 2027 12:08:00 GMT":  7 * time.Minute,
		"Friday, 01-Jan-27 12:08:00 GMT": 7 * time.Minute,
		"Thu, 01 Jan 1970 00:00:00 GMT":  5 * time.Minute,
		"Fri, 31 Dec 9999 23:59:59 GMT":  10 * time.Minute,
		"-5":                             jittered,
		"420.5":                          420500 * time.Millisecond,
		"NaN":                            jittered,
		"soon":                           jittered,
		"":                               jittered,
	} {
		o := status(503)
		o.RetryAfter = value
		if next, _ := p.NextAttempt(o, 2, attempted, 0); next.Sub(attempted) != want {
			t.Errorf("%q: got %s, want %s", value, next.Sub(attempted), want)
		}
	}
}

// A failure is one failed attempt under some retry settings.
type failure struct {
	profile *profile.Profile
	outcome webhook.Outcome
	attempt int
	random  float64
}

var (
	durations = rapid.Map(rapid.Int64Range(1, 365*86400), func(s int64) time.Duration { return time.Duration(s) * time.Second })
	randoms   = rapid.Float64Range(0, math.Nextafter(1, 0))
	ordinary  = []webhook.Outcome{status(302), status(404), status(500), cause(webhook.CauseBlocked)}
	overload  = []webhook.Outcome{status(429), cause(webhook.CauseTimeout)}
)

func drawFailure(t *rapid.T, outcomes []webhook.Outcome) failure {
	retry := profile.Retry{
		Schedule:   rapid.SliceOfN(durations, 1, 8).Draw(t, "schedule"),
		When:       []string{"any"},
		Jitter:     rapid.Float64Range(0, 1).Draw(t, "jitter"),
		RetryAfter: true,
		Floor:      durations.Draw(t, "floor"),
	}
	return failure{
		profile: &profile.Profile{Retry: retry},
		outcome: rapid.SampledFrom(outcomes).Draw(t, "outcome"),
		attempt: rapid.IntRange(1, len(retry.Schedule)).Draw(t, "attempt"),
		random:  randoms.Draw(t, "random"),
	}
}

func (f failure) delay() time.Duration { return f.profile.Retry.Schedule[f.attempt-1] }

func (f failure) wait(t *rapid.T) time.Duration {
	next, ok := f.profile.NextAttempt(f.outcome, f.attempt, attempted, f.random)
	if !ok {
		t.Fatal("gave up within the schedule")
	}
	return next.Sub(attempted)
}

func TestJitterFillsItsRangeAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFailure(t, ordinary)
		wait, spread := f.wait(t), time.Duration(float64(f.delay())*f.profile.Retry.Jitter)
		f.random = 0
		least := f.wait(t)
		f.random = math.Nextafter(1, 0)
		most := f.wait(t)
		if wait < least || wait > most || least != f.delay()-spread || (f.delay()+spread-most).Abs() > time.Microsecond {
			t.Fatalf("waits %s in [%s, %s] for %s ± %s", wait, least, most, f.delay(), spread)
		}
	})
}

func TestRetryAfterIsHonouredUpToTwiceTheDelay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFailure(t, ordinary)
		asked := time.Duration(rapid.Int64Range(0, 3*int64(f.delay().Seconds())).Draw(t, "asked")) * time.Second
		want := asked
		if asked < f.delay() {
			want = f.delay()
		} else if asked > 2*f.delay() {
			want = 2 * f.delay()
		}
		for _, value := range []string{strconv.Itoa(int(asked.Seconds())), attempted.Add(asked).UTC().Format(http.TimeFormat)} {
			f.outcome.RetryAfter = value
			if got := f.wait(t); got != want {
				t.Fatalf("Retry-After %s with a delay of %s: got %s, want %s", value, f.delay(), got, want)
			}
		}
	})
}

func TestFloorIsAppliedLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := drawFailure(t, overload)
		f.outcome.RetryAfter = rapid.SampledFrom([]string{"", "1", "3600"}).Draw(t, "Retry-After")
		other := f
		other.outcome.Cause, other.outcome.StatusCode = webhook.CauseStatus, 500
		if got, want := f.wait(t), max(other.wait(t), f.profile.Retry.Floor); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestOtherBuiltinsKeepToTheirSchedules(t *testing.T) {
	set := mustLoad(t, "")
	rapid.Check(t, func(t *rapid.T) {
		p := set[rapid.SampledFrom([]string{"timestamped", "flat", "simple"}).Draw(t, "profile")]
		f := failure{
			profile: p,
			outcome: rapid.SampledFrom([]webhook.Outcome{status(503), cause(webhook.CauseTimeout)}).Draw(t, "outcome"),
			attempt: rapid.IntRange(1, len(p.Retry.Schedule)).Draw(t, "attempt"),
			random:  randoms.Draw(t, "random"),
		}
		f.outcome.RetryAfter = fmt.Sprint(rapid.Uint16().Draw(t, "Retry-After"))
		if got := f.wait(t); got != f.delay() {
			t.Fatalf("got %s, want %s", got, f.delay())
		}
	})
}
