package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/internal/config"
)

// load reads settings as the command does: from a file, variables and flags.
func load(t *testing.T, file string, env map[string]string, flags ...string) (*config.Config, error) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, config.EnvPrefix) {
			t.Setenv(name, "")
		}
	}
	path := filepath.Join(t.TempDir(), "hookline.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOOKLINE_CONFIG", path)
	for name, value := range env {
		t.Setenv(name, value)
	}
	c := &config.Config{}
	if _, err := kong.Must(c, kong.DefaultEnvars(config.EnvPrefix)).Parse(flags); err != nil {
		return c, err
	}
	return c, c.Check()
}

func TestDefaults(t *testing.T) {
	c, err := load(t, "", nil)
	got := fmt.Sprintln(err, c.Listen, c.Data, c.Brand, c.DefaultProfile, c.Retention, c.AllowNetworks,
		c.MaxEventSize, c.MaxEventDepth, c.MaxBatchEvents, c.MaxBatchSize, c.MaxInboundSize, c.MaxURLSize, c.MaxResponseHeaderSize)
	if want := "<nil> 127.0.0.1:8470 ./hookline-data Hookline standard 720h0m0s [] 1048576 512 1000 16777216 26214400 8192 65536\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestPrecedence(t *testing.T) {
	const file = "brand: File\nallow_networks: [10.1.0.0/16, 10.2.0.0/16]\nstrict_event_types: true"
	env := map[string]string{"HOOKLINE_BRAND": "Env", "HOOKLINE_ALLOW_NETWORKS": "10.3.0.0/16, 10.4.0.0/16", "HOOKLINE_STRICT_EVENT_TYPES": "false"}
	empty := map[string]string{"HOOKLINE_BRAND": "", "HOOKLINE_ALLOW_NETWORKS": "", "HOOKLINE_STRICT_EVENT_TYPES": "", "HOOKLINE_LISTEN": "", "HOOKLINE_RETENTION": ""}
	for name, test := range map[string]struct {
		env   map[string]string
		flags []string
		want  string
	}{
		"file":            {nil, nil, "File [10.1.0.0/16 10.2.0.0/16] true"},
		"empty variables": {empty, nil, "File [10.1.0.0/16 10.2.0.0/16] true"},
		"variables":       {env, nil, "Env [10.3.0.0/16 10.4.0.0/16] false"},
		"flags":           {env, []string{"--brand=Flag", "--allow-networks=10.5.0.1/16", "--strict-event-types"}, "Flag [10.5.0.0/16] true"},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := load(t, file, test.env, test.flags...)
			if got := fmt.Sprint(c.Brand, " ", c.AllowNetworks, c.StrictEventTypes); err != nil || got != test.want || c.Listen != "127.0.0.1:8470" {
				t.Errorf("got %s on %s, %v; want %s", got, c.Listen, err, test.want)
			}
		})
	}
}

func TestFileIsReadAsWritten(t *testing.T) {
	for file, want := range map[string]string{
		"admin_key: 0123456701234567":                  "0123456701234567",
		"admin_key: 1.50e3":                            "1.50e3",
		"admin_key: 123456789012345678901234567890":    "123456789012345678901234567890",
		"admin_key: True":                              "True",
		"\uFEFF---\r\nadmin_key: a,b # comment\r\n":    "a,b",
		"brand: &name Acme\nadmin_key: *name\n---\n":   "Acme",
		"admin_key:\nlisten: ''\nprofiles:\n# nothing": "",
	} {
		// Some of these are too short for a key, which is refused only after the file has been read.
		if c, err := load(t, file, nil); err != nil && !strings.Contains(err.Error(), "at least 16") || c.AdminKey != want {
			t.Errorf("%q gives %q, %v; want %q", file, c.AdminKey, err, want)
		}
	}
}

// Whatever in these files could be a secret is spelled "hush".
func TestErrorsNameTheSetting(t *testing.T) {
	for file, want := range map[string]string{
		"admin_key: hush-0123456789":              "--admin-key: must be at least 16",
		`admin_key: "hush-0123\n456789ab"`:        "--admin-key: must not hold",
		"public_url: https://a.example/hooks":     "--public-url",
		"public_url: https://u:hush@a.example":    "--public-url",
		"public_url: http://0.0.0.0:8470":         "--public-url",
		"public_url: https://a.example:99999":     "--public-url",
		"public_url: https://*.example":           "--public-url",
		"database_schema: webhooks":               "--database-schema: needs --database-url",
		"allow_networks: ['::ffff:10.0.0.0/104']": "allow_networks: must give an IPv4",
		"trusted_proxies: [10.0.0.1]":             "trusted_proxies: must be a CIDR",
		"aws_secret_access_key: hush":             "--aws-access-key-id: is required",
		"aws_access_key_id: AKIA1":                "--aws-secret-access-key: is required",
		"tls_cert: a.pem":                         "--tls-cert and --tls-key: give both",
		"acme_domain: https://a.example":          "--acme-domain: must be one host name",
		"acme_domain: '*.a.example'":              "--acme-domain: must be one host name",
		"acme_domain: a.example,b.example":        "--acme-domain: must be one host name",
		"acme_domain: 192.0.2.1":                  "--acme-domain: must be one host name",
		"acme_email: ops@a.example":               "--acme-email: needs --acme-domain",
		"lisen: x":                                `unknown key "lisen"`,
		"admin-key: hush":                         `unknown key "admin-key"`,
		"config: other.yaml":                      `unknown key "config"`,
		"listen: 8470":                            "--listen: must be an address and a port",
		"listen: localhost:99999":                 "--listen: must be an address and a port",
		"data: ~/hookline":                        "--data: only a shell expands ~",
		"admin_key: ${hush}":                      "admin_key: variables are not expanded in this file; leave the key out, and set HOOKLINE_ADMIN_KEY",
		"max_event_size: 1,5MiB":                  "max_event_size: must be a size",
		"public_url: https://a.example/?b":        "--public-url",
		"listen: [a, b]":                          "listen: must be a single value",
		"brand: {name: Acme}":                     "brand: must be a single value",
		"brand_color: #ff0000":                    "brand_color: is empty; put its value in quotes",
		"retention: 30":                           "retention: must be a duration",
		"max_event_size: 0":                       "max_event_size: must be a size",
		"max_event_size: 1TB":                     "max_event_size: must be a size",
		"max_batch_events: many":                  "max_batch_events: ",
		"max_event_depth: 0":                      "--max-event-depth",
		"strict_event_types: maybe":               "strict_event_types: ",
		"allow_networks: [10.0.0.1]":              "allow_networks: must be a CIDR",
		"log_level: loud":                         "--log-level",
		"trace_ratio: 2":                          "--trace-ratio",
		"lease: 1s":                               "--lease",
		"public_url: hooks.example":               "--public-url",
		"database_url: mysql://u:hush@db":         "--database-url",
		"database_url: postgres://u:hush@d":       "--encryption-keys: is required",
		"encryption_keys: [hush]":                 "--encryption-keys: encryption key 1",
		"default_profile: ours":                   "--default-profile: must be one of",
		"profiles: [ours]":                        "profiles: must map",
		"profiles: {ours: {timeout: soon}}":       "profiles.ours.timeout",
		"admin_key: hush\nadmin_key: hush":        "line 2, column 1: ",
		"admin_key: hush\n\tbrand: [":             "hookline.yaml: is not valid YAML: line ",
		"brand: A\n---\nadmin_key: hush":          "one YAML document",
		"brand: Caf\xe9":                          "UTF-8",
	} {
		if _, err := load(t, file, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
	if _, err := load(t, "", map[string]string{"HOOKLINE_RETENTION": "soon"}); err == nil || !strings.Contains(err.Error(), "HOOKLINE_RETENTION") {
		t.Errorf("a bad variable gives %v", err)
	}
	if _, err := load(t, "", nil, "--config=missing.yaml"); err == nil || !strings.Contains(err.Error(), "missing.yaml") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range kong.Must(&config.Config{}, kong.NoDefaultHelp(), kong.DefaultEnvars(config.EnvPrefix)).Model.Flags {
		row := "| `--" + flag.Name + "` |"
		if flag.Default != "" {
			row += " `" + flag.Default + "` |"
		}
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/reference/configuration.md has no row that begins %s", row)
		}
		if want := "HOOKLINE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")); flag.Envs[0] != want {
			t.Errorf("the variable of --%s is %s, want %s", flag.Name, flag.Envs[0], want)
		}
	}
}
