package operations

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestGeneratedAdminKey(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		p := db.StartProcess(testkit.Without("--admin-key"))
		status := func(key string) int {
			return p.Call(http.MethodGet, "/v1/workspaces", "", "Authorization", "Bearer "+key).Status
		}
		var key string
		testkit.Eventually(t, "a key is shown", func() bool {
			key = regexp.MustCompile(`hl_admin_\w+`).FindString(p.Stdout.String())
			return key != ""
		})
		testkit.Equal(t, "with the key, a wrong one and none", []int{status(key), status(key + "x"), status("")}, []int{200, 401, 401})
		testkit.Equal(t, "the key in the log", p.Log.Contains(key), false)
		testkit.Equal(t, "the key in the database", db.Int(`SELECT count(*) FROM hookline.settings WHERE value LIKE $1`, "%"+key+"%"), 0)

		p.Signal(os.Interrupt)
		p.Wait()
		p.Restart()
		testkit.Equal(t, "the key after a restart", status(key), http.StatusOK)
		code, fresh, stderr := testkit.Exec(t, append([]string{"admin-key", "reset"}, db.Flags()...)...)
		testkit.Equal(t, "the exit code of a reset, which wrote "+stderr, code, 0)
		testkit.Equal(t, "the old key and the new", []int{status(key), status(strings.TrimSpace(fresh))}, []int{401, 200})
		testkit.Equal(t, "the output of a second start", p.Stdout.String(), "")
	})
}

func TestServeNeedsNoSettings(t *testing.T) {
	t.Parallel()
	p := testkit.SQLite(t).StartProcess(testkit.Without("--data", "--admin-key", "--allow-networks"))
	for _, path := range []string{"/healthz", "/readyz", "/openapi.json"} {
		testkit.Equal(t, path, p.Call(http.MethodGet, path, "", "Authorization", "").Status, http.StatusOK)
	}
	for name, mode := range map[string]os.FileMode{"": 0o700, "hookline.db": 0o600, "encryption.key": 0o600} {
		testkit.Equal(t, "the mode of hookline-data/"+name, testkit.Must(os.Stat(filepath.Join(p.Dir(), "hookline-data", name)))(t).Mode().Perm(), mode)
	}
}

func TestBadSettingStopsStartUp(t *testing.T) {
	t.Parallel()
	for flag, named := range map[string]string{
		"--retention=soon":     "--retention",
		"--default-profile=no": "--default-profile",
		"--lsten=x":            "--lsten",
		"--config=" + testkit.WriteFile(t, "hookline.yaml", "profiles: {ours: {retry: {jiter: 1}}}"): "profiles.ours.retry.jiter",
	} {
		c := testkit.Spawn(t, nil, "serve", "--listen=127.0.0.1:0", flag)
		if code := c.Wait(); code == 0 || !c.Stderr.Contains(named) {
			t.Errorf("%s ended with %d: %s", flag, code, c.Stderr)
		}
		testkit.Equal(t, "files made", len(testkit.Must(os.ReadDir(c.Dir()))(t)), 0)
	}
}

func TestMisspeltVariableStopsEveryCommandThatTakesSettings(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"config", "check"}, {"admin-key", "reset"}, {"backup", "copy"}, {"serve", "--listen=127.0.0.1:0"}} {
		c := testkit.Spawn(t, []string{"HOOKLINE_DATABSE_URL=postgres://u:hush@127.0.0.1/db"}, command...)
		if code := c.Wait(); code != 2 || !c.Stderr.Contains("did you mean HOOKLINE_DATABASE_URL?") || c.Stderr.Contains("hush") {
			t.Fatalf("%s ended with %d: %s", command, code, c.Stderr)
		}
		testkit.Equal(t, "files made", len(testkit.Must(os.ReadDir(c.Dir()))(t)), 0)
	}
	for name, meant := range map[string]string{
		"HOOKLINE_ENCRYPTION_KEY": "HOOKLINE_ENCRYPTION_KEYS", "HOOKLINE_DTAA": "HOOKLINE_DATA", "HOOKLINE_ADMINKEY": "HOOKLINE_ADMIN_KEY",
		"HOOKLIN_LISTEN": "HOOKLINE_LISTEN", "HOOKLINE_DATA_DIR": "HOOKLINE_DATA", "HOOKLINE_TLS_KEY_FILE": "HOOKLINE_TLS_KEY",
		"HOOKLINE_ADMIN_KEY_PATH": "HOOKLINE_ADMIN_KEY_FILE", "HOOKLINE_ENCRYPTION_KEY_FILE": "HOOKLINE_ENCRYPTION_KEYS_FILE",
	} {
		c := testkit.Spawn(t, []string{name + "=x"}, "config", "check")
		if code := c.Wait(); code != 2 || !c.Stderr.Contains(name+" is not a setting; did you mean "+meant+"?") {
			t.Errorf("%s ended with %d: %s", name, code, c.Stderr)
		}
	}
}

func TestOtherVariablesPass(t *testing.T) {
	t.Parallel()
	c := testkit.Spawn(t, []string{
		"HOOKLINE_PORT=tcp://10.0.0.1:8470", "HOOKLINE_PORT_8470_TCP_ADDR=10.0.0.1", "HOOKLINE_SERVICE_HOST=10.0.0.1",
		"HOOKLINE_SERVICE_PORT_HTTP=8470", "HOOKLINE_DB_PORT=tcp://10.0.0.2:5432", "HOOKLINE_DB_SERVICE_HOST=10.0.0.2",
		"HOOKLINE_URL=x", "HOOKLINE_KEY=x", "HOOKLINE_SECRET=x", "HOOKLINE_TEST_POSTGRES=x", "HOOKLINE_SCREENSHOTS=x",
		"HOOKLINE_BRAND=Acme", "HOOKLINE_DATABSE_URL=",
	}, "config", "check")
	testkit.Equal(t, "the exit code and the warnings", []any{c.Wait(), c.Stderr.String()}, []any{0, ""})

	p := testkit.SQLite(t).StartProcess(testkit.Env("HOOKLINE_RELEASE=hush", "HOOKLINE_SMTP_PORT=587"))
	testkit.Equal(t, "warnings of two names, and of a value",
		[]bool{p.Log.Contains("HOOKLINE_RELEASE"), p.Log.Contains("HOOKLINE_SMTP_PORT"), p.Log.Contains("hush")}, []bool{true, true, false})
}

func TestDemo(t *testing.T) {
	t.Parallel()
	taken := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	temp := t.TempDir()
	demo := testkit.Spawn(t, []string{"TMPDIR=" + temp, "HOOKLINE_DATA=data", "HOOKLINE_DATABASE_URL=unusable", "HOOKLINE_CONFIG=missing.yaml", "HOOKLINE_RETENTION=soon"},
		"demo", fmt.Sprint("--port=", taken.Addr().(*net.TCPAddr).Port))
	printed := func(pattern string) (match []string) {
		t.Helper()
		testkit.Eventually(t, "the demo prints "+pattern, func() bool {
			if demo.Exited() {
				t.Fatalf("the demo ended: %s", demo.Stderr)
			}
			match = regexp.MustCompile(pattern).FindStringSubmatch(demo.Stdout.String())
			return match != nil
		})
		return match
	}
	curl := printed(`curl (http://127\.0\.0\.1:\d+)(\S+) -H 'Authorization: Bearer (\S+)' -d '(.*)'\n`)
	request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, curl[1]+curl[2], strings.NewReader(curl[4])))(t)
	request.Header = http.Header{"Authorization": {"Bearer " + curl[3]}, "Content-Type": {"application/x-www-form-urlencoded"}} // as curl sends it
	response, err := http.DefaultClient.Do(request)
	testkit.Check(t, err)
	response.Body.Close()
	printed(`"demo.hello" +verified, answered 200`)

	for _, link := range printed(`operator +(\S+)\n.*customer +(\S+)\n`)[1:] {
		browser := &http.Client{Jar: testkit.Must(cookiejar.New(nil))(t)}
		page, err := browser.PostForm(link, nil) // as the link's page does
		testkit.Check(t, err)
		text := testkit.Must(io.ReadAll(page.Body))(t)
		page.Body.Close()
		if page.StatusCode != http.StatusOK || !strings.Contains(string(text), "Sign out") {
			t.Errorf("a link led to %s, which is %d and not signed in", page.Request.URL, page.StatusCode)
		}
	}

	host, profiles := client.New(curl[1], curl[3]), map[string]bool{}
	for _, w := range testkit.All(t, host.Workspaces(t.Context(), resource.WorkspaceQuery{})) {
		printed(w.ID + `/.* verified, answered 200`)
		profiles[w.Profile] = true
	}
	testkit.Equal(t, "profiles", profiles, map[string]bool{"standard": true, "timestamped": true, "flat": true, "simple": true})
	printed(`verified, answered 503`)
	printed(`northwind/ledger .* verified, answered 200, transformed to .{"cents":5700,`)
	printed(`"endpoint.disabled" +verified`)

	demo.Signal(os.Interrupt)
	testkit.Equal(t, "exit code", demo.Wait(), 0)
	testkit.Equal(t, "a rejected delivery", demo.Stdout.Contains("rejected"), false)
	testkit.Equal(t, "files left", len(testkit.Must(os.ReadDir(temp))(t))+len(testkit.Must(os.ReadDir(demo.Dir()))(t)), 0)
}

// The description must hold every route, and its schemas must be valid and fit real answers.
func TestOpenAPIDescribesTheResponses(t *testing.T) {
	t.Parallel()
	s, receiver := testkit.SQLite(t).Start(), testkit.NewReceiver(t)
	s.Workspace("acme", "")
	testkit.Must(s.Client.PutEventType(t.Context(), "a", resource.EventTypeInput{}))(t)
	ids := map[string]string{"event-types": "a", "endpoints": s.Endpoint("acme", receiver.URL).ID, "events": s.Publish("acme", "a", `[1]`).ID,
		"deliveries": s.WaitDeliveries("acme", resource.Delivered, 1)[0].ID}

	answer := s.Call(http.MethodGet, "/openapi.json", "")
	type content map[string]struct{ Schema json.RawMessage }
	document := testkit.Decode[struct {
		OpenAPI    string
		Components struct{ Schemas map[string]any }
		Paths      map[string]map[string]struct {
			OperationID, Summary string
			Parameters           []struct{ Name, In string }
			Responses            map[string]struct{ Content content }
		}
	}](t, answer)
	testkit.Equal(t, "version", document.OpenAPI, "3.1.0")
	decode := func(text string) any { return testkit.Must(jsonschema.UnmarshalJSON(strings.NewReader(text)))(t) }
	compiler := jsonschema.NewCompiler()
	testkit.Check(t, compiler.AddResource("test:///openapi", decode(answer.Body)))
	for _, ref := range regexp.MustCompile(`"\$ref":"([^"]+)"`).FindAllStringSubmatch(answer.Body, -1) {
		testkit.Must(compiler.Compile("test:///openapi" + ref[1]))(t)
	}

	names, checked := map[string]bool{}, 0
	for _, route := range s.Running.API.Routes() {
		op := document.Paths[route.Path][strings.ToLower(route.Method)]
		if !strings.HasPrefix(route.Path, "/v1/") && op.OperationID == "" {
			continue
		}
		if op.OperationID == "" || op.Summary == "" || names[op.OperationID] {
			t.Errorf("%s %s is described as %+v", route.Method, route.Path, op)
		}
		names[op.OperationID] = true
		path := route.Path
		for _, p := range op.Parameters {
			if before, _, found := strings.Cut(path, "/{"+p.Name+"}"); p.In == "path" && found {
				path = strings.Replace(path, "{"+p.Name+"}", cmp.Or(ids[before[strings.LastIndex(before, "/")+1:]], "acme"), 1)
			}
		}
		if strings.Contains(path, "{") {
			t.Errorf("%s has a parameter that is not described", path)
		}
		if route.Method != http.MethodGet {
			continue
		}
		got := s.Call(http.MethodGet, path, "")
		response, mediaType := "200", "application~1json"
		if got.Status != http.StatusOK {
			response, mediaType = "default", "application~1problem+json"
		} else if op.Responses["200"].Content["application/json"].Schema == nil {
			continue
		}
		schema := testkit.Must(compiler.Compile(fmt.Sprintf("test:///openapi#/paths/%s/get/responses/%s/content/%s/schema",
			url.PathEscape(strings.ReplaceAll(route.Path, "/", "~1")), response, mediaType)))(t)
		if err := schema.Validate(decode(got.Body)); err != nil {
			t.Errorf("GET %s: %v", path, err)
		}
		checked++
	}
	if checked < 20 {
		t.Errorf("only %d answers were checked", checked)
	}
}
