package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestSourceLifecycle(t *testing.T) {
	runSources(t, func(t *testing.T, s *testkit.Server) {
		ctx := t.Context()
		src := newTestSource(t, s, "stripe")
		if !regexp.MustCompile(`^https://hooks\.example\.com/in/src_[a-z2-7]{26,}$`).MatchString(src.URL) {
			t.Errorf("the URL is %s", src.URL)
		}
		testkit.Equal(t, "the source", testkit.Must(s.Client.Source(ctx, "acme", src.ID))(t), src.Source)
		src.accepts(src.event("1", "a"))

		patch := resource.SourcePatch{Provider: new("github"), SigningSecret: new(otherSourceSecret), Description: new("CI")}
		src.Source = testkit.Must(s.Client.PatchSource(ctx, "acme", src.ID, patch))(t)
		testkit.Equal(t, "the changes", src.Provider+" "+src.Description, "github CI")
		testkit.Equal(t, "the list", testkit.All(t, s.Client.Sources(ctx, "acme")), []resource.Source{src.Source})
		r := src.event("2", "b")
		src.expect(src.post(r), 400, "INVALID_SIGNATURE")
		r.secret = otherSourceSecret
		src.accepts(r)
		testkit.Must(s.Client.RotateSourceSecret(ctx, "acme", src.ID, resource.SourceSecretInput{SigningSecret: sourceSecret}))(t)

		var sealed string
		testkit.Check(t, s.Storage.DB().QueryRowContext(ctx, s.Storage.SQL(`SELECT sealed FROM hookline.secrets WHERE kind = 'source'`)).Scan(&sealed))
		for _, text := range []string{sealed, s.Log.String(), s.Call("GET", "/v1/workspaces/acme/sources", "").Body} {
			if strings.Contains(text, "whsec_") {
				t.Errorf("a secret shows in %q", text)
			}
		}

		testkit.Check(t, s.Client.DeleteSource(ctx, "acme", src.ID))
		src.expect(src.post(r), 404, "NOT_FOUND")
		testkit.Equal(t, "the rows left", s.Storage.Count("sources")+s.Storage.Count("refusals")+s.Storage.Count("secrets"), 0)
		testkit.Equal(t, "the events", src.stored(), []string{"b", "a"})
		var actions []string
		for _, entry := range testkit.All(t, s.Client.Audit(ctx, "acme")) {
			if entry.Target == src.ID {
				actions = append(actions, entry.Action)
			}
		}
		testkit.Equal(t, "the audit log", actions, []string{"source.deleted", "source.secret_rotated", "source.updated", "source.created"})
	}, testkit.Flags("--public-url=https://hooks.example.com/"))
}

func TestSourceRefusesBadInput(t *testing.T) {
	runSources(t, func(t *testing.T, s *testkit.Server) {
		src := newTestSource(t, s, "standard")
		s.Workspace("other", "")
		const sources = "/v1/workspaces/acme/sources"
		for _, c := range []struct{ method, path, body, member string }{
			{"POST", sources, `{"provider":"paypal","signing_secret":"s"}`, "provider"},
			{"POST", sources, `{"provider":"github"}`, "signing_secret"},
			{"POST", sources, `{"provider":"github","signing_secret":""}`, "signing_secret"},
			{"POST", sources, `{"provider":"github","signing_secret":"pasted\n"}`, "signing_secret"},
			{"POST", sources, `{"provider":"stripe","signing_secret":"whsec_"}`, "signing_secret"},
			{"POST", sources, `{"provider":"standard","signing_secret":"whsec_!"}`, "signing_secret"},
			{"PATCH", sources + "/" + src.ID, `{"provider":"github"}`, "signing_secret"},
			{"PATCH", sources + "/" + src.ID, `{"description":"\u0000"}`, "description"},
			{"POST", sources + "/" + src.ID + "/secret", `{"signing_secret":"whsec_!"}`, "signing_secret"},
			{"POST", sources + "/" + src.ID + "/secret", `{"signing_secret":"abcd","grace_seconds":604801}`, "grace_seconds"},
			{"POST", "/v1/workspaces/acme/endpoints", `{"sources":["` + src.ID + `","src_unknown"]}`, "sources[1]"},
			{"POST", "/v1/workspaces/acme/endpoints", `{"sources":[""]}`, "sources[0]"},
			{"POST", "/v1/workspaces/other/endpoints", `{"sources":["` + src.ID + `"]}`, "sources[0]"},
		} {
			if answer := s.Call(c.method, c.path, c.body); answer.Status != 422 || answer.Problem().Member != c.member {
				t.Errorf("%s %s: got %d %s, want a 422 about %s", c.method, c.body, answer.Status, answer.Body, c.member)
			}
		}
		elsewhere := "/v1/workspaces/other/sources/" + src.ID
		for _, c := range [][3]string{
			{"GET", elsewhere}, {"PATCH", elsewhere}, {"DELETE", elsewhere}, {"GET", elsewhere + "/refusals"},
			{"POST", elsewhere + "/secret", `{"signing_secret":"abcd"}`}, {"POST", "/in/src_unknown"}, {"POST", "/in/%00%ff"},
		} {
			src.expect(s.Call(c[0], c[1], c[2]), 404, "NOT_FOUND")
		}
		src.accepts(src.event("1", "a"))
	})
}

func TestSourceRotationOverlapsOnEveryNode(t *testing.T) {
	runSources(t, func(t *testing.T, s *testkit.Server) {
		src := newTestSource(t, s, "stripe")
		if s.Storage.IsPostgres() {
			src.s = s.Storage.Start()
		}
		accepted := func() (secrets []string) {
			for _, secret := range []string{sourceSecret, otherSourceSecret} {
				r := src.event("1", "a")
				if r.secret = secret; src.post(r).Status == 200 {
					secrets = append(secrets, secret)
				}
			}
			return secrets
		}
		rotate := func(secret string, grace *int) resource.Source {
			return testkit.Must(s.Client.RotateSourceSecret(t.Context(), "acme", src.ID, resource.SourceSecretInput{SigningSecret: secret, GraceSeconds: grace}))(t)
		}
		testkit.Equal(t, "at first", accepted(), []string{sourceSecret})

		rotated := rotate(otherSourceSecret, nil)
		testkit.Equal(t, "the overlap", rotated.PreviousExpiresAt.Sub(rotated.UpdatedAt), 24*time.Hour)
		testkit.Equal(t, "during the overlap", accepted(), []string{sourceSecret, otherSourceSecret})
		s.Clock.Advance(24 * time.Hour)
		testkit.Equal(t, "after it", accepted(), []string{otherSourceSecret})
		testkit.Equal(t, "its end", testkit.Must(s.Client.Source(t.Context(), "acme", src.ID))(t).PreviousExpiresAt, nil)

		rotate(sourceSecret, new(0))
		testkit.Equal(t, "with no overlap", accepted(), []string{sourceSecret})
	})
}

func TestSourceGoesWithItsWorkspace(t *testing.T) {
	runSources(t, func(t *testing.T, s *testkit.Server) {
		src := newTestSource(t, s, "stripe")
		src.accepts(src.event("1", "a"))
		testkit.Check(t, s.Client.DeleteWorkspace(t.Context(), "acme"))
		src.expect(src.post(src.event("2", "a")), 404, "NOT_FOUND")
		s.Workspace("acme", "")
		src.expect(src.post(src.event("2", "a")), 404, "NOT_FOUND")
		s.Restart()
		src.expect(src.post(src.event("2", "a")), 404, "NOT_FOUND")
	})
}

func TestSourceWithAnUnreadableSecretAsksForARetry(t *testing.T) {
	runSources(t, func(t *testing.T, s *testkit.Server) {
		src := newTestSource(t, s, "stripe")
		s.Storage.Exec(`UPDATE hookline.secrets SET sealed = $1 WHERE kind = 'source'`, []byte("damaged"))
		s.Restart()
		edited := testkit.Must(s.Client.PatchSource(t.Context(), "acme", src.ID, resource.SourcePatch{Description: new("x")}))(t)
		testkit.Equal(t, "secret_unreadable", edited.SecretUnreadable, true)
		r := src.event("1", "a")
		src.expect(src.post(r), 503, "WEBHOOK_BUSY")
		r.secret = ""
		src.expect(src.post(r), 503, "WEBHOOK_BUSY")

		testkit.Must(s.Client.RotateSourceSecret(t.Context(), "acme", src.ID, resource.SourceSecretInput{SigningSecret: sourceSecret}))(t)
		src.expect(src.post(r), 400, "INVALID_SIGNATURE")
		src.accepts(src.event("1", "a"))
	})
}

func TestSourceURLIsDescribedAsNeedingNoKey(t *testing.T) {
	t.Parallel()
	type description struct {
		Paths map[string]map[string]struct{ Security []map[string]any }
	}
	paths := testkit.Decode[description](t, testkit.SQLite(t).Start().Call("GET", "/openapi.json", "")).Paths
	testkit.Equal(t, "its security", paths["/in/{id}"]["post"].Security, []map[string]any{{}})
}
