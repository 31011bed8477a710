package auth

import (
	"context"
	"encoding/base32"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/hookline/hookline/resource"
)

func TestPasswordMatchesOnlyItsOwnHash(t *testing.T) {
	var h hasher
	const password = "caf\u00e9 au lait, please"
	stored := h.Hash(password)
	if !strings.HasPrefix(stored, "$argon2id$v=19$m=19456,t=2,p=1$") || stored == h.Hash(password) {
		t.Errorf("%s should be argon2id under a fresh salt", stored)
	}
	for _, c := range []struct {
		name, stored, password string
		want                   bool
	}{
		{"the same", stored, password, true},
		{"composed differently", stored, "cafe\u0301 au lait, please", true},
		{"under an earlier cost", cost{64, 1}.hash(password, []byte("some salt")), password, true},
		{"another", stored, password + " ", false},
		{"a shortened hash", stored[:len(stored)-1], password, false},
		{"nothing stored", "", "", false},
	} {
		if got := h.Matches(c.stored, c.password); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestHashersAreFewAndTheWaitForOneIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {

		lent := 0
		var borrow func(hasher) error
		borrow = func(hasher) error {
			if lent++; lent > 10 {
				return nil
			}
			return hasher{}.inTurn(context.Background(), borrow)
		}
		problem, refused := errors.AsType[*resource.Problem](hasher{}.inTurn(t.Context(), borrow))
		if lent != 2 || !refused || problem.Status != http.StatusServiceUnavailable || !turns.TryAcquire(2) {
			t.Fatalf("%d were lent, some may still be out, and the next caller got %v", lent, problem)
		}
		turns.Release(2)
	})
}

func TestCodeStep(t *testing.T) {
	// RFC 6238 gives 07081804 for this secret at this time, in step 37037036.
	secret, at := base32.StdEncoding.EncodeToString([]byte("12345678901234567890")), time.Unix(1111111109, 0)
	for _, c := range []struct {
		secret, code string
		drift        time.Duration
		want         int64
	}{
		{secret, "081804", 0, 37037036},
		{secret, "081 804", 30 * time.Second, 37037036},
		{secret, "081804", -30 * time.Second, 37037036},
		{secret, "081804", time.Minute, 0},
		{secret, "081804", -time.Minute, 0},
		{secret, "81804", 0, 0},
		{secret, "", 0, 0},
	} {
		if got := codeStep(c.secret, c.code, at.Add(c.drift)); got != c.want {
			t.Errorf("%q, %v off: got %d, want %d", c.code, c.drift, got, c.want)
		}
	}
}

func TestMissingSecretAcceptsNoCode(t *testing.T) {
	now := time.Now()
	code, err := totp.GenerateCode("", now)
	if err != nil || codeStep("", code, now) != 0 {
		t.Errorf("the code of the empty secret passed, or could not be made: %v", err)
	}
}

// BenchmarkMatches shows that an unknown account takes as long as a known one.
func BenchmarkMatches(b *testing.B) {
	var h hasher
	for name, stored := range map[string]string{"known": h.Hash("a password"), "unknown": ""} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				h.Matches(stored, "a guess")
			}
		})
	}
}
