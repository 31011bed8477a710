package service

import (
	"context"
	"slices"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"

	"github.com/hookline/hookline/internal/access"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

var (
	errWrongCode        = webhook.Invalid("code", "is wrong, or has been used")
	errHasAuthenticator = webhook.Conflict("AUTHENTICATOR_EXISTS", "remove the present authenticator first")
)

// Account is what a member sees of themselves.
type Account struct {
	resource.Member
	RecoveryCodesLeft int
}

// Account describes the member who is signed in.
func (s *Service) Account(ctx context.Context, caller access.Caller) (Account, error) {
	member, err := s.self(ctx, caller)
	return Account{describeMember(member), len(member.RecoveryCodes)}, err
}

// BeginAuthenticator makes a TOTP secret, which counts for nothing until it is confirmed.
func (s *Service) BeginAuthenticator(ctx context.Context, caller access.Caller) (*otp.Key, error) {
	member, err := s.self(ctx, caller)
	if err != nil {
		return nil, err
	}
	if member.PasswordHash == "" {
		return nil, webhook.Conflict("PASSWORD_REQUIRED", "an authenticator guards a password; set one from an invitation first")
	}
	key, err := totp.Generate(totp.GenerateOpts{Issuer: s.config.Brand, AccountName: member.Email + " (" + member.WorkspaceID + ")"})
	if err != nil {
		return nil, err
	}
	return key, s.editAccount(ctx, member, func(e *store.Edit, member store.Member) error {
		if member.HasAuthenticator() {
			return errHasAuthenticator
		}
		return e.SetAuthenticatorSecret(member, key.Secret())
	})
}

// ConfirmAuthenticator turns the authenticator on, and shows its recovery codes
// once. It ends the member's other sign-ins, which never gave a code.
func (s *Service) ConfirmAuthenticator(ctx context.Context, caller access.Caller, code string) (recoveryCodes []string, err error) {
	member, err := s.self(ctx, caller)
	if err != nil {
		return nil, err
	}
	if member.HasAuthenticator() {
		return nil, errHasAuthenticator
	}
	err = s.withCode(ctx, member, code, func(e *store.Edit, member store.Member) (err error) {
		if err = endSignIns(e, member, caller.Session); err == nil {
			recoveryCodes, err = renewRecoveryCodes(e, member, "authenticator.added")
		}
		return err
	})
	return recoveryCodes, err
}

// RenewRecoveryCodes replaces a member's recovery codes, and shows the new ones once.
func (s *Service) RenewRecoveryCodes(ctx context.Context, caller access.Caller, code string) (recoveryCodes []string, err error) {
	err = s.withOwnCode(ctx, caller, code, func(e *store.Edit, member store.Member) (err error) {
		recoveryCodes, err = renewRecoveryCodes(e, member, "recovery_codes.renewed")
		return err
	})
	return recoveryCodes, err
}

func renewRecoveryCodes(e *store.Edit, member store.Member, action string) (codes []string, err error) {
	codes, member.RecoveryCodes = access.NewRecoveryCodes()
	if err := e.SaveAccount(member); err != nil {
		return nil, err
	}
	return codes, e.Audit(action, member.ID)
}

// RemoveAuthenticator turns a member's own authenticator off.
func (s *Service) RemoveAuthenticator(ctx context.Context, caller access.Caller, code string) error {
	return s.withOwnCode(ctx, caller, code, func(e *store.Edit, member store.Member) error {
		if err := removeAuthenticator(e, member); err != nil {
			return err
		}
		return e.Audit("authenticator.removed", member.ID)
	})
}

func removeAuthenticator(e *store.Edit, member store.Member) error {
	member.CodeStep, member.RecoveryCodes = 0, nil
	if err := e.SaveAccount(member); err != nil {
		return err
	}
	return e.SetAuthenticatorSecret(member, "")
}

// SubmitCode finishes a sign-in whose Grant has NeedsCode, with a TOTP code or a recovery code.
func (s *Service) SubmitCode(ctx context.Context, token, code string) (out Grant, err error) {
	challenge, err := s.findToken(ctx, access.Challenge, token)
	if err == nil {
		err = s.withCode(ctx, challenge.Member, code, func(e *store.Edit, member store.Member) (err error) {
			if err = e.TakeToken(member.Key, challenge.Key); err == nil {
				out, err = startSession(e, member, true)
			}
			return err
		})
	}
	return out, ifMissing(err, errSignedOut)
}

func (s *Service) withOwnCode(ctx context.Context, caller access.Caller, code string, fn func(*store.Edit, store.Member) error) error {
	member, err := s.self(ctx, caller)
	if err != nil {
		return err
	}
	if !member.HasAuthenticator() {
		return webhook.NotFound("authenticator")
	}
	return s.withCode(ctx, member, code, fn)
}

// withCode uses up a code and runs fn, both or neither.
func (s *Service) withCode(ctx context.Context, member store.Member, code string, fn func(*store.Edit, store.Member) error) error {
	guesses := guessesOf(member, "code")
	if err := s.countGuess(ctx, guesses); err != nil {
		return err
	}
	return s.editAccount(ctx, member, func(e *store.Edit, member store.Member) error {
		secret, err := e.AuthenticatorSecret(member)
		if err != nil {
			return err
		}
		if step := access.CodeStep(secret, code, e.Now()); step > member.CodeStep {
			member.CodeStep = step
		} else if i := slices.Index(member.RecoveryCodes, access.HashRecoveryCode(code)); i >= 0 {
			member.RecoveryCodes = slices.Delete(member.RecoveryCodes, i, i+1)
		} else {
			return errWrongCode
		}
		if err := e.SaveAccount(member); err != nil {
			return err
		}
		if err := e.Forgive(guesses); err != nil {
			return err
		}
		return fn(e, member)
	})
}
