package deploy

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/localtls"
)

// objects are a cluster's, each under its kind and name, such as Secret/hookline.
type objects map[string]gjson.Result

// render runs the chart against a stand-in for a cluster that holds the objects, and returns what it would apply.
func (cluster objects) render(t *testing.T, values string, flags ...string) (objects, error) {
	t.Helper()
	testkit.Need(t, "helm", "version")
	api := httptest.NewServer(cluster)
	defer api.Close()
	kubeconfig := testkit.WriteFile(t, "kubeconfig", `{current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "`+api.URL+`"}}]}`)
	helm := exec.CommandContext(t.Context(), "helm", append([]string{"template", "hookline", "../../packaging/helm",
		"--dry-run=server", "--disable-openapi-validation", "--take-ownership", "--values=-"}, flags...)...)
	helm.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
	helm.Stdin = strings.NewReader(values)
	var complaints strings.Builder
	helm.Stderr = &complaints
	output, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &complaints)
	}
	rendered := objects{}
	for documents := yaml.NewDecoder(strings.NewReader(string(output))); ; {
		var document any
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return rendered, nil
		} else if err != nil {
			return nil, err
		}
		object := gjson.ParseBytes(testkit.Must(json.Marshal(document))(t))
		rendered[object.Get("kind").Str+"/"+object.Get("metadata.name").Str] = object
	}
}

// discovery is what Helm asks a cluster before it renders.
var discovery = map[string]string{
	"/version": `{"major":"1","minor":"30","gitVersion":"v1.30.0"}`,
	"/api":     `{"versions":["v1"]}`,
	"/apis": `{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]},
		{"name":"policy","versions":[{"groupVersion":"policy/v1","version":"v1"}]},
		{"name":"networking.k8s.io","versions":[{"groupVersion":"networking.k8s.io/v1","version":"v1"}]}]}`,
	"/api/v1":                    kinds("v1", "Secret", "ConfigMap", "Service", "PersistentVolumeClaim"),
	"/apis/apps/v1":              kinds("apps/v1", "Deployment"),
	"/apis/policy/v1":            kinds("policy/v1", "PodDisruptionBudget"),
	"/apis/networking.k8s.io/v1": kinds("networking.k8s.io/v1", "Ingress"),
}

func kinds(version string, names ...string) string {
	var resources []string
	for _, kind := range names {
		resources = append(resources, fmt.Sprintf(`{"name":"%ss","kind":%q,"namespaced":true}`, strings.ToLower(kind), kind))
	}
	return fmt.Sprintf(`{"groupVersion":%q,"resources":[%s]}`, version, strings.Join(resources, ","))
}

func (cluster objects) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	document := discovery[r.URL.Path]
	if name, ok := strings.CutPrefix(r.URL.Path, "/api/v1/namespaces/default/secrets/"); ok {
		document = cluster["Secret/"+name].Raw
	}
	if name, ok := strings.CutPrefix(r.URL.Path, "/apis/apps/v1/namespaces/default/deployments/"); ok {
		document = cluster["Deployment/"+name].Raw
	}
	if document == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, document)
}

func (cluster objects) addSecret(t *testing.T, name string, data map[string][]byte) {
	cluster["Secret/"+name] = gjson.ParseBytes(testkit.Must(json.Marshal(map[string]any{"data": data}))(t))
}

func (cluster objects) secret(t *testing.T, name, key string) string {
	t.Helper()
	value := cluster["Secret/"+name].Get("data." + gjson.Escape(key))
	if !value.Exists() {
		t.Fatalf("the Secret %s has no key %s", name, key)
	}
	return string(testkit.Must(base64.StdEncoding.DecodeString(value.Str))(t))
}

// mount fills a folder as Kubernetes would a volume.
func (cluster objects) mount(t *testing.T, volume gjson.Result, dir string) {
	testkit.Check(t, os.MkdirAll(dir, 0o700))
	write := func(name, text string) { testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	for name, text := range cluster["ConfigMap/"+volume.Get("configMap.name").Str].Get("data").Map() {
		write(name, text.Str)
	}
	whole := volume.Get("secret.secretName").Str
	for key := range cluster["Secret/"+whole].Get("data").Map() {
		write(key, cluster.secret(t, whole, key))
	}
	for _, source := range volume.Get("projected.sources.#.secret").Array() {
		for _, item := range source.Get("items").Array() {
			write(item.Get("path").Str, cluster.secret(t, source.Get("name").Str, item.Get("key").Str))
		}
	}
	if claim := volume.Get("persistentVolumeClaim.claimName"); claim.Exists() {
		testkit.Equal(t, "the claim exists", cluster["PersistentVolumeClaim/"+claim.Str].Exists(), true)
	}
}

var readyAt = regexp.MustCompile(`"msg":"ready","url":"(\w+://([^"]+))"`)

// startPod runs the binary with the Deployment's arguments, variables and volumes, and passes its probes.
// Only two things differ: paths are moved under root, and the port is a free one on loopback.
func (cluster objects) startPod(t *testing.T, root string) (pod *testkit.Command, url string, env []string) {
	t.Helper()
	spec := cluster["Deployment/hookline"].Get("spec.template.spec")
	container := spec.Get("containers.0")
	for _, mount := range container.Get("volumeMounts").Array() {
		cluster.mount(t, spec.Get(`volumes.#(name=="`+mount.Get("name").Str+`")`), root+mount.Get("mountPath").Str)
	}
	port := container.Get("ports.0")
	for _, variable := range container.Get("env").Array() {
		value := variable.Get("value").Str
		if value == ":"+port.Get("containerPort").Raw {
			value = "127.0.0.1:0"
		} else if strings.HasPrefix(value, "/") {
			value = root + value
			testkit.Must(os.Stat(value))(t) // Nothing outside the volumes can be written.
		}
		env = append(env, variable.Get("name").Str+"="+value)
	}
	testkit.Equal(t, "the server listens on the container's port", slices.Contains(env, "HOOKLINE_LISTEN=127.0.0.1:0"), true)
	var args []string
	testkit.Check(t, json.Unmarshal([]byte(container.Get("args").Raw), &args))
	pod = testkit.Spawn(t, env, args...)
	testkit.Eventually(t, "the pod is ready or has ended", func() bool { return pod.Exited() || readyAt.MatchString(pod.Stderr.String()) })
	ready := readyAt.FindStringSubmatch(pod.Stderr.String())
	if ready == nil || pod.Stderr.Contains("is not a setting") {
		t.Fatalf("the pod did not start cleanly:\n%s", pod.Stderr)
	}
	for _, name := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		probe := container.Get(name + ".httpGet")
		testkit.Equal(t, name, []any{probe.Get("port").Str, plainStatus(t, ready[2], probe.Get("path").Str)}, []any{port.Get("name").Str, 200})
	}
	return pod, ready[1], env
}

// execute runs a command beside a pod, as kubectl exec would, and returns what it printed.
func execute(t *testing.T, env []string, args ...string) string {
	t.Helper()
	command := testkit.Spawn(t, env, args...)
	if command.Wait() != 0 {
		t.Fatalf("%s: %s", args, command.Stderr)
	}
	return command.Stdout.String()
}

func TestChartOnSQLiteKeepsItsKeysThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	installed := testkit.Must(objects{}.render(t, ""))(t)
	pod, url, env := installed.startPod(t, root)
	execute(t, env, "workspaces", "put", "acme", "--url="+url)
	pod.Kill()
	deployment := installed["Deployment/hookline"]
	testkit.Equal(t, "one pod at a time, within its limits", deployment.Get(`[spec.replicas,spec.strategy.type,`+
		`spec.template.spec.containers.0.[resources.limits.memory,securityContext.readOnlyRootFilesystem]]`).Raw, `[1,"Recreate",["512Mi",true]]`)

	upgraded := testkit.Must(installed.render(t, "config: {brand: Acme, max_event_size: 2097152}", "--is-upgrade"))(t)
	testkit.Equal(t, "the Secret", upgraded["Secret/hookline"].Raw, installed["Secret/hookline"].Raw)
	const checksum = "spec.template.metadata.annotations"
	testkit.Equal(t, "the pod is kept", upgraded["Deployment/hookline"].Get(checksum).Raw == deployment.Get(checksum).Raw, false)
	_, url, env = upgraded.startPod(t, root)
	testkit.Equal(t, "the workspace is there", strings.Contains(execute(t, env, "workspaces", "--url="+url), "acme"), true)
}

func TestChartOnPostgresWithHTTPS(t *testing.T) {
	t.Parallel()
	db := testkit.Postgres(t)
	cluster := testkit.Must(objects{}.render(t, `
secrets: {database_url: {name: database, key: uri}, encryption_keys: {name: database, key: keys}}
config: {database_schema: `+db.Schema+`}
tls: {secretName: certificate}
ingress: {host: hooks.example.com, tlsSecretName: certificate}`))(t)
	testkit.Equal(t, "the objects", slices.Sorted(maps.Keys(cluster)), []string{"ConfigMap/hookline", "Deployment/hookline",
		"Ingress/hookline", "PodDisruptionBudget/hookline", "Secret/hookline", "Service/hookline"})
	testkit.Equal(t, "the service's port", cluster["Service/hookline"].Get("spec.ports.0.port").Int(), 443)
	certificate, key, err := localtls.New()
	testkit.Check(t, err)
	cluster.addSecret(t, "certificate", map[string][]byte{"tls.crt": certificate, "tls.key": key})
	cluster.addSecret(t, "database", map[string][]byte{"uri": []byte(db.URL), "keys": []byte(db.Key + "\n")})

	testkit.Equal(t, "replicas", cluster["Deployment/hookline"].Get("spec.replicas").Int(), 2)
	_, first, env := cluster.startPod(t, t.TempDir())
	_, second, _ := cluster.startPod(t, t.TempDir())
	trust := "--ca-file=" + testkit.WriteFile(t, "ca.pem", string(certificate))
	execute(t, env, "workspaces", "put", "acme", "--url="+first, trust)
	testkit.Equal(t, "the other pod has the workspace", strings.Contains(execute(t, env, "workspaces", "--url="+second, trust), "acme"), true)
}

func TestChartRefusesWhatWouldLoseData(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"replicas: 2": "SQLite has one server",
		"secrets: {databse_url: {name: a, key: b}}": "databse_url",
		"config: {database_url: postgres://db}":     "name that in secrets.database_url",
		"":                                          "the generated encryption key cannot be found",

		"config: {smtp_url: 'smtp://a:b@mail'}":              "name that in secrets.smtp_url",
		"config: {intakes: {orders: {password: hush}}}":      "an intake's password",
		"config: {intakes: {orders: {url: 'amqp://a:b@q'}}}": "an intake's url",
	} {
		var flags []string
		if values == "" {
			flags = []string{"--is-upgrade"}
		}
		if _, err := (objects{}).render(t, values, flags...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", values, err, want)
		}
	}
}

func TestChartRefusesAnUpgradeThatForgetsItsValues(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"secrets: {database_url: {name: a, key: b}}":    "would leave the present database",
		"persistence: {existingClaim: mine}":            "would leave the present database",
		"secrets: {encryption_keys: {name: a, key: b}}": "the generated encryption key cannot be found",
	} {
		values += "\nconfig: {smtp_url: 'smtp://mail', intakes: {orders: {password: {env: PASSWORD}}}}"
		installed := testkit.Must(objects{}.render(t, values))(t)
		testkit.Must(installed.render(t, values, "--is-upgrade"))(t)
		if _, err := installed.render(t, "", "--is-upgrade"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", values, err, want)
		}
	}
}
