package cli_test

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestHelpAndUsage(t *testing.T) {
	t.Parallel()
	run(t, "").wants(0, "hookline demo", "Call a running server:", "deliveries")
	run(t, "", "help", "send").wants(0, "--idempotency-key", "$HOOKLINE_URL")
	run(t, "", "--version").wants(0, "hookline ")
	run(t, "", "version").wants(0, "hookline ")
	run(t, "", "sned").wants(2, `did you mean`, `"hookline --help"`)
	run(t, "", "workspaces", "--url=localhost", "--key=k").wants(2, "--url must look like")
	run(t, "", "workspaces", "--url=http://127.0.0.1:9/v1/", "--key=k").wants(2, "leave out /v1")
	run(t, "", "keys", "create", "publish", "--url=http://127.0.0.1:9", "--key=k").wants(2, "--workspace or --all-workspaces")
	run(t, "", "serve", "--listen=8470").wants(2, "--listen")
	run(t, "", "deliveries", "--since=yesterday", "--key=k").wants(2, "--since", "2027-01-01")
}

func TestOnlySettingsAndNamedFlagsTakeVariables(t *testing.T) {
	s := testkit.SQLite(t).Start()
	for name, value := range map[string]string{"DATA": "/srv/hookline", "JSON": "true", "SEARCH": "none", "LISTEN": "127.0.0.1:9",
		"BRAND": "Acme", "URL": s.URL, "KEY": "", "ADMIN_KEY": testkit.AdminKey, "DEFAULT_PROFILE": "flat"} {
		t.Setenv("HOOKLINE_"+name, value)
	}
	s.Workspace("acme", "")
	run(t, "", "workspaces").wants(0, "PROFILE", "acme")
	run(t, "", "profile", "preview").wants(0, "X-Acme-Signature: sha256=", `"order":"ord_42"`)
	run(t, "", "config", "check").wants(0, "SQLite in /srv/hookline", "127.0.0.1:9")
}

func TestConfigCheck(t *testing.T) {
	t.Parallel()
	check := func(yaml string) *result {
		return run(t, "", "config", "check", "--config="+testkit.WriteFile(t, "hookline.yaml", yaml))
	}
	data := filepath.Join(t.TempDir(), "data")
	check("data: "+data+"\nprofiles: {ours: {extends: flat}}").wants(0, "valid", "ours")
	testkit.Equal(t, "folders made", testkit.Must(filepath.Glob(data))(t), nil)
	check("lisen: x").wants(2, "lisen")
	check("version: 1").wants(2, `unknown key "version"`) // a flag, but not a setting
	check("profiles: {ours: {extends: none}}").wants(2, "ours")
	check("ca_file: "+data).wants(2, data)
	check("brand_color: red").wants(2, "brand-color")
	check("data: "+testkit.WriteFile(t, "file", "")).wants(2, "must be a folder")
	postgres := "encryption_keys: [" + keyring.NewKey() + "]\ndatabase_url: postgres://127.0.0.1:1/none"
	check(postgres).wants(0, "PostgreSQL")
	check(postgres+"?sslmode=bogus").wants(2, "database URL")
	check(postgres+"\ndatabase_schema: Bad name").wants(2, "Bad name")
}

func TestManaging(t *testing.T) {
	t.Parallel()
	s, receiver := newRig(t, testkit.SQLite(t)), testkit.NewReceiver(t)
	s.run("workspaces").wants(0, "None.")
	s.run("workspaces", "put", "acme", "--name=Acme \u202eInc").wants(0, `Acme \u202eInc`)
	testkit.Equal(t, "the name in JSON", objects[resource.Workspace](s.run("workspaces", "--json").wants(0))[0].Name, "Acme \u202eInc")

	e := objects[resource.Endpoint](s.run("endpoints", "create", "acme", receiver.URL, "-t", "a,b.*", "-H", "X-Team: a, b", "--json").wants(0))[0]
	testkit.Equal(t, "event types", e.EventTypes, []string{"a", "b.*"})
	s.run("endpoints", "update", "acme", e.ID, "--paused", "--description=one\ntwo").wants(0, "enabled, paused")
	s.run("endpoints", "acme").wants(0, e.ID, `one\u000atwo`, "a,b.*")
	s.run("endpoints", "update", "acme", e.ID, "--no-paused").wants(0)
	s.run("endpoints", "update", "acme", e.ID, "--accept-statuses=409,302").wants(0, "302 409")
	s.run("endpoints", "update", "acme", e.ID, "--batch=50", "--batch-wait=2").wants(0, "up to 50 events, within 2s")
	unbatched := objects[resource.Endpoint](s.run("endpoints", "update", "acme", e.ID, "--batch=0", "--json").wants(0))
	testkit.Equal(t, "batches are off", unbatched[0].Batch == nil, true)
	s.run("workspaces", "put", "acme", "--uid=inc", "--metadata=plan=a,b=c", "--rate-limit=500").wants(0, "inc", "plan=a,b=c", "500 a second")
	s.run("endpoints", "update", "acme", e.ID, "--uid=main", "--metadata=team=billing").wants(0, "main", "team=billing")
	s.run("endpoints", "update", "acme", e.ID, "--metadata=").wants(0, "main")
	testkit.Equal(t, "the metadata left", len(s.endpoint(e.ID).Metadata), 0)
	cleared := objects[resource.Endpoint](s.run("endpoints", "update", "acme", e.ID, "--accept-statuses=", "--json").wants(0))
	testkit.Equal(t, "the statuses left", len(cleared[0].AcceptStatuses), 0)
	s.run("endpoints", "rotate-secret", "acme", e.ID, "--grace=1h").wants(0, "whsec_", "only this once")
	s.run("endpoints", "secret", "acme", e.ID).wants(3, "rotate it")
	for _, profile := range []string{"like-svix", "like-discord"} { // One has a readable secret, and the other a public key.
		s.Workspace(profile, profile)
		made := s.Endpoint(profile, receiver.URL)
		printed := s.run("endpoints", "secret", profile, made.ID).wants(0).out.String()
		testkit.Equal(t, "what is printed under "+profile, printed, made.SigningSecret+made.PublicKey+"\n")
	}
	s.run("endpoints", "test", "acme", e.ID).wants(0)
	testkit.Equal(t, "the header", receiver.Wait(1)[0].Header.Get("X-Team"), "a, b")
	s.run("endpoints", "update", "acme", e.ID, "--header=").wants(0)
	testkit.Equal(t, "headers left", len(s.endpoint(e.ID).Headers), 0)

	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "\x1b[2Jgone\u009b", http.StatusGone) })
	s.run("endpoints", "test", "acme", e.ID).wants(1, `\u001b[2Jgone\u009b`, "410")
	failed := objects[resource.Delivery](s.run("deliveries", "acme", "--status=failed", "--since=1h", "--json").wants(0))
	shown := s.run("deliveries", "show", "acme", failed[0].ID).wants(0, "Attempt 1", "webhook.ping")
	testkit.Equal(t, "an escape sequence", strings.ContainsAny(shown.out.String(), "\x1b\u009b"), false)
	testkit.Equal(t, "rows with a limit", len(objects[resource.Delivery](s.run("deliveries", "-n1", "--json").wants(0))), 1)
	s.run("deliveries", "resend", "acme", failed[0].ID).wants(0, "Queued as")

	key := objects[resource.Key](s.run("keys", "create", "read", "--workspace=acme", "--expires=90d", "--json").wants(0))[0]
	s.run("keys").wants(0, key.ID, key.Hint)
	withKey := func(args ...string) *result { return run(t, "", append(args, "--url="+s.URL, "--key="+key.Key)...) }
	withKey("endpoints", "show", "acme", e.ID).wants(0, receiver.URL)
	withKey("endpoints", "delete", "acme", e.ID).wants(4)
	s.run("keys", "revoke", key.ID).wants(0)
	withKey("endpoints", "acme").wants(4, "HOOKLINE_KEY")

	s.run("endpoints", "create", "acme", "ftp://example.com").wants(3, "url: ")
	s.run("endpoints", "delete", "acme", e.ID).wants(0)
	s.run("workspaces", "delete", "acme").wants(2, "--yes")
	s.run("workspaces", "delete", "acme", "--yes").wants(0)
	s.run("workspaces", "get", "acme").wants(5, "no such workspace")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for shell, ask := range map[string]string{
		"bash": `COMP_WORDS=(LINE ""); COMP_CWORD=$((${#COMP_WORDS[@]}-1)); _hookline; echo "${COMPREPLY[@]}"`,
		"zsh":  `words=(LINE ""); CURRENT=$#words; compadd() { shift; echo "$@" }; _hookline`,
		"fish": `complete -C "LINE "`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			script := run(t, "", "completion", shell).wants(0, "hookline/keys/create").out.String()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			for line, want := range map[string]string{"hookline": "deliveries", "hookline keys create": "publish",
				"hookline deliveries acme --status": "retrying", "hookline endpoints update acme ep --json": "--no-paused"} {
				out, err := exec.CommandContext(t.Context(), shell, "-c", script+strings.Replace(ask, "LINE", line, 1)).Output()
				if offered := strings.Fields(string(out)); err != nil || !slices.Contains(offered, want) {
					t.Errorf("after %q: %v, %v; want %s", line, offered, err, want)
				}
			}
		})
	}
}
