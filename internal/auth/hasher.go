package auth

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"github.com/hookline/hookline/internal/webhook"
)

// The lengths that a password may have, in characters.
const (
	MinPassword = 12
	maxPassword = 256
)

// checkPassword checks a new password.
func checkPassword(member, password string) error {
	if length := utf8.RuneCountInString(password); length < MinPassword || length > maxPassword {
		return webhook.Invalid(member, "must be %d to %d characters long", MinPassword, maxPassword)
	}
	return nil
}

// cost is argon2id's parameters. A hash carries its own, so they can be raised.
type cost struct{ kibibytes, passes uint32 }

const costFormat = "$argon2id$v=19$m=%d,t=%d,p=1$"

var (
	currentCost = cost{kibibytes: 19 << 10, passes: 2}
	trivialCost = cost{kibibytes: 256, passes: 1}
)

// WeakenPasswordHashes makes new hashes cost next to nothing, for tests. Call it before the Authority is in use.
func (a *Authority) WeakenPasswordHashes() { a.hasher.weak = true }

func (c cost) hash(password string, salt []byte) string {
	// Keyboards differ in how they compose the same letter.
	sum := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.kibibytes, 1, 32)
	return fmt.Sprintf(costFormat, c.kibibytes, c.passes) +
		base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(sum)
}

const maxWaiting = 64

// turns bounds the memory and CPU that unauthenticated clients can make the whole process spend on passwords.
var turns = semaphore.NewWeighted(2)

// waiting bounds the requests that have a turn or wait for one, since each holds one of the server's request slots.
var waiting = semaphore.NewWeighted(maxWaiting)

var errHasherBusy = webhook.Refuse(http.StatusServiceUnavailable, "OVERLOADED",
	"too many people are signing in; try again shortly")

// hasher works on passwords, within a call of inTurn.
type hasher struct{ weak bool }

// inTurn runs fn when it is its turn, or refuses if that takes too long.
func (h hasher) inTurn(ctx context.Context, fn func(hasher) error) error {
	if !waiting.TryAcquire(1) {
		return errHasherBusy
	}
	defer waiting.Release(1)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if turns.Acquire(ctx, 1) != nil {
		return errHasherBusy
	}
	defer turns.Release(1)
	return fn(h)
}

// Hash returns the stored form of a password.
func (h hasher) Hash(password string) string {
	salt := make([]byte, 16)
	rand.Read(salt)
	if h.weak {
		return trivialCost.hash(password, salt)
	}
	return currentCost.hash(password, salt)
}

// Matches reports whether stored was made from password. It takes as long when
// nothing is stored, so that time does not tell which accounts exist.
func (h hasher) Matches(stored, password string) bool {
	var c cost
	var rest string
	if _, err := fmt.Sscanf(stored, costFormat+"%s", &c.kibibytes, &c.passes, &rest); err != nil {
		h.Hash(password)
		return false
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	return err == nil && sameHash(c.hash(password, salt), stored)
}

// FirstMatch returns the index of the first of at most limit stored forms that was made from password. If none was, it
// returns -1, and how much longer a full list would have taken. Waiting that out hides how many there were.
func (h hasher) FirstMatch(stored []string, password string, limit int) (index int, spare time.Duration) {
	if len(stored) == 0 {
		stored = []string{""}
	}
	began := time.Now()
	if index = slices.IndexFunc(stored, func(one string) bool { return h.Matches(one, password) }); index >= 0 {
		return index, 0
	}
	return -1, time.Since(began) * time.Duration(limit-len(stored)) / time.Duration(len(stored))
}
