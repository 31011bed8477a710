package deploy

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/testkit"
)

func TestSecretsComeFromFiles(t *testing.T) {
	t.Parallel()
	file := func(variable, text string) string { return variable + "_FILE=" + testkit.WriteFile(t, "secret", text) }
	powerShell := testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(testkit.AdminKey + "\r\n"))(t)
	admin := file("HOOKLINE_ADMIN_KEY", powerShell)
	p := testkit.SQLite(t).StartProcess(testkit.Without("--admin-key"), testkit.YAML("admin_key: outranked-by-the-variable"),
		testkit.Env(admin, file("HOOKLINE_ENCRYPTION_KEYS", keyring.NewKey()+"\r\n\r\n"+keyring.NewKey()+"\n")))
	p.Workspace("acme", "")
	testkit.Equal(t, "a variable is warned of", p.Log.Contains("_FILE"), false)

	list := []string{"workspaces", "--url=" + p.URL}
	check := []string{"config", "check"}
	for name, c := range map[string]struct {
		env, args []string
		code      int
		says      string
	}{
		"the CLI's key":       {[]string{file("HOOKLINE_KEY", "\ufeff"+testkit.AdminKey+" \n"), "HOOKLINE_ADMIN_KEY=hush"}, list, 0, "acme"},
		"the admin key":       {[]string{admin, "HOOKLINE_ADMIN_KEY="}, list, 0, "acme"},
		"outranked":           {[]string{admin, "HOOKLINE_KEY=hush"}, list, 4, "outranks"},
		"where it is set":     {[]string{admin, "HOOKLINE_ADMIN_KEY="}, []string{"admin-key", "reset"}, 2, "HOOKLINE_ADMIN_KEY_FILE"},
		"both":                {[]string{admin, "HOOKLINE_ADMIN_KEY=hush"}, check, 2, "both HOOKLINE_ADMIN_KEY and HOOKLINE_ADMIN_KEY_FILE"},
		"empty":               {[]string{file("HOOKLINE_DATABASE_URL", "\n")}, check, 2, "HOOKLINE_DATABASE_URL_FILE: the file is empty"},
		"a secret for a path": {[]string{"HOOKLINE_SMTP_URL_FILE=hush"}, check, 2, "HOOKLINE_SMTP_URL_FILE: "},
		"a .env file":         {[]string{file("HOOKLINE_ADMIN_KEY", "HOOKLINE_ADMIN_KEY=hush")}, check, 2, "the value alone"},
		"quoted":              {[]string{file("HOOKLINE_ADMIN_KEY", `"hush-hush-hush-hush" `)}, check, 2, "the value alone"},
		"two lines":           {[]string{file("HOOKLINE_ADMIN_KEY", "# the key\nhush")}, check, 2, "one line"},
	} {
		command := testkit.Spawn(t, c.env, c.args...)
		code := command.Wait()
		if said := command.Stdout.String() + command.Stderr.String(); code != c.code || !strings.Contains(said, c.says) || strings.Contains(said, "hush") {
			t.Errorf("%s: ended with %d, want %d and %q:\n%s", name, code, c.code, c.says, said)
		}
	}
}
