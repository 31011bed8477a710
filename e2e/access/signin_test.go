package access

import (
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// race makes a call several times at once, over two nodes, and returns how many succeeded.
func race(a, b testServer, call func(testServer) error) int {
	var wins atomic.Int32
	var calls sync.WaitGroup
	for _, node := range []testServer{a, b, a, b} {
		calls.Go(func() {
			if call(node) == nil {
				wins.Add(1)
			}
		})
	}
	calls.Wait()
	return int(wins.Load())
}

func TestLinksWorkOnceHoweverOftenTheyAreLookedAt(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := start(t, db, testkit.RealPasswordHashes), t.Context() // A slow hash makes the racing calls overlap.
		other := s.otherNode(testkit.RealPasswordHashes)
		s.member("acme", "m", "owner")
		superseded := s.invitationToken("acme", "m")
		portal, invitation := s.portalToken("acme", "m"), s.invitationToken("acme", "m")
		operator := path.Base(testkit.Must(s.service().CreateOperatorLink(ctx, s.URL))(t).URL)
		for range 2 {
			testkit.Equal(t, "holder", testkit.Must(s.service().PeekPortalLink(ctx, portal))(t).Member.ID, "m")
			testkit.Equal(t, "holder", testkit.Must(s.service().PeekInvitation(ctx, invitation))(t).Workspace.PublicID, "acme")
			testkit.Equal(t, "holder", testkit.Must(s.service().PeekPortalLink(ctx, operator))(t).Operator, true)
		}
		testkit.Refused(t, testkit.ErrorOf(s.service().PeekInvitation(ctx, superseded)), http.StatusGone)
		testkit.Refused(t, testkit.ErrorOf(s.service().RedeemPortalLink(ctx, invitation)), http.StatusGone)
		testkit.Refused(t, testkit.ErrorOf(s.service().AcceptInvitation(ctx, portal, goodPassword)), http.StatusGone)
		testkit.Refused(t, testkit.ErrorOf(s.service().AcceptInvitation(ctx, invitation, "short")), http.StatusUnprocessableEntity)

		for _, token := range []string{portal, operator} {
			testkit.Equal(t, "sign-ins", race(s, other, func(n testServer) error { return testkit.ErrorOf(n.service().RedeemPortalLink(ctx, token)) }), 1)
		}
		testkit.Equal(t, "passwords set", race(s, other, func(n testServer) error {
			return testkit.ErrorOf(n.service().AcceptInvitation(ctx, invitation, goodPassword))
		}), 1)

		invitation = s.invitationToken("acme", "m")
		testkit.Must(s.Client.PutMember(ctx, "acme", "m", resource.MemberInput{Email: new("moved@example.com")}))(t)
		testkit.Refused(t, testkit.ErrorOf(s.service().PeekInvitation(ctx, invitation)), http.StatusGone)
		testkit.Must(s.service().SignIn(ctx, "moved@example.com", goodPassword, ""))(t)

		portal, invitation = s.portalToken("acme", "m"), s.invitationToken("acme", "m")
		s.Clock.Advance(10 * time.Minute)
		testkit.Refused(t, testkit.ErrorOf(s.service().RedeemPortalLink(ctx, portal)), http.StatusGone)
		s.Clock.Advance(72 * time.Hour)
		testkit.Refused(t, testkit.ErrorOf(s.service().AcceptInvitation(ctx, invitation, goodPassword)), http.StatusGone)
	})
}

func TestLinksLeadToThePublicURL(t *testing.T) {
	t.Parallel()
	s := start(t, testkit.SQLite(t))
	s.member("acme", "m", "owner")
	check := func(origin string) {
		t.Helper()
		for prefix, link := range map[string]resource.Link{
			"/portal/": testkit.Must(s.Client.CreatePortalLink(t.Context(), "acme", "m"))(t),
			"/invite/": testkit.Must(s.Client.CreateInvitation(t.Context(), "acme", "m"))(t),
		} {
			testkit.Equal(t, "link", link.URL, origin+prefix+path.Base(link.URL))
		}
	}
	check(s.URL)
	s.Restart(testkit.Flags("--public-url=https://hooks.example.com/"))
	check("https://hooks.example.com")
}

func TestSignInsExpireAndCanBeEnded(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := start(t, db), t.Context()
		s.member("acme", "m", "owner")
		s.member("acme", "colleague", "owner")
		colleague := s.portalSession("acme", "colleague")
		first, second, third := s.portalSession("acme", "m"), s.portalSession("acme", "m"), s.portalSession("acme", "m")
		me := s.caller(first)
		testkit.Equal(t, "sign-ins", len(testkit.Must(s.service().Sessions(ctx, me, resource.Paging{}))(t).Data), 3)
		testkit.Refused(t, s.service().EndSession(ctx, me, s.caller(colleague).Session), http.StatusNotFound)
		testkit.Refused(t, testkit.ErrorOf(s.service().Resume(ctx, testkit.AdminKey)), http.StatusUnauthorized)

		testkit.Check(t, s.service().EndSession(ctx, me, s.caller(second).Session))
		s.expect("ended", second, http.StatusUnauthorized)
		s.expect("not ended", third, http.StatusOK)
		testkit.Check(t, s.service().EndOtherSessions(ctx, me))
		s.expect("ended with the others", third, http.StatusUnauthorized)
		s.expect("the one that ended them", first, http.StatusOK)
		testkit.Check(t, s.Client.SignOutMember(ctx, "acme", "m"))
		s.expect("ended by the operator", first, http.StatusUnauthorized)

		s.expect("a colleague's", colleague, http.StatusOK)
		s.Clock.Advance(12 * time.Hour)
		s.expect("expired", colleague, http.StatusUnauthorized)

		testkit.Refused(t, testkit.ErrorOf(s.service().SignInOperator(ctx, "wrong")), http.StatusUnauthorized)
		operator := testkit.Must(s.service().SignInOperator(ctx, testkit.AdminKey))(t).Token
		s.Restart()
		s.expect("the operator's, after a restart", operator, http.StatusOK)
		s.Restart(testkit.Flags("--admin-key=another-key-for-tests"))
		s.expect("the operator's, under a new key", operator, http.StatusUnauthorized)
	})
}

func TestPasswordBelongsToOneMembership(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := start(t, db), t.Context()
		s.Workspace("other", "")
		s.member("acme", "m", "owner")
		s.member("other", "m", "owner")
		first := s.setPassword("acme", "m", goodPassword).Token
		s.setPassword("other", "m", "another long password")
		signIn := func(password, workspace string) string {
			grant, _ := s.service().SignIn(ctx, " M@Example.com", password, workspace)
			return grant.Workspace
		}
		testkit.Equal(t, "naming none", signIn(goodPassword, ""), "acme")
		testkit.Equal(t, "with the other's password", signIn("another long password", ""), "other")
		testkit.Equal(t, "with it, coming from a page of the first", signIn("another long password", "acme"), "other")

		second := s.setPassword("acme", "m", "a password after a reset").Token
		s.expect("a sign-in from before the reset", first, http.StatusUnauthorized)
		testkit.Equal(t, "with the old password", signIn(goodPassword, ""), "")

		third := s.portalSession("acme", "m")
		testkit.Refused(t, s.service().ChangePassword(ctx, s.caller(second), "wrong", goodPassword), http.StatusUnprocessableEntity)
		testkit.Check(t, s.service().ChangePassword(ctx, s.caller(second), "a password after a reset", goodPassword))
		s.expect("the sign-in that changed it", second, http.StatusOK)
		s.expect("another sign-in", third, http.StatusUnauthorized)

		s.setPassword("other", "m", goodPassword)
		testkit.Equal(t, "with one password for both", []string{signIn(goodPassword, ""), signIn(goodPassword, "other")}, []string{"acme", "other"})

		testkit.Must(s.Client.PutMember(ctx, "acme", "twin", resource.MemberInput{Email: new("m@example.com")}))(t)
		testkit.Refused(t, testkit.ErrorOf(s.Client.CreateInvitation(ctx, "acme", "twin")), http.StatusConflict)
	})
}

func TestPasswordGuessesAreThrottledAlikeForUnknownAccounts(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := start(t, db), t.Context()
		nodes := []testServer{s, s.otherNode()}
		s.member("acme", "m", "owner")
		s.setPassword("acme", "m", goodPassword)
		for i := range 10 {
			guess := func(email string) resource.Problem {
				return testkit.Refused(t, testkit.ErrorOf(nodes[i%2].service().SignIn(ctx, email, "wrong", "")), http.StatusUnauthorized)
			}
			testkit.Equal(t, "the response for nobody", guess("nobody@example.com"), guess("m@example.com"))
		}
		for _, email := range []string{"M@example.com", "nobody@example.com"} {
			testkit.Refused(t, testkit.ErrorOf(s.service().SignIn(ctx, email, goodPassword, "")), http.StatusTooManyRequests)
		}
		s.setPassword("acme", "m", newPassword) // An invitation lifts the lock-out.
		testkit.Check(t, s.signIn("m@example.com", newPassword))
		s.Clock.Advance(15 * time.Minute)
		testkit.Refused(t, s.signIn("nobody@example.com", goodPassword), http.StatusUnauthorized)
	})
}

// totpCode moves to the next time step, and returns its code.
func totpCode(s testServer, secret string) string {
	s.Clock.Advance(30 * time.Second)
	return testkit.Must(totp.GenerateCode(secret, s.Clock.Now()))(s.t)
}

// enrol gives a member who is signed in an authenticator.
func enrol(s testServer, session string) (secret string, recoveryCodes []string) {
	s.t.Helper()
	secret = testkit.Must(s.service().BeginAuthenticator(s.t.Context(), s.caller(session)))(s.t).Secret()
	return secret, testkit.Must(s.service().ConfirmAuthenticator(s.t.Context(), s.caller(session), totpCode(s, secret)))(s.t)
}

func TestAuthenticatorCodesWorkOnce(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := start(t, db), t.Context()
		other := s.otherNode()
		s.member("acme", "m", "owner")
		earlier := s.setPassword("acme", "m", goodPassword).Token
		session := testkit.Must(s.service().SignIn(ctx, "m@example.com", goodPassword, ""))(t).Token
		secret, recoveryCodes := enrol(s, session)
		s.expect("a sign-in that never gave a code", earlier, http.StatusUnauthorized)
		testkit.Refused(t, testkit.ErrorOf(s.service().BeginAuthenticator(ctx, s.caller(session))), http.StatusConflict)

		challenge := testkit.Must(s.service().SignIn(ctx, "m@example.com", goodPassword, ""))(t)
		testkit.Equal(t, "needs a code", challenge.NeedsCode, true)
		s.expect("a password alone", challenge.Token, http.StatusUnauthorized)
		testkit.Refused(t, testkit.ErrorOf(s.service().SubmitCode(ctx, challenge.Token, "")), http.StatusUnprocessableEntity)
		s.expect("with a code", testkit.Must(s.service().SubmitCode(ctx, challenge.Token, totpCode(s, secret)))(t).Token, http.StatusOK)
		testkit.Refused(t, testkit.ErrorOf(s.service().SubmitCode(ctx, challenge.Token, recoveryCodes[0])), http.StatusUnauthorized)

		for _, code := range []string{totpCode(s, secret), strings.ToLower(recoveryCodes[0])} {
			testkit.Equal(t, "sign-ins with "+code, race(s, other, func(n testServer) error {
				challenge, err := n.service().SignIn(ctx, "m@example.com", goodPassword, "")
				if err != nil {
					t.Error(err)
				}
				return testkit.ErrorOf(n.service().SubmitCode(ctx, challenge.Token, code))
			}), 1)
		}
		me := s.caller(session)
		testkit.Equal(t, "recovery codes left", testkit.Must(s.service().Account(ctx, me))(t).RecoveryCodesLeft, 9)
		renewed := testkit.Must(s.service().RenewRecoveryCodes(ctx, me, recoveryCodes[1]))(t)
		for range 10 {
			testkit.Refused(t, s.service().RemoveAuthenticator(ctx, me, recoveryCodes[2]), http.StatusUnprocessableEntity)
		}
		testkit.Refused(t, s.service().RemoveAuthenticator(ctx, me, renewed[0]), http.StatusTooManyRequests)
		s.Clock.Advance(15 * time.Minute)
		testkit.Check(t, s.service().RemoveAuthenticator(ctx, me, renewed[0]))
		testkit.Equal(t, "secrets", db.Count("secrets"), 0)
	})
}

func TestOnlyTheOperatorGetsAroundAnAuthenticator(t *testing.T) {
	t.Parallel()
	s := start(t, testkit.SQLite(t))
	s.member("acme", "m", "owner")
	secret, recoveryCodes := enrol(s, s.setPassword("acme", "m", goodPassword).Token)
	challenge := s.setPassword("acme", "m", goodPassword)
	testkit.Equal(t, "after a new invitation, needs a code", challenge.NeedsCode, true)

	s.Storage.Exec(`UPDATE hookline.secrets SET sealed = key_tag`)
	testkit.Refused(t, testkit.ErrorOf(s.service().SubmitCode(t.Context(), challenge.Token, totpCode(s, secret))), http.StatusUnprocessableEntity)
	testkit.Must(s.service().SubmitCode(t.Context(), challenge.Token, recoveryCodes[0]))(t)

	testkit.Check(t, s.Client.ResetAuthenticator(t.Context(), "acme", "m"))
	s.expect("after a reset", testkit.Must(s.service().SignIn(t.Context(), "m@example.com", goodPassword, ""))(t).Token, http.StatusOK)
}

func TestCallbackFromAPasswordAccountNeedsAnAuthenticator(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := start(t, db), testkit.NewReceiver(t)
		s.member("acme", "m", "owner")
		session := s.setPassword("acme", "m", goodPassword).Token
		send := func(session, callback string) error {
			return testkit.ErrorOf(s.ClientWith(session).Publish(t.Context(), "acme", resource.EventInput{Type: "a", Data: []byte(`{}`), CallbackURL: callback}))
		}
		testkit.Must(s.service().BeginAuthenticator(t.Context(), s.caller(session)))(t) // and never confirmed
		for way, token := range map[string]string{"by password": session, "by link": s.portalSession("acme", "m")} {
			testkit.Equal(t, way, testkit.Refused(t, send(token, receiver.URL), http.StatusForbidden).Code, "TWO_FACTOR_SETUP_REQUIRED")
		}
		testkit.Equal(t, "events", db.Count("events"), 0)
		testkit.Equal(t, "has a callback secret", testkit.Must(s.Client.CallbackSecret(t.Context(), "acme"))(t).Configured, false)

		testkit.Check(t, send(session, ""))
		s.member("acme", "no-password", "owner")
		testkit.Check(t, send(s.portalSession("acme", "no-password"), receiver.URL))
		enrol(s, session)
		testkit.Check(t, send(session, receiver.URL))
		receiver.Wait(2)
	})
}
