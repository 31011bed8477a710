package auth

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/accounts"
	"github.com/hookline/hookline/internal/store/throttle"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// At most maxGuesses wrong passwords or codes may be tried within guessWindow, over all nodes.
const (
	maxGuesses  = 10
	guessWindow = 15 * time.Minute
)

var errWrongPassword = unauthorized("WRONG_CREDENTIALS", "the email or the password is wrong")

// countGuess counts a guess before it is checked, so that concurrent guesses
// cannot exceed the limit. A right guess is forgiven.
func (a *Authority) countGuess(ctx context.Context, name string) error {
	wait, err := throttle.Count(ctx, a.store, name, maxGuesses, guessWindow)
	if err == nil && wait > 0 {
		return TooMany("failed tries", wait)
	}
	return err
}

// TooMany refuses a person who has done something too often, and tells them how long to wait.
func TooMany(what string, wait time.Duration) error {
	switch {
	case wait < time.Minute:
		return webhook.Throttled(wait, "too many %s; try again in a minute", what)
	case wait < 2*time.Hour:
		return webhook.Throttled(wait, "too many %s; try again in %d minutes", what, wait/time.Minute+1)
	}
	return webhook.Throttled(wait, "too many %s; try again in %d hours", what, wait/time.Hour+1)
}

// maxAccountsTried is how many of the accounts under one email a sign-in tries its password on.
const maxAccountsTried = 5

// SignIn trades an email and a password for a sign-in. A password belongs to one account, and an email may have
// several. The first that fits is taken: that of the named workspace, if any, then that of the staff, then the oldest.
func (a *Authority) SignIn(ctx context.Context, email, password, workspace string) (out Grant, err error) {
	guesses := signInGuesses(email)
	var candidates []accounts.Member
	var match int
	var spare time.Duration
	err = a.hasher.inTurn(ctx, func(h hasher) (err error) {
		if err := a.countGuess(ctx, guesses); err != nil {
			return err
		}
		if candidates, err = a.accounts.MembersWithPassword(ctx, email, workspace, maxAccountsTried); err != nil {
			return err
		}
		hashes := webhook.Map(candidates, func(m accounts.Member) string { return m.PasswordHash })
		match, spare = h.FirstMatch(hashes, password, maxAccountsTried)
		return nil
	})
	if err != nil {
		return out, err
	}
	if match < 0 {
		a.recordLockOut(ctx, guesses, "password", candidates...)
		wake.Sleep(ctx, spare)
		return out, errWrongPassword
	}
	err = a.editAccount(ctx, candidates[match], func(e *store.Edit, member accounts.Member) error {
		throttle.ForgiveLast(e, guesses) // The others may have been aimed at another account under this email.
		out = afterPassword(e, member, 0)
		return nil
	})
	return out, err
}

// signInGuesses names the count of wrong passwords. Counting by what was typed treats unknown accounts just as known ones.
func signInGuesses(email string) string { return "password " + hashToken(accounts.Login(email)) }

// liftsLockOut reports whether setting a member's password by a link forgets the wrong ones tried under their email.
func liftsLockOut(e *store.Edit, kind TokenKind, member accounts.Member) bool {
	switch {
	case kind == PasswordReset: // Only the email's owner can have had this link, since it was shown to nobody.
		return true
	case member.PasswordHash == "": // An owner may hold this link, and must not learn whether the email has other accounts.
		return false
	}
	// An account under someone else's email could otherwise be used to go on guessing that person's password.
	return !accounts.SharesLogin(e, member)
}

// afterPassword signs a member in, or asks for their code.
func afterPassword(e *store.Edit, member accounts.Member, sponsor webhook.SponsorID) Grant {
	holder := accounts.Token{Member: member, ByPassword: true, Sponsor: sponsor}
	if member.HasAuthenticator() {
		return grant(e.Tx, Challenge, holder, "")
	}
	return startSession(e, holder, byPassword)
}

// AcceptInvitation sets a member's password and ends their sign-ins, then goes on
// as SignIn does. Their authenticator stays, so an invitation alone is not enough.
func (a *Authority) AcceptInvitation(ctx context.Context, token, password string) (Grant, error) {
	return a.setPasswordByLink(ctx, Invitation, token, password)
}

func (a *Authority) setPasswordByLink(ctx context.Context, kind TokenKind, token, password string) (out Grant, err error) {
	link, _, err := a.findToken(ctx, kind, token)
	if err != nil {
		return out, ifMissing(err, errLinkExpired)
	}
	if err := checkPassword("password", password); err != nil {
		return out, err
	}
	var hash string
	err = a.hasher.inTurn(ctx, func(h hasher) error {
		hash = h.Hash(password)
		return nil
	})
	if err != nil {
		return out, err
	}
	err = a.editAccount(ctx, link.Member, func(e *store.Edit, member accounts.Member) (err error) {
		accounts.TakeToken(e.Tx, member.ID, link.ID)
		if liftsLockOut(e, kind, member) {
			throttle.Forgive(e, signInGuesses(member.Email))
		}
		setPassword(e, member, hash, "")
		out = afterPassword(e, member, link.Sponsor)
		return nil
	})
	if errors.Is(err, errSignedOut) || webhook.IsNotFound(err) {
		return Grant{}, errLinkExpired
	}
	return out, err
}

// ChangePassword replaces a member's own password, and ends their other sign-ins.
func (a *Authority) ChangePassword(ctx context.Context, caller Principal, current, next string) error {
	member, err := a.self(ctx, caller)
	if err != nil {
		return err
	}
	if err := checkPassword("password", next); err != nil {
		return err
	}
	guesses := guessesOf(member, "password")
	var hash string
	err = a.hasher.inTurn(ctx, func(h hasher) error {
		if err := a.countGuess(ctx, guesses); err != nil {
			return err
		}
		if !h.Matches(member.PasswordHash, current) {
			a.recordLockOut(ctx, guesses, "password", member)
			return webhook.Invalid("current_password", "is wrong")
		}
		hash = h.Hash(next)
		return nil
	})
	if err != nil {
		return err
	}
	return a.editAccount(ctx, member, func(e *store.Edit, member accounts.Member) error {
		setPassword(e, member, hash, caller.Session)
		return nil
	})
}

func guessesOf(member accounts.Member, what string) string {
	return what + " of " + member.WorkspacePublicID + "/" + member.PublicID
}

func setPassword(e *store.Edit, member accounts.Member, hash, keptSession string) {
	member.PasswordHash = hash
	accounts.SaveAccount(e, member)
	throttle.Forgive(e, guessesOf(member, "password"))
	EndPasswordLinks(e, member)
	EndSignIns(e, member, keptSession)
	e.Audit("password.set", member.PublicID)
}
